"""The Search page: mail, files and notes by words or meaning. Start at `page`."""

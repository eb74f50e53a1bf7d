"""What happened to a record, newest first. Start with `timeline.read_timeline`."""

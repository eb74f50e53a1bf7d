"""Notes, calls, meetings and tasks. Start with `edits` to write them, or `reading`."""

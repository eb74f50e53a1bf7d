"""What to know before a meeting, each line with its source."""

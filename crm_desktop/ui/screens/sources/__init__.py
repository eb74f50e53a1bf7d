"""The outside sources of research, and the log of what was sent to anyone."""

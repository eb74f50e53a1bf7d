"""The one write path, and undo."""

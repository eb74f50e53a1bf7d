"""The command palette, and the sheet of shortcuts. Start at `palette.py`."""

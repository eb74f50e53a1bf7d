"""Stored mail, and the people it links to."""

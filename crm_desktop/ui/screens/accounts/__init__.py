"""Connecting accounts, and seeing how they are doing."""

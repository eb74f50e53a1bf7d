"""Connecting mail and calendar accounts, and showing their status. Start at `feature.py`."""

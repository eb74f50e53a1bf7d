"""The research agent's status and queue. Start at `page.py`."""

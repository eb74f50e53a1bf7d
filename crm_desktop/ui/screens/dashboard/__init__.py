"""The dashboard of deals. Start at `page.py`."""

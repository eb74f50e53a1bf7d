"""The Settings page and its general sections. Start at `page.py`."""

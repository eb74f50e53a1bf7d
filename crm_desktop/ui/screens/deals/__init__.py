"""Deals: the board, panel sections, and pipeline and currency settings. Start at `page.py`."""

"""Calendars by CalDAV or subscription. Start with `fetcher.py`, the base of every calendar."""

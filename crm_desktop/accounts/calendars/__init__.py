"""Live calendars. `source.py` holds what all kinds share."""

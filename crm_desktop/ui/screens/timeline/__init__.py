"""A record's timeline, its activities, reminders and meeting briefs. Start at `view.py`."""

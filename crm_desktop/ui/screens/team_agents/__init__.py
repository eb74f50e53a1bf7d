"""The Team agents page, and Slack's settings. Start at `page.py`."""

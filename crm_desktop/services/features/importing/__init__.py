"""Matches what files and calendars state with what the CRM holds, and stores it."""

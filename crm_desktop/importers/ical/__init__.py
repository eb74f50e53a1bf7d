"""Meetings and tasks from iCalendar data. Start at `reading`."""

from crm_desktop.importers.ical.reading import LARGEST_CALENDAR, is_calendar, read_calendar

__all__ = ["LARGEST_CALENDAR", "is_calendar", "read_calendar"]

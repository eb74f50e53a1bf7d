"""Gmail and Google Calendar, by their APIs."""

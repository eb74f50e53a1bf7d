"""Microsoft 365 mail and calendars, by Graph."""

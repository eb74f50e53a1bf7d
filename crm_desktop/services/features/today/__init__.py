"""The Today page's data and the notifications. Start with `sections.read_today`."""

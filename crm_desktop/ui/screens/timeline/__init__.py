"""A record's history, and adding to it."""

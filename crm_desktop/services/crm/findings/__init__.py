"""Findings in the database. Start with `stored`, which has their queries and their status."""

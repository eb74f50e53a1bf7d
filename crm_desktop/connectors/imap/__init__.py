"""A read-only IMAP client: folders are opened with EXAMINE, and messages read with PEEK.

Start with `session.py`. `accounts/imap` decides what to fetch.
"""

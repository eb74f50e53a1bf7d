"""Mailboxes by IMAP. Start with `fetcher.py`; the protocol itself is in `connectors/imap`."""

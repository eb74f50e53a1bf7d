"""Mailboxes in."""

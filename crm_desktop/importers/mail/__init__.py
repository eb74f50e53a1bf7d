"""Mail import from mbox, Maildir and .eml files. Start at `run`.

`mailboxes` yields raw messages, and `parse` turns each into a `Mail`, for accounts too.
"""

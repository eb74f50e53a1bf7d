"""Stored mail, and the contacts that come from it.

Start with `storing.add_messages`. It takes `rows`, and passes them through `screening`,
`duplicate_messages`, `threads` and `contacts_from_mail`.
"""

"""Contacts from vCard and LDIF files. Start at `reading`."""

"""Contacts, companies and deals as records with fields: editing, listing and reading them.

Start with `edits.set_field`, then `field_storage` for how each type of field is stored.
"""

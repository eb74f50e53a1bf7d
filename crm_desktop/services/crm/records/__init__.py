"""Contacts and companies: editing, listing and reading them."""

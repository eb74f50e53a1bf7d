"""Clients for outside services, a module for each. None of them knows the database.

Start with `http.py`, which all but IMAP are built on. A failure is raised as a `ServiceError`.
"""

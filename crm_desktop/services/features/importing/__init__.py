"""Matches the rows of files and calendars with the CRM's records, and stores them.

Start with `batch.store_rows`. `matching` finds each row's record, `drafts` decides which values are
written, and `records` writes them. Files are parsed in `crm_desktop.importers`.
"""

"""Export to files: records as JSON, CSV or vCard, and the whole CRM as one zip.

Start at `formats` for one kind of record, and at `everything` for the zip.
"""

"""Import from files: mail, calendars, address books, spreadsheets and other CRMs' exports.

Start at `run`. `detection` decides what each file is, and a subpackage parses each format.
"""

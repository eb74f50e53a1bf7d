"""The copy of every table in an export. Start with `exporting` and `importing`."""

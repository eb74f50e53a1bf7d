"""The editors of the panel, one for each shape of field."""

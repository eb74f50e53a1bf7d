"""Strangers, duplicates, careers and who is kept out."""

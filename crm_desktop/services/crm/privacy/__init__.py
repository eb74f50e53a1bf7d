"""Keeping the address book true: careers, strangers, duplicates, and who is kept out."""

"""Duplicates, merging, purging, strangers, employment and address rules, a module each."""

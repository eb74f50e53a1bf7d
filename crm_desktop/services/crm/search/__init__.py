"""Search: `records` and `mail` find things, and `record_index` keeps and queries the index."""

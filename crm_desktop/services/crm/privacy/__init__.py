"""What is private (`conditions`), and what was purged and must not return (`tombstones`)."""

"""People who have changed employer."""

"""Reading stored mail."""

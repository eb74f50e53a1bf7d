"""What needs the founder today."""

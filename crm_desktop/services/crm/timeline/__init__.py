"""What happened to a record, newest first."""

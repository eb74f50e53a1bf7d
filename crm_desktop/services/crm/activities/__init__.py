"""Notes, calls, meetings and tasks."""

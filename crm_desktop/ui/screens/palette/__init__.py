"""Search and commands from the keyboard."""

"""What asks for the founder's attention today."""

"""What a conversation says: commitments, introductions and leads, and the checks on each."""

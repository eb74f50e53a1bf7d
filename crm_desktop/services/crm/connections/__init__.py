"""Who matters: connection strength, losing touch, and introducers. Start with `reading`."""

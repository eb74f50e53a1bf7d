"""People who have changed employer. Start with `detection`."""

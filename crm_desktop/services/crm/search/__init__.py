"""Finding records and mail by their words."""

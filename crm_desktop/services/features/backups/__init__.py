"""Making and restoring backups. Start with `create` and `restore`."""

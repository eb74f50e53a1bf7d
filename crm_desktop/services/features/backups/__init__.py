"""Backups: the automatic ones, and making and restoring one."""

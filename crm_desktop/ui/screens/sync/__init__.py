"""Linking a hub, the status of syncing, and conflicts."""

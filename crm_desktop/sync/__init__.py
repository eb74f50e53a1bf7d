"""Sync with a hub. The hub only stores; each device pulls, merges, and then pushes.

Start with `rounds.sync_once`. `transfer` pulls and pushes through `staging`, and `merge` combines
the two sides. This is a service, and opens transactions. It stands above `services` because it uses
backups, undo and other features.
"""

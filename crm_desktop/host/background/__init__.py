"""The background jobs: fetching accounts, sync, backups, research planning and team agents.

Start at `scheduler`, which lists and starts them. Each is a `host.job.BackgroundJob`.
"""

"""A team agent's manifest: when it runs, what it reads and what it may do.

Start at `schema`. `validation` checks a manifest against this CRM, `description` puts it in plain
language, `schedules` reads its cron lines, and `recipes` has ready-made ones.
"""

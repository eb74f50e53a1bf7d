"""Team agents' stored definitions, triggers, runs and actions. They run in `host.team_agents`.

Start with `agents`. `triggers` queues runs, and `runs` records what each one does.
"""

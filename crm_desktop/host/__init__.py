"""The trusted side of the agents: starts the sandboxed child, serves its tools, and runs the
background jobs.

Start at `run` (what one run may do), `tools` and `child`. `research` works the task queue, `model`
runs a language model, `team_agents` runs automations, and `background` has the jobs.
"""

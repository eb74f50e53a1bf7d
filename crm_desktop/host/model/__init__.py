"""Runs a language model for research, chat and team agents.

Start at `run_model` in `loop`. `client` makes the paid calls, `chat` runs one turn of a
conversation, and `prompts` has the system prompts.
"""

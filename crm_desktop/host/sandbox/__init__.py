"""Starts the agent in a sandbox, and verifies that it is confined.

Start at `launch`. `policy` says which files the child gets, `launcher` is its first code, `process`
has its pipes, and `shell` runs a model's bash command.
"""

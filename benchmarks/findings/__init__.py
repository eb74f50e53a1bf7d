"""Scores and trains the built-in readers of findings, without a database."""

"""Pipelines, the board and deals."""

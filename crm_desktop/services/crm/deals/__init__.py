"""Pipelines, deals and their money."""

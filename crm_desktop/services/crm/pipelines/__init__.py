"""Pipelines, their stages and the reporting currency. Start with `pipelines`."""

"""Requests to web sources. The host composes every request; the agent composes none.

Start at `lookups`, which lists them. `requests` adds the cache, the budget and the backoff.
"""

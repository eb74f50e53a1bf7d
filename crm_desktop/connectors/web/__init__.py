"""The web sources for research, a module for each. They all return `WebPage`s.

`github.py` is a typical one. A URL that a stranger chose is fetched only by `safe_fetch.py`.
"""

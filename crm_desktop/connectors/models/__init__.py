"""Clients for language models, a module for each API. Start with `ModelApi` in `base.py`."""

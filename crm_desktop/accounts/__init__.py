"""Connected mail and calendar accounts: signing in, and fetching what is new.

Start with `provider.py`, which says what a kind of account declares, then `fetching.py`.
"""

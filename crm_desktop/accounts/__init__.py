"""Live accounts in. `provider.py` says what a kind of account declares."""

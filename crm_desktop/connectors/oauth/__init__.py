"""OAuth 2: `consent.py` gets a code, `tokens.py` exchanges it, and `api.py` uses the token."""

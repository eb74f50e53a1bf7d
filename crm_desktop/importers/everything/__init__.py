"""The zip that `export everything` writes, and its way back into a CRM."""

"""Talking to the agent: a record's Agent tab, and the page about the whole CRM."""

"""Chat with the agent: a record's Agent tab, and the Ask page. Start at `view.py`."""

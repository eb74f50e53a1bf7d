"""The dialogs and progress of importing files. Start at `flow.py`."""

"""The application and the window around the screens. Start at `app.py`, then `workspace.py`."""

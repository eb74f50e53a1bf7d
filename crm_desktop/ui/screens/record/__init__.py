"""The record panel. Start at `panel.py`; `form.py` lays out the fields' editors."""

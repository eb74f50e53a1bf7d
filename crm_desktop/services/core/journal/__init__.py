"""The journal: every write is a change set, which can be undone and synced.

Start with `writing.writing`, which opens a `change.Change`. Undo is in `crm.reversal`.
"""

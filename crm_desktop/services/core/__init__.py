"""The lowest tier: the open database, the journal, the agent's queue, settings and locks.

Start with `store.Store`, which every service takes, and `journal.writing`.
"""

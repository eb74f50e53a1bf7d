"""Detects and merges duplicate contacts, companies and deals.

`detect_certain` finds those that `auto_merge` merges unasked, and `detect_possible` those for the
founder to review. Start with `merge`, which both lead to.
"""

"""The CRM's own subjects: records, mail, facts, deals, activities, duplicates and purging.

Start with `records`. Mail comes in through `mail.storing`, `facts.apply_facts` puts facts on
records, `duplicates` detects and merges, and `purge` deletes for good.
"""

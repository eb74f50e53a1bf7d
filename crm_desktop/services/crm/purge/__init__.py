"""Deletes records for good, with their mail and their history. Start with `purge.purge`.

`find_targets` lists what must go. `erase_mail`, `agent_notes` and `bad_row_files` each remove their
part, and `privacy.tombstones` keeps it from coming back.
"""

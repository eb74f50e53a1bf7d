"""Match keys and lookups that importing and duplicate detection share. Start with `match_keys`."""

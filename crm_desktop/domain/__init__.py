"""Pure rules and value types: no database, no files, no network.

Start at `records` and `fields`. `gate`, `evidence` and `claims` decide what becomes a fact, and
`ownership` who may overwrite a value. `duplicates` compares records, `signature` reads mail
signatures, and `manifest` defines team agents. Most other modules parse or normalise one kind of
value.
"""

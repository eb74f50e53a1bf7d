"""The stored side of connected mail and calendar accounts. Start with `account`.

`connecting` adds and removes them, `fetch_lock` guards a fetch and its cursor, and `storing` saves
what was fetched. The fetching itself is in `crm_desktop.accounts`.
"""

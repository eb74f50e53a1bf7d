"""The features that are built on `crm` and `core`: each module or package here is one of them.

Mail and calendars arrive through `accounts`, and files through `importing`. The agent's queue is in
`research`. Syncing itself is `crm_desktop.sync`, a service that stands above these because it uses
several of them; `catch_up` and `sync_conflicts` deal with what it leaves behind.
"""

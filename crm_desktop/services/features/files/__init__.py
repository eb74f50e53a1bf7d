"""Files of mail and of records.

`listing` finds them, `attaching` puts one on a record, `contents` has their bytes and the cache's
upkeep, and `pending` says which are still to download or read. Mail's own rows are made in
`crm/mail/attachments.py`.
"""

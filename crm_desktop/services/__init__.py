"""Everything that reads or writes the CRM. Transactions open here and nowhere else.

Each tier imports only those below it: `features`, then `crm`, then `core`. Start with
`opening.open_store`, then `core.journal.writing`, and `hooks` for what follows each write.
"""

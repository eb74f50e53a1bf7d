"""Team agents: their definitions, what sets them off, their runs and their ledger."""

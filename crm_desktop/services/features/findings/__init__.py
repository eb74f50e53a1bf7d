"""The pass that reads mail for findings: `unread` loads threads, and `saving` stores the result."""

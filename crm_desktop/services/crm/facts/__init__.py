"""Facts that the agent found about contacts and companies, with their evidence.

`store_receipts` saves what passed the gate, and `apply_facts` then updates the records: start
there. `receipts` shows facts to the founder, and `review` accepts or dismisses them.
"""

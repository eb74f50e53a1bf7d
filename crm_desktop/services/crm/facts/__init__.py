"""Claims about contacts: weighing them, showing their receipts, and reviewing them."""

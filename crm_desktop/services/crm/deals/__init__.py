"""Deals: editing, the board, the dashboard, their people and rates. Start with `edits`."""

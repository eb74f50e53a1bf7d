"""The panel that shows one record."""

"""Use cases and queries. They return immutable values and know nothing of Qt."""

"""PostgreSQL: the schema, connections, bulk statements, migrations and backups.

Start with `tables/` for the schema and `engine.py` for connections. `embedded/` runs the server.
"""

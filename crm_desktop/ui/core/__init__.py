"""What every screen builds on: the session, live queries, commands and extension points.

Start with `session.py`, then `live_query.py`. `feature.py` shows how a screen plugs in.
"""

"""The desktop window, in Qt. Start at `shell/app.py`; `core/session.py` reads and writes.

Each tier imports only those after it: `shell`, `screens`, `common`, `core`, `kit`, `theme`.
"""

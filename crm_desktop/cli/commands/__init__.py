"""What the commands do, a module for each subject. `cli/main.py` declares them.

A module is imported only when one of its commands runs. What is slow to import and serves one
command alone is imported by that command, under `loading`.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Pauses the garbage collector during imports and freezes what they made, to start faster."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

"""What the commands do, a module for each subject. `cli/arguments.py` declares them.

A module is imported only when one of its commands runs. What is slow to import and serves one
command alone is imported by that command, under `loading`.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Imports make no garbage, so the collector looks at none of it: not now, nor at the exit."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()

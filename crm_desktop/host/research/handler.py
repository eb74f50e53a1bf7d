"""How a kind of task is worked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from crm_desktop.host.child import Runner
from crm_desktop.host.run import Run
from crm_desktop.services.core.store import Store


@dataclass(frozen=True)
class Handler:
    """How one kind of task is worked.

    `work` is given a run that may read and research, and sets its read scope and further access.
    After a `TemporaryError` the task waits. Any other error counts as an attempt.
    """

    kind: str
    work: Callable[[Run, Runner], None]
    # Slow work waits on the outside. It is claimed singly, and only on the device that runs agents.
    slow: bool = False
    # A stage that is not enabled is passed over, also for the tasks that it has already.
    enabled: Callable[[Store], bool] = lambda _: True
    # Whether it sends a record off this computer, and so is given no private one.
    goes_outside: Callable[[Store], bool] = lambda _: False
    # Reads ahead for a whole batch.
    prepare: Callable[[Sequence[Run]], None] = lambda _: None

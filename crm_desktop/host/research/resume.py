"""Research that had to wait half way. It is kept in memory, so that no call is paid for twice."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from crm_desktop.domain.ids import ids_in
from crm_desktop.domain.service_errors import Passing
from crm_desktop.host.model.chat import Recorder
from crm_desktop.host.model.client import Stopped
from crm_desktop.host.model.loop import Progress
from crm_desktop.host.run import Run
from crm_desktop.services.features.chat.turns import Turn
from crm_desktop.services.features.models.setup import Setup
from crm_desktop.services.features.research.read_scope import any_withheld

_MOST_KEPT = 50


@dataclass
class Sitting:
    run: Run
    setup: Setup
    recorder: Recorder
    progress: Progress = field(default_factory=Progress)


_waiting: OrderedDict[object, Sitting] = OrderedDict()


@contextmanager
def resuming(run: Run, setup: Setup) -> Iterator[Sitting]:
    """Gives the run all that its task had been shown and had proved when it was put off."""
    key = run.store.location, run.task and run.task.id
    sitting = _waiting.pop(key, None)
    if sitting and sitting.setup == setup and _may_be_sent_again(sitting):
        run.take_over(sitting.run)
        sitting.run = run
    else:
        sitting = Sitting(run, setup, Recorder(run.store, Turn("", stays_local=setup.is_local)))
    try:
        yield sitting
    except (Passing, Stopped):
        if run.calls:
            _waiting[key] = sitting
        if len(_waiting) > _MOST_KEPT:
            _waiting.popitem(last=False)
        raise


def _may_be_sent_again(sitting: Sitting) -> bool:
    """What it read may since have been purged, or made private."""
    ids = {each for said in sitting.progress.messages for each in ids_in(said.text)}
    return not any_withheld(sitting.run.store, ids, is_local=sitting.setup.is_local)

"""The order of the stages of research, and the handing on from one to the next."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from uuid import UUID

from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.queue import TaskKind
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.duplicates.auto_merge import join_researched
from crm_desktop.services.crm.job_changes.detection import note_job_changes
from crm_desktop.services.crm.records.redirects import resolve_all
from crm_desktop.services.features.research.leases import Task
from crm_desktop.services.features.research.planning import note_visits, pass_on

# Cheapest first, so that each stage is left only what those before it could not find.
STAGES = TaskKind.WEB, TaskKind.MODEL
_FOLLOWERS: dict[str, tuple[str, ...]] = {
    TaskKind.RESEARCH: STAGES,
    TaskKind.RECHECK: STAGES,
    TaskKind.WEB: STAGES[1:],
}


def follow_up(
    store: Store,
    later_stages: Callable[[Store], Mapping[str, bool]],
    change: Change,
    finished: Sequence[Task],
) -> None:
    """After tasks' facts are applied: merges duplicates, notes job changes, queues a stage."""
    connection = change.connection
    stages = later_stages(joined := store.within(connection))
    alike: defaultdict[tuple[str, int, str], set[UUID]] = defaultdict(set)
    subjects = {task.subject.id for task in finished if task.subject}
    join_researched(joined, subjects)
    now = resolve_all(connection, subjects)
    for task in finished:
        if task.subject:
            alike[task.kind, task.priority, task.reason].add(now[task.subject.id])
    note_job_changes(change, set(now.values()))
    for (kind, priority, reason), some in alike.items():
        ids = sorted(some)
        if kind in stages:
            note_visits(change, kind, ids)
        for stage in _FOLLOWERS.get(kind, ()):
            if stage in stages:
                # Whoever one stage has seen lately goes straight on to the next.
                taken = pass_on(
                    connection, ids, stage, priority, reason, withholds_private=stages[stage]
                )
                ids = [each for each in ids if each not in taken]

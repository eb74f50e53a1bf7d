"""The last stage of research: a model looks for what the cheaper stages could not find."""

from functools import partial

from crm_desktop.domain.records import Ref
from crm_desktop.host.child import Runner
from crm_desktop.host.model import prompts
from crm_desktop.host.research.handler import Handler
from crm_desktop.host.run import Access, Run
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.queue import TaskKind
from crm_desktop.services.features.chat.turns import Turn, has_open_question, save_turn
from crm_desktop.services.features.models.setup import (
    model_researches,
    read_setup,
    withholds,
)


def _research(run: Run, runner: Runner) -> None:
    # These bring the HTTP client, which a command that uses no model can do without.
    from crm_desktop.host.model.loop import Job, run_model
    from crm_desktop.host.research.resume import resuming

    if not run.subject or not run.task:
        return
    about = run.subject.ref
    setup = read_setup(run.store)
    if not setup.is_on or withholds(run.store, setup, about):
        return
    run.access |= Access.WEB if has_open_question(run.store, about) else Access.WEB | Access.ASK
    with resuming(run, setup) as resumable:
        request = Job(
            prompts.instructions(run, about, prompts.RESEARCH),
            "Research this record.",  # The task's reason may be a model's words, or a stranger's.
            "Research by a model",
            about,
            prompts.history(run, setup, about),
            has_shell=True,
            progress=resumable.progress,
        )
        outcome = run_model(run, runner, setup, request, resumable.recorder.note)
    if outcome.question:
        resumable.recorder.finish(outcome)
        run.writes.append(partial(_leave_question, about, resumable.recorder.turn))


def _leave_question(about: Ref, turn: Turn, change: Change) -> None:
    save_turn(change.connection, about, turn)


MODEL = Handler(
    TaskKind.MODEL,
    _research,
    slow=True,
    enabled=model_researches,
    goes_outside=lambda store: not read_setup(store).is_local,
)

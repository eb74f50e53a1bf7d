"""The one way to run a model: its loop is in the child, and all that it does passes through here.

    setup = ready_setup(store)
    outcome = run_model(run, runner, setup, Job(instructions, prompt, "Why it is sent"))

It blocks. `runner.interrupt()` stops it from any thread, and it then raises `Stopped`. A failure
is a `Trouble`, which is `Passing` if waiting may mend it. What the run proved is left in `run`.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from crm_desktop.connectors.models.base import Turn
from crm_desktop.domain.records import Ref
from crm_desktop.domain.trouble import NeedsPerson, Trouble
from crm_desktop.host.child import ChildFailure
from crm_desktop.host.model.relay import Relay, Stopped
from crm_desktop.host.model.toolbox import Toolbox, ToolEvent
from crm_desktop.host.run import Run
from crm_desktop.host.runner import Runner
from crm_desktop.protocol import model as api
from crm_desktop.protocol.model_tools import AskQuestion
from crm_desktop.protocol.rpc import METHOD_NOT_FOUND, RpcError
from crm_desktop.services.agent.budget import read_budget
from crm_desktop.services.agent.dossiers import Dossier, dossier_of, workspace_of
from crm_desktop.services.models.consent import NO_MODEL, is_withheld, withheld_from
from crm_desktop.services.models.setup import Setup, read_setup
from crm_desktop.services.store import Store

_LONGEST_RUN_SECONDS = 3600
_MOST_MISTAKES = 3
_MOST_REPEATS = 3
_TURNS_TO_FINISH = 2  # once its calls are spent

Event = str | ToolEvent  # more of the model's text, or a tool call as it starts and as it ends


@dataclass
class Progress:
    """How far a loop has got. One that is given this again goes on from there."""

    messages: Sequence[api.Said] = ()
    thinking: dict[tuple[str, ...], Turn] = field(default_factory=dict)


@dataclass(frozen=True)
class Job:
    instructions: str
    prompt: str
    purpose: str  # for the log of what left this computer
    about: Ref | None = None
    history: Sequence[tuple[str, str]] = ()  # earlier prompts and their answers
    has_shell: bool = False  # and the file tools, in the workspace of the record that it is about
    typed_key: str = ""  # in place of the keyring's, to test it
    most_dollars: Decimal | None = None  # for this job, within the budget
    on_cost: Callable[[Decimal], object] = lambda _: None  # of each call to the model
    progress: Progress = field(default_factory=Progress)


@dataclass(frozen=True)
class Outcome:
    text: str  # the last that the model said
    question: AskQuestion | None = None
    is_cut_short: bool = False  # by the cap on calls, or on the length of a reply


def ready_setup(store: Store) -> Setup:
    if not (setup := read_setup(store)).is_on:
        raise NeedsPerson(NO_MODEL)
    return setup


def run_model(
    run: Run,
    runner: Runner,
    setup: Setup,
    job: Job,
    on_event: Callable[[Event], object] = lambda _: None,
) -> Outcome:
    """Narrows the run to the budget's calls and, for a hosted model, to what is not private."""
    _narrow(run, setup, job.about)
    dossier = _dossier(run.store, setup, job)
    if dossier and not setup.is_local:
        dossier.remove_if_it_tells_of_private(run.store)
    workspace = dossier.folder if dossier else workspace_of(run.store) / "empty"
    if not (confinement := runner.child(workspace).confinement).proved:
        raise NeedsPerson(f"The model stays off. {confinement.detail}")
    link = _Link(run, runner, setup, job, dossier, on_event)
    loop = api.Loop(prompt=job.prompt, tools=link.toolbox.specs, most_mistakes=_MOST_MISTAKES)
    try:
        end = runner.call(
            run,
            api.RUN_LOOP,
            loop.model_dump(),
            tools=link.serve,
            timeout=_LONGEST_RUN_SECONDS,
            workspace=workspace,
        )
    except _Over as over:
        return over.outcome
    except ChildFailure:
        if runner.interrupted:
            raise Stopped from None
        raise
    finally:
        if dossier:
            dossier.note_shown(run.store, "\n".join(link.shown))
    if end != api.LoopEnd(ending="answered").model_dump():
        raise Trouble("The model kept giving answers that cannot be used. Try a more capable one.")
    return link.outcome


class _Over(Exception):
    """Ends the loop without another call to the model."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class _Link:
    """Serves one loop. Nothing that the child sends is trusted."""

    def __init__(
        self,
        run: Run,
        runner: Runner,
        setup: Setup,
        job: Job,
        dossier: Dossier | None,
        on_event: Callable[[Event], object],
    ) -> None:
        def is_stopped() -> bool:
            return runner.interrupted

        self._run, self._setup, self._job, self._on_event = run, setup, job, on_event
        self._relay = Relay(run.store, setup, job.purpose, job.about, is_stopped, job.typed_key)
        self._relay.dollars_left, self._relay.on_cost = job.most_dollars, job.on_cost
        self._relay.in_background = run.in_background
        self._relay.dialect.turns = job.progress.thinking
        self._so_far = job.progress.messages
        self._earlier = [
            said
            for prompt, answer in job.history
            for said in (
                api.Said(role="user", text=prompt),
                api.Said(role="assistant", text=answer),
            )
        ]
        self._turns_left = run.budget + _TURNS_TO_FINISH
        self._made: Counter[str] = Counter()
        self.toolbox = Toolbox(run, dossier.folder if dossier else None, self._note, is_stopped)
        self.outcome = Outcome("")
        self.shown = [job.prompt, *(said.text for said in self._so_far)]

    def serve(self, method: str, params: dict[str, Any]) -> Any:
        try:
            match method:
                case api.ASK_MODEL:
                    return self._ask(api.Transcript.model_validate(params).messages)
                case api.USE_TOOL:
                    return self._use(api.ToolUse.model_validate(params))
                case api.USED_FILES:
                    return self.toolbox.note(api.FilesUsed.model_validate(params))
        except ValidationError:
            raise ChildFailure("The agent sent a malformed message.") from None
        raise RpcError(METHOD_NOT_FOUND, "There is no such method.")

    def _note(self, event: ToolEvent) -> None:
        if event.result and not event.refused:
            self.shown.append(event.result)
        self._on_event(event)

    def _ask(self, messages: Sequence[api.Said]) -> api.Said:
        self._turns_left -= 1
        if self._turns_left < 0 or self._run.calls > self._run.budget + _TURNS_TO_FINISH:
            raise _Over(replace(self.outcome, is_cut_short=True))
        if self._so_far:  # The child has begun afresh, with the prompt.
            messages = [*self._so_far, *messages[1:]]
        self._job.progress.messages = messages
        self._require_consent()
        instructions, tools = self._job.instructions, self.toolbox.specs
        reply = self._relay.ask(instructions, self._earlier, messages, tools, self._on_event)
        said = reply.said()
        self.outcome = Outcome(said.text, is_cut_short=reply.is_cut_off)
        self._refuse_circles(said)
        self.toolbox.note_malformed(said.calls)
        return said

    def _use(self, use: api.ToolUse) -> Any:
        result = self.toolbox.use(use)
        if use.name == "ask_question":
            raise _Over(replace(self.outcome, question=AskQuestion.model_validate(use.arguments)))
        return result

    def _require_consent(self) -> None:
        """Turning the model off, or making the record private, holds from the next call on."""
        if self._setup.is_on and ready_setup(self._run.store) != self._setup:
            raise NeedsPerson("The model's settings changed meanwhile.", retry_after=0)
        _narrow(self._run, self._setup, self._job.about)

    def _refuse_circles(self, said: api.Said) -> None:
        calls = json.dumps([(call.name, call.arguments) for call in said.calls])
        self._made[calls] += 1
        if said.calls and self._made[calls] > _MOST_REPEATS:
            raise Trouble("The model went round in circles, so it was stopped.")


def _narrow(run: Run, setup: Setup, about: Ref | None) -> None:
    if not setup.is_local:
        run.reach = replace(run.reach, withholds_private=True)
    with run.store.transaction() as connection:
        run.budget = min(run.budget, read_budget(connection).calls)
        if about and is_withheld(connection, setup, about):
            raise Trouble(withheld_from(setup))


def _dossier(store: Store, setup: Setup, job: Job) -> Dossier | None:
    if job.has_shell and job.about:
        return dossier_of(store, job.about.id, is_local=setup.is_local)
    return None

"""The conversation that drafts a team agent, and its tools.

The model may name only what it was shown, and saves only a draft, which grants nothing.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from uuid import UUID

from crm_desktop.host.model.chat import Talk
from crm_desktop.host.model.loop import Event, Job, ready_setup, run_model
from crm_desktop.host.run import Access, Run
from crm_desktop.host.team_agents.slack import try_to_refresh
from crm_desktop.host.tools.builder import Bench, inspect_context
from crm_desktop.host.tools.registry import Audience, offered_to
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.chat.turns import MOST_RECALLED, Turn
from crm_desktop.services.features.research.read_scope import Reach

_FIRST = frozenset({inspect_context.__name__})
_RULES = """\
You turn a founder's request into the manifest of an automation, which they will review.
- Call inspect_context first. Every other tool is refused until you have. Invent nothing: name \
only the events, actions, records, pipelines, sources and Slack places that you were shown.
- Grant the least. Unless they ask for more, the trigger is MANUAL, the action is a summary, and \
there are no sources.
- Tagged records, and no others, can be SELECTED: ask them to tag any other with @. \
WORKSPACE is only for a request that is plainly \
about every record of a kind, such as "every open deal" or "when a deal is won".
- Where conditions and a text for each action will do, use them: it then runs free and offline. \
Leave the text out only where each run needs judgement, and write instructions for that.
- Ask one question, with the real options, only if the answer changes what it may read or do: two \
people match, or a channel is missing. Otherwise choose, and say what you chose.
- If no reading is safe, save nothing and say what is missing.
- It can add notes and tasks, write a summary and post to Slack. For anything else, such as \
sending mail or changing a field, say plainly that it is not supported, and save no stand-in.
- After save_draft, answer in a sentence or two. Only the founder can approve it."""


class Building(Talk):
    def __init__(
        self,
        store: Store,
        agent_id: UUID,
        prompt: str,
        tagged: Sequence[UUID] = (),
        earlier: Sequence[Turn] = (),
    ) -> None:
        super().__init__(store, prompt)
        self._earlier = earlier
        self._state = Bench(agent_id, tagged, partial(try_to_refresh, store))
        reach, access = Reach(mail=False, calendar=False), Access.READ | Access.ASK | Access.BUILD
        self._tools = frozenset(each.name for each in offered_to(Audience.BUILDER))
        self._run = Run(store, reach=reach, access=access, allowed=self._tools)
        self._run.memo[Bench] = self._state

    def _answer(self) -> None:
        setup = ready_setup(self._store)
        self._recorder.turn = replace(self.turn, stays_local=setup.is_local)
        history = [
            (turn.prompt, turn.answer)
            for turn in self._earlier[-MOST_RECALLED:]
            if turn.answer and (setup.is_local or not turn.stays_local)
        ]
        job = Job(_RULES, self.turn.prompt, "Drafting a team agent", history=history)
        self._recorder.finish(run_model(self._run, self._runner, setup, job, self._note))

    def _note(self, event: Event) -> None:
        """Updates the allowed tools before each call, after the model has been told of them all."""
        self._run.allowed = self._tools if self._state.inspected else _FIRST
        self._recorder.note(event)

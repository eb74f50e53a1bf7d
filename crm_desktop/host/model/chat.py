"""One turn of a conversation with the founder, saved as it goes."""

from contextlib import suppress
from dataclasses import replace

from crm_desktop import CrmError
from crm_desktop.domain.records import Ref
from crm_desktop.host.model import briefing
from crm_desktop.host.model.loop import Event, Job, ready_setup, run_model
from crm_desktop.host.model.talk import Talk
from crm_desktop.host.run import Access, Run
from crm_desktop.services.agent.subjects import subjects
from crm_desktop.services.conversations.turns import Turn, save_turn
from crm_desktop.services.models.consent import obstacle
from crm_desktop.services.store import Store


class Chat(Talk):
    def __init__(self, store: Store, about: Ref | None, prompt: str) -> None:
        super().__init__(store, prompt)
        self._about = about

    def run(self) -> Turn:
        super().run()
        with suppress(CrmError):  # The CRM may have been closed meanwhile.
            self._save()
        return self.turn

    def _answer(self) -> None:
        self._save()
        setup, about, run = ready_setup(self._store), self._about, self._new_run()
        self._require_clear_way()
        self._recorder.turn = replace(self.turn, stays_local=setup.is_local)
        job = Job(
            briefing.instructions(run, about, briefing.CONVERSATION),
            self.turn.prompt,
            "A conversation with the agent",
            about,
            briefing.history(run, setup, about),
            has_shell=True,
        )
        outcome = run_model(run, self._runner, setup, job, self._note)
        run.commit()
        self._recorder.finish(outcome)

    def _new_run(self) -> Run:
        """It may write to the contact or company that it is about, and to no other."""
        run = Run(self._store, access=Access.READ | Access.ASK)
        if self._about is None:
            run.access |= Access.PROFILE
            return run
        with self._store.transaction() as connection:
            run.subject = subjects(connection, [self._about.id]).get(self._about.id)
        if run.subject:
            run.access |= Access.RESEARCH | Access.WEB
        return run

    def _note(self, event: Event) -> None:
        self._recorder.note(event)
        if not isinstance(event, str) and event.result is not None:
            self._save()
            self._require_clear_way()

    def _require_clear_way(self) -> None:
        if found := obstacle(self._store, self._about):
            raise CrmError(found.text)

    def _save(self) -> None:
        with self._store.transaction() as connection:
            save_turn(connection, self._about, self.turn)

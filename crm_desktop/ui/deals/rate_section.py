"""The rate frozen on the open deal, if it is in a foreign currency."""

from functools import partial
from uuid import UUID

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from crm_desktop.connectors.rates import PURPOSE, fetch_rate
from crm_desktop.domain.money import Quote, format_money, format_rate
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.deals.rates import DealRate, Question, rate_of, take_quote, type_rate
from crm_desktop.services.outside import witness
from crm_desktop.ui import theme
from crm_desktop.ui.feature import PanelSection
from crm_desktop.ui.kit import STRETCH, InlineEdit, button, column, label, row, short_date
from crm_desktop.ui.live_query import LiveQuery
from crm_desktop.ui.session import Session


class RateSection(PanelSection):
    kinds, place = (RecordKind.DEAL,), 20

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._ref: Ref | None = None
        self._rate: DealRate | None = None
        self._unit, self._note = label(), label(wrap=True)
        self.edit = InlineEdit(placeholder="Type a rate", accessible_name="Exchange rate")
        self.edit.committed.connect(self._save)
        self.fetch = button("Fetch", "refresh-cw", "ghost", self._fetch)
        self.fetch.setAccessibleName("Fetch the rate")
        self.reuse = button("", on_click=self._reuse)
        line = row(self._unit, (self.edit, 1), self.fetch, spacing=4)
        self._unit.setFixedHeight(28)
        for side in (self._unit, self.fetch):
            line.setAlignment(side, Qt.AlignmentFlag.AlignTop)
        self._body = QWidget()
        heading = label("Exchange rate", "section")
        self._body.setLayout(
            column(
                heading, line, self._note, row(self.reuse, STRETCH), spacing=4, margins=(8, 0, 0, 0)
            )
        )
        self.setLayout(column(self._body))
        self._query = LiveQuery(session, self, self._show, tables=("deals", "preferences"))

    def show_record(self, ref: Ref | None) -> None:
        self._ref = ref
        self._show(None)
        self.edit.revert()
        self._query.watch(partial(rate_of, deal_id=ref.id) if ref else None)

    def save_typing(self) -> None:
        self.edit.commit()

    def _show(self, rate: DealRate | None) -> None:
        self._rate = rate
        self._body.setVisible(rate is not None)
        self.edit.set_value(format_rate(rate.rate) if rate and rate.rate else "")
        if rate:
            self._unit.setText(f"{rate.question.quote} per {rate.question.base}")
            self._note.setText(_note(rate))
            theme.set_state(self._note, "role", "secondary" if rate.rate else "warning")
            self.reuse.setVisible(rate.last_used is not None)
            if rate.last_used:
                self.reuse.setText(f"Use the last rate, {format_rate(rate.last_used)}")
            self.fetch.setVisible(rate.may_fetch and not (rate.rate and not rate.fetched_for))

    def _reuse(self) -> None:
        if self._rate and self._rate.last_used:
            self._save(format_rate(self._rate.last_used))

    def _save(self, text: str) -> None:
        if ref := self._ref:
            save = partial(type_rate, deal_id=ref.id, text=text)
            self.session.write(save, on_refused=partial(self._refuse, ref))

    def _refuse(self, ref: Ref, why: str) -> None:
        (self.edit.show_error if ref == self._ref else self.session.said.emit)(why)

    def _fetch(self) -> None:
        if self._ref and self._rate:
            question = self._rate.question
            self.fetch.setEnabled(False)
            take = partial(self._take, self._ref.id, question)
            told = witness(self.session.store, PURPOSE, self._ref)
            self.session.read(self, lambda _: fetch_rate(told, *question), take, self._fail)

    def _take(self, deal_id: UUID, question: Question, quote: Quote) -> None:
        self.fetch.setEnabled(True)
        self.session.act(partial(take_quote, deal_id=deal_id, question=question, quote=quote))

    def _fail(self, why: str) -> None:
        self.fetch.setEnabled(True)
        self.session.said.emit(why)


def _note(rate: DealRate) -> str:
    if rate.worth is None:
        return f"Until it has a rate, totals in {rate.question.quote} list this deal apart."
    source = f"Fetched rate ({short_date(rate.fetched_for)})" if rate.fetched_for else "Typed rate"
    return f"Counts as {format_money(rate.worth)} · {source}"

"""The limits on what the agent spends, and where the money went."""

from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox, QTabBar, QWidget

from crm_desktop.domain.text import counted
from crm_desktop.services.features.research.budget import (
    DAYS_SHOWN,
    Budget,
    Share,
    Spending,
    read_spending,
    set_budget,
)
from crm_desktop.ui.core.feature import SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, FormField, LineItem, clear, column, full_date, label, row

_CENT = Decimal("0.01")
_ABOUT = (
    "Paid work waits when it could pass a limit. Background work stops at half, which leaves the "
    "rest for your questions. Amounts are list prices in US dollars; a model with no known price "
    "is capped in tokens."
)


class BudgetSection(SettingsSection):
    key, title, icon = "budget", "Budget", "coins"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._spending: Spending | None = None
        self.day = QDoubleSpinBox(prefix="$", maximum=10_000)
        self.month = QDoubleSpinBox(prefix="$", maximum=100_000)
        self.tokens = QDoubleSpinBox(decimals=0, maximum=1e9, singleStep=100_000)
        self.calls = QDoubleSpinBox(decimals=0, minimum=1, maximum=200)
        self._limits = self.day, self.month, self.tokens, self.calls
        captions = "Dollars a day", "Dollars a month", "Tokens a day", "Tool calls per task"
        self._so_far = [label(role="caption") for _ in self._limits]
        fields = (
            (column(FormField(caption, limit), so_far, spacing=4), 1)
            for caption, limit, so_far in zip(captions, self._limits, self._so_far, strict=True)
        )
        for limit in self._limits:
            limit.setKeyboardTracking(False)
            limit.setGroupSeparatorShown(True)
            limit.setEnabled(False)
            limit.valueChanged.connect(self._save)
        self.grouping = QTabBar(drawBase=False, expanding=False)
        self.grouping.setAccessibleName("Group the spending")
        for title in ("By day", "By source", "By record"):
            self.grouping.addTab(title)
        self.grouping.currentChanged.connect(self._list)
        self._shares = column(spacing=0)
        heading = row(label(f"The last {DAYS_SHOWN} days", "strong"), STRETCH, self.grouping)
        about = label(_ABOUT, "secondary", wrap=True)
        self.setLayout(column(about, row(*fields, spacing=12), heading, self._shares, spacing=16))
        LiveQuery(session, self, self._show, read_spending)

    def _show(self, spending: Spending) -> None:
        budget, spent = spending.budget, spending.spent
        if self._spending is None or self._spending.budget != budget:
            values = float(budget.day), float(budget.month), budget.tokens, budget.calls
            for limit, value in zip(self._limits, values, strict=True):
                with QSignalBlocker(limit):
                    limit.setValue(value)
                limit.setEnabled(True)
        self._spending = spending
        self._so_far[0].setText(f"{_money(spent.day)} spent")
        self._so_far[1].setText(f"{_money(spent.month)} spent")
        self._so_far[2].setText(f"{spent.tokens:,} used")
        self._list()

    def _save(self) -> None:
        day, month = (Decimal(each.value()).quantize(_CENT) for each in (self.day, self.month))
        budget = Budget(day, month, int(self.tokens.value()), int(self.calls.value()))
        self.session.write(partial(set_budget, budget=budget))

    def _list(self) -> None:
        clear(self._shares)
        lines: list[QWidget] = list(self._lines(self._spending)) if self._spending else []
        for line in lines or [label("Nothing has been spent.", "secondary")]:
            self._shares.addWidget(line)

    def _lines(self, spending: Spending) -> Iterator[LineItem]:
        match self.grouping.currentIndex():
            case 0:
                for day in spending.by_day:
                    yield LineItem("calendar", full_date(day.of), aside=_total(day))
            case 1:
                for source in spending.by_source:
                    yield LineItem("globe", source.of, aside=_total(source))
            case _:
                for share in spending.by_record:
                    link = share.of
                    show = partial(self.session.record_wanted.emit, link.ref) if link else None
                    name = link.name if link else "A removed record"
                    yield LineItem(None, name, aside=_total(share), on_click=show)


def _total(share: Share[Any]) -> str:
    tokens = f"{share.tokens:,} tokens" if share.tokens else ""
    money = _money(share.dollars) if share.dollars else ""
    return " · ".join(filter(None, (counted(share.calls, "call"), tokens, money)))


def _money(dollars: Decimal) -> str:
    return f"${dollars:.4f}" if 0 < dollars < _CENT else f"${dollars:,.2f}"

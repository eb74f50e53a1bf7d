"""The reporting currency, and where rates come from."""

from functools import partial
from urllib.parse import urlsplit

from PySide6.QtWidgets import QCheckBox, QComboBox, QLayout

from crm_desktop.connectors.rates import SERVICE
from crm_desktop.domain.money import currency_names, format_rate
from crm_desktop.domain.text import counted
from crm_desktop.services.deals.rates import (
    MoneySettings,
    allow_fetching,
    money_settings,
    set_reporting_currency,
    type_missing_rates,
)
from crm_desktop.ui.deals.saving import save_on_commit
from crm_desktop.ui.feature import SettingsSection
from crm_desktop.ui.kit import STRETCH, InlineEdit, button, clear, column, divider, label, row
from crm_desktop.ui.live_query import LiveQuery
from crm_desktop.ui.session import Session

_REPORTING = (
    "Totals are in this currency. Each deal keeps its own, and a rate that is frozen on it. "
    "After a change, deals in other currencies need a new rate."
)
_SENT = (
    f"Sends {urlsplit(SERVICE).hostname} two currency codes and, for a closed deal, the day it "
    "closed. No names or amounts leave this computer. A rate that you typed is never replaced."
)


class CurrencySettings(SettingsSection):
    key, title, icon = "currency", "Currency", "coins"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.currency = QComboBox()
        self.currency.setAccessibleName("Reporting currency")
        self.currency.setMaxVisibleItems(12)
        self.currency.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.currency.activated.connect(self._choose)
        self.fetches = QCheckBox("Fetch the rates that deals lack")
        self.fetches.clicked.connect(lambda on: session.act(partial(allow_fetching, allowed=on)))
        self._unrated = column(spacing=12)
        self.setLayout(
            column(
                label("Reporting currency", "strong"),
                label(_REPORTING, "secondary", wrap=True),
                row(self.currency, STRETCH),
                12,
                divider(),
                12,
                label("Exchange rates", "strong"),
                self.fetches,
                label(_SENT, "secondary", wrap=True),
                8,
                self._unrated,
            )
        )
        session.read(self, lambda _: currency_names(), self._offer)

    def _offer(self, names: dict[str, str]) -> None:
        for code, name in names.items():
            self.currency.addItem(f"{code} · {name}", code)
        LiveQuery(self.session, self, self._show, money_settings, ("preferences", "deals"))

    def _choose(self) -> None:
        self.session.act(partial(set_reporting_currency, code=self.currency.currentData()))

    def _show(self, settings: MoneySettings) -> None:
        if self.currency.findData(settings.currency) < 0:
            self.currency.addItem(settings.currency, settings.currency)
        self.currency.setCurrentIndex(self.currency.findData(settings.currency))
        self.fetches.setChecked(settings.fetches_rates)
        clear(self._unrated)
        for code, count in settings.unrated.items():
            self._unrated.addLayout(self._missing(code, count, settings))

    def _missing(self, code: str, count: int, settings: MoneySettings) -> QLayout:
        unit = f"{settings.currency} per {code}"
        edit = InlineEdit(placeholder=f"Type {unit}", accessible_name=unit)
        edit.editor.setProperty("kind", "")
        edit.setFixedWidth(160)
        save_on_commit(self.session, edit, type_missing_rates, code)
        what = label(f"{counted(count, 'deal')} in {code} without a rate", "warning", wrap=True)
        line = row(edit, spacing=8)
        if last := settings.last_used[code]:
            use = partial(type_missing_rates, currency=code, text=format_rate(last))
            title = f"Use the last rate, {format_rate(last)}"
            line.addWidget(button(title, on_click=partial(self.session.act, use)))
        line.addStretch()
        return column(what, line, spacing=4)

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from PySide6.QtWidgets import QWidget

from crm_desktop.domain.money import Money, format_money, local_currency
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.typed_dates import write_date
from crm_desktop.ui.core.commands import Command
from crm_desktop.ui.core.display import user_locale
from crm_desktop.ui.core.feature import Feature
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.screens.record.new_dialog import NewRecordDialog


def _commands(session: Session, parent: QWidget) -> Iterator[Command]:
    def new(kind: RecordKind, icon: str) -> Command:
        def run() -> None:
            NewRecordDialog(session, parent, kind).open()

        return Command(f"new-{kind.noun}", "File", f"New {kind.noun}…", run, icon=icon)

    yield new(RecordKind.CONTACT, "user-plus")
    yield new(RecordKind.COMPANY, "building-2")


def _load_the_locale() -> None:
    write_date(date.max, user_locale())
    format_money(Money(Decimal(1), local_currency()))


FEATURE = Feature(commands=_commands, preload=_load_the_locale)

"""The reporting currency, and what a deal is worth in it."""

from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, Connection, case, func, select

from crm_desktop.db.bulk import AnySelect
from crm_desktop.db.tables.deals import deals
from crm_desktop.domain.money import local_currency
from crm_desktop.services.core.journal.change import Change
from crm_desktop.services.core.preferences import preference, set_preference

REPORTING_CURRENCY = "reporting_currency"


def reporting_currency(connection: Connection) -> str:
    return str(preference(connection, REPORTING_CURRENCY) or local_currency())


def fix_reporting_currency(change: Change) -> str:
    """From the first deal on, totals no longer follow the locale of whichever device shows them."""
    if not (currency := preference(change.connection, REPORTING_CURRENCY)):
        set_preference(change, REPORTING_CURRENCY, currency := local_currency())
    return str(currency)


def worth_in(currency: str) -> ColumnElement[Decimal]:
    """A deal's amount in this currency; null if it has no amount, or no rate into it."""
    return case(
        (deals.c.currency == currency, deals.c.amount),
        (deals.c.rate_currency == currency, deals.c.amount * deals.c.rate),
    )


def lacks_rate(currency: str) -> ColumnElement[bool]:
    return deals.c.amount.is_not(None) & worth_in(currency).is_(None)


def parts_by(currency: str, *keys: ColumnElement[Any]) -> AnySelect:
    """Live deals in groups. Each row is the fields of a `Part`, then the keys."""
    unrated_in = case((lacks_rate(currency), deals.c.currency)).label("unrated_in")
    return (
        select(func.count(), func.sum(worth_in(currency)), unrated_in, *keys)
        .where(deals.c.archived_at.is_(None))
        .group_by(unrated_in, deals.c.amount.is_(None), *keys)
    )

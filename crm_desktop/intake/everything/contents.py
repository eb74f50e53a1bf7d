"""What the exact copy holds: every journalled table, so a new one needs no code here."""

from sqlalchemy import Table

from crm_desktop.db.tables import metadata
from crm_desktop.db.tables.accounts import accounts
from crm_desktop.db.tables.preferences import preferences
from crm_desktop.services.deals.currency import REPORTING_CURRENCY

# An account is a sign-in, and leave to fetch from it.
TABLES = tuple(
    table
    for table in metadata.sorted_tables
    if table.info.get("journalled") and table is not accounts
)

# Listed, because most settings let the app spend money or call out, which a file must not do.
_SETTINGS = f"key = '{REPORTING_CURRENCY}' OR starts_with(key, 'profile/')"


def wanted_rows(table: Table) -> str:
    """A condition in SQL."""
    return _SETTINGS if table is preferences else "true"

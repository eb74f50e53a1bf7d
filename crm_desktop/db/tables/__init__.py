"""The schema. `migrations/` builds it, and a test holds the two together.

The tables of mail, records and the agent are named here; the others are in their modules.
"""

from crm_desktop.db.tables import (
    accounts,
    activities,
    agent,
    deals,
    importing,
    people,
    records,
    settings,
    sync,
    team_agents,
)
from crm_desktop.db.tables.agent import agent_tasks
from crm_desktop.db.tables.base import metadata
from crm_desktop.db.tables.facts import evidence, facts
from crm_desktop.db.tables.journal import change_sets, changes
from crm_desktop.db.tables.mail import (
    correspondents,
    imports,
    message_parties,
    messages,
    own_addresses,
)
from crm_desktop.db.tables.records import (
    companies,
    company_domains,
    contact_emails,
    contact_phones,
    contacts,
)
from crm_desktop.db.tables.search import search_entries, search_words

__all__ = [
    "accounts",
    "activities",
    "agent",
    "agent_tasks",
    "change_sets",
    "changes",
    "companies",
    "company_domains",
    "contact_emails",
    "contact_phones",
    "contacts",
    "correspondents",
    "deals",
    "evidence",
    "facts",
    "importing",
    "imports",
    "message_parties",
    "messages",
    "metadata",
    "own_addresses",
    "people",
    "records",
    "search_entries",
    "search_words",
    "settings",
    "sync",
    "team_agents",
]

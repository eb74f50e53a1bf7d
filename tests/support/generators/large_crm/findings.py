"""What research has left behind: facts that stand, suggestions, and rechecks for much later."""

from datetime import timedelta
from typing import Any

from sqlalchemy import select

from crm_desktop.db.bulk import among
from crm_desktop.db.tables.facts import evidence, facts
from crm_desktop.db.tables.records import contacts
from crm_desktop.domain.claims import ClaimStatus
from crm_desktop.domain.evidence import EvidenceKind
from crm_desktop.services.core.queue import TaskKind, TaskPriority, queue
from crm_desktop.services.crm.records.dismissals import fact_row
from tests.support.generators.large_crm.maker import Maker
from tests.support.generators.large_crm.records import Contact

_RESEARCHED = 0.2
_SUGGESTED_TITLE = "Head of Operations"


def make_findings(maker: Maker, people: list[Contact]) -> None:
    """A profile confirms the title of those who have one, and suggests one for the others."""
    ids, connection = [c.id for c in people if maker.chance(_RESEARCHED)], maker.change.connection
    titles = select(contacts.c.id, contacts.c.title).where(among(contacts.c.id, ids))
    rows = []
    for contact_id, title in connection.execute(titles.order_by(contacts.c.id)).all():
        status, at = ClaimStatus.APPLIED if title else ClaimStatus.SUGGESTED, maker.moment()
        settled = {"status": status.value, "status_at": at, "seen_at": at}
        rows.append(fact_row(contact_id, "title", title or _SUGGESTED_TITLE) | settled)
    maker.change.create(facts, rows)
    maker.change.create(evidence, [_profile(maker, fact) for fact in rows])
    later = timedelta(days=365)
    queue(connection, ids, TaskPriority.RECHECK, "A yearly look", TaskKind.RECHECK, wait=later)


def _profile(maker: Maker, fact: dict[str, Any]) -> dict[str, Any]:
    return dict.fromkeys(("value", "quote", "excerpt"), fact["value"]) | {
        "id": maker.new_id(),
        "contact_id": fact["contact_id"],
        "fact_id": fact["id"],
        "observation_id": maker.new_id(),
        "kind": EvidenceKind.GITHUB.value,
        "source": "profiles.example",
        "signer": "",
        "observed_at": fact["seen_at"],
        "trusted": True,
        "url": f"https://profiles.example/{fact['contact_id'].hex}",
        "title": "Profile",
    }

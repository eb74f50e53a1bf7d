"""The details of a record that may be sent to web sources."""

from dataclasses import dataclass

from sqlalchemy import Connection, text

from crm_desktop.domain.addresses import company_domain
from crm_desktop.domain.claims import COLUMN_FIELDS, LINKS, ClaimStatus
from crm_desktop.domain.gate import Refusal, Subject
from crm_desktop.domain.ownership import stamp_of
from crm_desktop.domain.profile_links import link_key
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.facts.inputs import FactInputs, attended, load_fact_inputs
from crm_desktop.services.crm.records.elements import LISTS

MOST_ADDRESSES = 3

_DOMAINS = "ARRAY(SELECT value FROM company_domains WHERE company_id = firm.id ORDER BY position)"
# A company's name is typed, applied or made from its domain, so it may always go out.
_SUBJECTS = {
    RecordKind.CONTACT: text(f"""
        SELECT c.name, ARRAY(SELECT value FROM contact_emails WHERE contact_id = c.id),
               ARRAY[c.employer, firm.name], {_DOMAINS},
               c.linkedin_url || ARRAY(SELECT value FROM contact_links WHERE contact_id = c.id)
        FROM contacts AS c LEFT JOIN companies AS firm ON firm.id = c.company_id WHERE c.id = :id
    """),
    RecordKind.COMPANY: text(f"""
        SELECT name, ARRAY[]::text[], ARRAY[name], {_DOMAINS}, ARRAY[]::text[]
        FROM companies AS firm WHERE id = :id
    """),
}


@dataclass(frozen=True)
class OutboundDetails:
    subject: Subject
    name: str  # blank if it is only a stranger's header, which never goes out
    addresses: tuple[str, ...]  # those that are one person's
    linkedin_url: str | None
    links: tuple[str, ...]
    candidates: tuple[str, ...]  # LinkedIn profiles that wait for a verdict
    blanks: tuple[str, ...]

    @property
    def employer(self) -> str:
        return next(iter(self.subject.employers), "")

    @property
    def domain(self) -> str:
        return next(iter(self.subject.domains), "")


def load_subject(store: Store, ref: Ref) -> Subject:
    """The subject, with the employers, domains and profiles that the gate checks a page by."""
    with store.transaction() as connection:
        return _subject(connection, ref)


def load_outbound_details(store: Store, ref: Ref) -> OutboundDetails:
    with store.transaction() as connection:
        subject = _subject(connection, ref)
        case_file = load_fact_inputs(connection, [ref.id], ref.kind)[ref.id]
        links = tuple(row["value"] for row in LISTS[ref.kind, LINKS].rows_of(connection, [ref.id]))
        may_name = ref.kind is RecordKind.COMPANY or _may_send_name(connection, case_file)
    personal = [
        each.value for each in case_file.addresses if not (each.former or case_file.is_shared(each))
    ]
    waiting = (fact for fact in case_file.facts if fact.status == ClaimStatus.SUGGESTED)
    return OutboundDetails(
        subject,
        subject.name if may_name else "",
        tuple(personal[:MOST_ADDRESSES]),
        case_file.record.get("linkedin_url"),
        links,
        tuple(fact.value for fact in waiting if fact.field == "linkedin_url"),
        tuple(field for field in COLUMN_FIELDS[ref.kind] if not case_file.record[field]),
    )


def _subject(connection: Connection, ref: Ref) -> Subject:
    if not (row := connection.execute(_SUBJECTS[ref.kind], {"id": ref.id}).first()):
        raise Refusal("That record no longer exists.")
    name, addresses, employers, domains, profiles = row
    return Subject(
        ref.id,
        name,
        frozenset(addresses),
        ref.kind,
        tuple(dict.fromkeys(filter(None, employers))),
        tuple(domains or filter(None, map(company_domain, addresses))),
        frozenset(map(link_key, filter(None, profiles))),
    )


def _may_send_name(connection: Connection, case_file: FactInputs) -> bool:
    """Whether the name is typed, imported or applied, or the founder wrote to or met them."""
    return bool(
        stamp_of(case_file.record, "name").owner
        or any(each.sent for each in case_file.addresses)
        or attended(connection, [each.value for each in case_file.addresses])
    )

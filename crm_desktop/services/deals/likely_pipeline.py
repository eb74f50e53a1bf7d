"""The pipeline that a new deal with a person or a company most likely belongs in."""

from sqlalchemy import ColumnElement, Connection, or_, select

from crm_desktop.db.tables import companies, contacts
from crm_desktop.db.tables.deals import deal_people, deals, stages
from crm_desktop.domain.pipeline_purposes import Purpose, purpose_of, suggests_investor
from crm_desktop.domain.pipelines import Outcome, Pipeline
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.deals.people import Parties, parties_of
from crm_desktop.services.deals.pipelines import pipelines_in
from crm_desktop.services.records.elements import TAGS
from crm_desktop.services.records.kinds import table_of
from crm_desktop.services.store import Store

_TELLING = {
    RecordKind.CONTACT: contacts.c["title", "employer"],
    RecordKind.COMPANY: companies.c["name", "industry", "domain"],
}


def likely_pipeline(store: Store, ref: Ref | None) -> Pipeline:
    """That of their latest deal; else, for an investor, one for fundraising; else the first."""
    parties = parties_of(store, ref) if ref else Parties()
    refs = [link.ref for link in parties if link]
    with store.transaction() as connection:
        pipelines = pipelines_in(connection)
        if not refs:
            return pipelines[0]
        latest = connection.scalar(
            select(stages.c.pipeline_id)
            .join_from(deals, stages)
            .where(deals.c.archived_at.is_(None), or_(*map(_is_with, refs)))
            .order_by(stages.c.outcome != Outcome.OPEN, deals.c.stage_since.desc())
            .limit(1)
        )
        likely = [each for each in pipelines if each.id == latest]
        if not likely and any(_is_investor(connection, each) for each in refs):
            likely = list(filter(_is_for_fundraising, pipelines))
    return (likely or pipelines)[0]


def _is_with(ref: Ref) -> ColumnElement[bool]:
    if ref.kind is RecordKind.COMPANY:
        return deals.c.company_id == ref.id
    return deals.c.id.in_(select(deal_people.c.deal_id).where(deal_people.c.contact_id == ref.id))


def _is_investor(connection: Connection, ref: Ref) -> bool:
    query = select(*_TELLING[ref.kind]).where(table_of(ref.kind).c.id == ref.id)
    tags = (row["value"] for row in TAGS[ref.kind].rows_of(connection, [ref.id]))
    return suggests_investor([*(connection.execute(query).first() or ()), *tags])


def _is_for_fundraising(pipeline: Pipeline) -> bool:
    stage_names = (stage.name for stage in pipeline.stages)
    return purpose_of(pipeline.name, stage_names) is Purpose.FUNDRAISING

"""What the tests of team agents share."""

from datetime import UTC, datetime, timedelta

from crm_desktop.domain.manifest.validation import parse_manifest
from crm_desktop.domain.ownership import Actor
from crm_desktop.host.background.team_agents import TEAM_AGENT_JOBS
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.crm.deals.edits import NewDeal, create_deals
from crm_desktop.services.crm.pipelines.pipelines import list_pipelines
from crm_desktop.services.features.team_agents.agents import approve, list_agents, save_draft

EVERYTHING = {"mode": "WORKSPACE"}
WON = {"type": "EVENT", "event": "deal.closed", "outcome": "won"}


def stage(store, outcome="open"):
    return next(it.id for it in list_pipelines(store)[0].stages if it.outcome == outcome)


def old_deals(store, *names, days=30, actor=Actor.HUMAN):
    then, first = datetime.now(UTC) - timedelta(days), stage(store)
    deals = [NewDeal(name, first, created_at=then) for name in names]
    with writing(store, "Add deals", actor) as change:
        create_deals(change, deals)
    return [deal.id for deal in deals]


def deploy(store, agent_id=None, **keys):
    manifest = parse_manifest({"name": "Helper", "scope": EVERYTHING} | keys)
    agent_id = save_draft(store, manifest, agent_id)
    approve(store, agent_id, next(it.draft for it in list_agents(store) if it.id == agent_id))
    return agent_id


def work(store):
    for duty in TEAM_AGENT_JOBS:
        duty(store).step()


def written(store):
    with store.transaction() as connection:
        query = "SELECT subject || body FROM activities WHERE origin = 'team_agent' ORDER BY 1"
        return list(connection.exec_driver_sql(query).scalars())

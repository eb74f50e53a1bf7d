"""The builder's tools. It may name only what it was shown, and what it saves is only a draft."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from uuid import UUID

from crm_desktop.domain.gate import Refusal
from crm_desktop.domain.manifest.description import ACTION_WORDS, EVENT_WORDS, card
from crm_desktop.domain.manifest.schema import BLANKS, Manifest
from crm_desktop.domain.manifest.validation import Place, Surroundings, parse
from crm_desktop.domain.text import fold
from crm_desktop.host.run import Access, Run
from crm_desktop.host.tools.registry import Audience, tool
from crm_desktop.protocol import team_agents as api
from crm_desktop.services.features.research.read_scope import readable_among
from crm_desktop.services.features.team_agents import agents, validation

_MOST_PLACES = 150


@dataclass
class Bench:
    """What the builder's tools keep during one turn."""

    agent_id: UUID
    tagged: Sequence[UUID]
    refresh_slack: Callable[[], str]  # returns what went wrong, if anything
    inspected: object = None  # the connections, as they were shown
    shown: set[str] = field(default_factory=set)  # the ids of Slack's places


@tool(Access.BUILD, Audience.BUILDER)
def inspect_context(run: Run, request: api.InspectContext) -> api.Context:
    state: Bench = run.memo[Bench]
    error = state.refresh_slack()
    context = validation.read_surroundings(run.store, state.tagged)
    readable = readable_among(run.store, run.reach, [link.ref for link in context.records.values()])
    accounts = validation.account_names(run.store)
    drafted = agents.drafted_agents(run.store, state.agent_id)
    state.inspected, places = _connections(context), context.places or ()
    return api.Context(
        now=f"{datetime.now().astimezone():%A %Y-%m-%d %H:%M}",
        zone=validation.local_zone(),
        accounts=[f"{name} ({source})" for name, source in accounts],
        sources=sorted(context.sources),
        slack={
            "connected": context.places is not None,
            "trouble": error,
            "places": _show(state, places[:_MOST_PLACES]),
            "not_listed": max(len(places) - _MOST_PLACES, 0),
        },
        tagged_records=[
            {"id": str(ref.id), "kind": ref.kind.noun, "name": name}
            for ref, name in context.records.values()
            if ref in readable
        ],
        pipelines=[
            {"name": each.name, "stages": {stage.name: stage.outcome for stage in each.stages}}
            for each in context.pipelines
            if not (each.private and run.reach.withholds_private)
        ],
        events={str(event): words for event, words in EVENT_WORDS.items()},
        actions=ACTION_WORDS,
        template_blanks=[f"{{{blank}}}" for blank in BLANKS],
        manifest_schema=Manifest.model_json_schema(),
        draft=drafted[0].latest.to_json() if drafted else None,
    )


@tool(Access.BUILD, Audience.BUILDER)
def find_in_slack(run: Run, request: api.FindInSlack) -> api.Places:
    places = validation.read_surroundings(run.store).places or ()
    found = [place for place in places if fold(request.text) in fold(place.label)]
    return api.Places(places=_show(run.memo[Bench], found[:_MOST_PLACES]))


@tool(Access.BUILD, Audience.BUILDER)
def save_draft(run: Run, request: api.SaveDraft) -> api.Saved:
    state: Bench = run.memo[Bench]
    if state.inspected != _connections(validation.read_surroundings(run.store)):
        raise Refusal("A connection has changed. Call inspect_context again.")
    if faults := validation.check(run.store, request.manifest):
        raise Refusal(f"Nothing was saved. {' '.join(faults)}")
    manifest = parse(request.manifest)
    if not state.shown.issuperset(manifest.destinations):
        raise Refusal("Nothing was saved. Name only a destination that you were shown.")
    drafted = agents.drafted_agents(run.store, state.agent_id)
    selected_before = drafted[0].latest.scope.records if drafted else ()
    if not set(manifest.scope.records) <= {*state.tagged, *selected_before}:
        raise Refusal("Nothing was saved. Select only records that the founder tagged with @.")
    context = validation.read_surroundings(run.store, manifest.scope.records)
    refs = {link.ref for link in context.records.values()}
    if readable_among(run.store, run.reach, refs) != refs:
        raise Refusal("Nothing was saved. A selected record is withheld from this model.")
    agents.save_draft(run.store, manifest, state.agent_id)
    # Without this CRM's names, which the model may not be entitled to.
    lines = card(manifest, Surroundings(records=context.records))
    return api.Saved(card=[f"{line.topic}: {line.text}" for line in lines])


def _connections(context: Surroundings) -> object:
    return context.sources, context.places


def _show(state: Bench, places: Iterable[Place]) -> list[dict[str, Any]]:
    shown = [place._asdict() for place in places]
    state.shown.update(place["id"] for place in shown)
    return shown

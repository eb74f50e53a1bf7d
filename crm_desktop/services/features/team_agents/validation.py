"""Validates a manifest against this CRM, for the builder, the form and the command."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar
from uuid import UUID

from sqlalchemy import Connection, exists, select

from crm_desktop import CrmError
from crm_desktop.db.tables.accounts import accounts
from crm_desktop.db.tables.activities import activities
from crm_desktop.db.tables.mail import messages
from crm_desktop.domain.activities import ActivityKind
from crm_desktop.domain.manifest.schema import Conditions, Manifest, Trigger
from crm_desktop.domain.manifest.validation import ManifestContext, manifest_faults, scope_of
from crm_desktop.domain.records import Link
from crm_desktop.services.core.record_types import links_to
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.pipelines.pipelines import pipelines_in
from crm_desktop.services.crm.records.redirects import resolve_all
from crm_desktop.services.features.model_settings import model_setup
from crm_desktop.services.features.team_agents.slack import slack_directory

_MAIL = re.compile("^imap|-mail$")  # among the keys of providers

Placed = TypeVar("Placed", Trigger, Conditions)

_LARGEST_FILE = 200_000


def connected_accounts(connection: Connection) -> list[tuple[str, str]]:
    """Each one's name and source."""
    rows = connection.execute(select(*accounts.c["name", "provider"]).order_by(accounts.c.name))
    return [(name, "mail" if _MAIL.search(provider) else "calendar") for name, provider in rows]


def connected_sources(connection: Connection) -> set[str]:
    return {source for _, source in connected_accounts(connection)}


def surroundings(connection: Connection, records: Collection[UUID] = ()) -> ManifestContext:
    slack = slack_directory(connection)
    held = {
        "mail": exists().select_from(messages),
        "calendar": exists().where(activities.c.kind == ActivityKind.MEETING.value),
    }
    imported = {source for source, some in held.items() if connection.scalar(select(some))}
    return ManifestContext(
        pipelines_in(connection),
        frozenset(imported | connected_sources(connection)),
        slack.places if slack else None,
        resolve_links(connection, records),
        model_setup(connection).is_on,
    )


def read_surroundings(store: Store, records: Collection[UUID] = ()) -> ManifestContext:
    with store.transaction() as connection:
        return surroundings(connection, records)


def resolve_links(connection: Connection, ids: Collection[UUID]) -> dict[UUID, Link]:
    """Links to the records that still exist, following merges."""
    became = resolve_all(connection, ids) if ids else {}
    links = links_to(connection, set(became.values()))
    return {each: links[now] for each, now in became.items() if now in links}


def validate_manifest(store: Store, raw: Any) -> list[str]:
    scope = scope_of(raw)
    return manifest_faults(raw, read_surroundings(store, scope.records if scope else ()))


def read_manifest_file(path: Path) -> Any:
    try:
        with path.open("rb") as file:
            content = file.read(_LARGEST_FILE + 1)
        if len(content) > _LARGEST_FILE:
            raise CrmError(f"{path.name} is over {_LARGEST_FILE // 1000} kB, so it is no manifest.")
        return json.loads(content)
    except OSError as error:
        raise CrmError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise CrmError(f"{path.name} is not JSON: {error}.") from None


def pin_manifest(manifest: Manifest, here: ManifestContext) -> Manifest:
    """Replaces names by ids and adds the time zone, so that a rename or a server alters nothing."""
    triggers = tuple(_with_zone(_with_ids(each, here)) for each in manifest.triggers)
    conditions = manifest.conditions and _with_ids(manifest.conditions, here)
    return manifest.model_copy(update={"triggers": triggers, "conditions": conditions})


def local_zone() -> str:
    from tzlocal import get_localzone_name

    try:
        return get_localzone_name() or "UTC"
    except (LookupError, ValueError):
        return "UTC"


def _with_zone(trigger: Trigger) -> Trigger:
    lacks_one = trigger.type == "SCHEDULE" and not trigger.zone
    return trigger.model_copy(update={"zone": local_zone()}) if lacks_one else trigger


def _with_ids(part: Placed, here: ManifestContext) -> Placed:
    ids = {}
    if part.pipeline and len(pipelines := here.pipelines_named(part.pipeline)) == 1:
        ids["pipeline"] = str(pipelines[0].id)
    if part.stage and len(stages := here.stages_named(part.pipeline, part.stage)) == 1:
        ids["stage"] = str(stages[0].id)
    return part.model_copy(update=ids)


def account_names(store: Store) -> list[tuple[str, str]]:
    with store.transaction() as connection:
        return connected_accounts(connection)

"""What a model is sent, and what is kept from it."""

from typing import Literal, NamedTuple

from sqlalchemy import Connection

from crm_desktop.domain.records import Ref
from crm_desktop.services.agent.pause import is_paused
from crm_desktop.services.models.setup import Setup, model_setup
from crm_desktop.services.people.privacy import private_records
from crm_desktop.services.store import Store

NO_MODEL = "No model is turned on. Choose one in Settings, under Model."

_WHAT = "the text of your mail, notes and meetings, and the records that the agent looks up"


class Obstacle(NamedTuple):
    text: str
    remedy: Literal["model", "resume"]


def is_withheld(connection: Connection, setup: Setup, ref: Ref) -> bool:
    return not setup.is_local and bool(private_records(connection, ref.kind, [ref.id]))


def withheld_from(setup: Setup) -> str:
    return (
        f"This record is private, so it is never sent to {setup.source}. "
        "A model on this computer could work on it."
    )


def disclosure(setup: Setup) -> str:
    """For the founder to read before turning it on."""
    if setup.is_local:
        return f"It runs on this computer, at no cost. It reads {_WHAT}, private ones included."
    where = setup.host or "the server"
    if setup.is_loopback:
        where += ", which may pass it on,"
    when = "when you ask, and when it researches by itself" if setup.researches else "when you ask"
    plain = setup.url.startswith("http:") and not setup.is_loopback
    return (
        f"{where} is sent {_WHAT}, {when}. Private records and their mail are never sent."
        f"{' This address is not encrypted.' if plain else ''}"
    )


def obstacle(store: Store, about: Ref | None) -> Obstacle | None:
    """Why there can be no conversation about this just now."""
    with store.transaction() as connection:
        setup = model_setup(connection)
        if not setup.is_on:
            return Obstacle(NO_MODEL, "model")
        if about and is_withheld(connection, setup, about):
            return Obstacle(withheld_from(setup), "model")
        return Obstacle("The agent is paused.", "resume") if is_paused(connection) else None

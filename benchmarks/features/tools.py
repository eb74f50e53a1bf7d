"""Every tool that reads: as the host runs it for an agent, and through the MCP SDK's client."""

import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters

from benchmarks.features.feature import Feature
from crm_desktop.domain.records import RecordKind
from crm_desktop.host.run import Run
from crm_desktop.host.tools import call_tool, tools_for
from crm_desktop.services.core.store import Location, Store
from crm_desktop.services.features.mcp_permissions import set_permissions
from crm_desktop.services.opening import open_store
from tests.support.generators.large_crm import samples

Arguments = dict[str, Any]


def agent_tools(data_dir: Path) -> Iterator[Feature]:
    with open_store(Location(data_dir)) as store:
        yield from _calls(store, "tool", lambda *call: call_tool(Run(store), *call))


def over_mcp(data_dir: Path) -> Iterator[Feature]:
    """With mail allowed. Unlike a local agent's, these calls must leave out what is private."""
    arguments = ["-m", "crm_desktop", "--data-dir", str(data_dir), "mcp"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    with (
        open_store(Location(data_dir)) as store,
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server)) as client,
    ):

        def call(name: str, arguments: Arguments) -> None:
            if (result := portal.call(client.call_tool, name, arguments)).is_error:
                raise SystemExit(f"{name} failed: {result.content}")

        set_permissions(store, mail=True)
        yield from _calls(store, "MCP", call)


def _calls(store: Store, way: str, call: Callable[[str, Arguments], object]) -> Iterator[Feature]:
    """A tool that has no cases fails the run, so that a new one cannot go untimed."""
    cases = _cases(store)
    for tool in tools_for(Run(store)):
        for remark, arguments in cases[tool.name].items():
            yield Feature(f"{way} {tool.name}{remark}", partial(call, tool.name), arguments)


def _cases(store: Store) -> dict[str, dict[str, list[Arguments]]]:
    def about(*kinds: RecordKind) -> dict[str, list[Arguments]]:
        usual = [ref for kind in kinds for ref in samples.usual(store, kind)[:5]]
        busiest = samples.hardest(store, kinds[0])
        return {
            "": [{"record": str(ref.id)} for ref in usual],
            f", busiest {kinds[0].noun}": [{"record": str(busiest.id)}],
        }

    contact, company, deal = RecordKind
    everything: dict[str, list[Arguments]] = {", of all": [{}]}
    return {
        "search_crm": {"": [{"text": text} for text in ("a", "ma", "smith", "田中", "enigneer")]},
        "read_record": about(company, contact, deal),
        "read_crm_history": about(contact),
        "read_company_history": about(company),
        "read_deal_history": about(deal),
        "list_deals": about(company) | everything,
        "list_outstanding_work": about(company, contact) | everything,
        "list_fields": {"": [{"kind": "contact"}]},
    }

"""The loop of a language model, and the tools that it has inside the sandbox."""

from typing import Any

from crm_desktop.agent.rpc_client import Host


def run_loop(host: Host, params: dict[str, Any]) -> Any:
    from crm_desktop.agent.model import loop  # Its library takes a second to import.

    return loop.run(host, params)

from argparse import Namespace

from crm_desktop.cli.opening import open_store
from crm_desktop.host.mcp_server import serve


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        serve(store)

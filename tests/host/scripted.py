"""Real children that run a few lines of Python in place of the agent."""

import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

from crm_desktop.host.child import Child
from crm_desktop.protocol.rpc import METHOD_NOT_FOUND, RpcError

PATIENCE = 20

# Runs the code that it is sent, and answers with the variable `result`.
OBEDIENT = """
    from crm_desktop.agent.rpc_client import serve

    def run(host, params):
        scope = {"host": host, "result": None, **params}
        exec(params["code"], scope)
        return scope["result"]

    serve({"run": run})
"""


def no_tools(method, params):
    raise RpcError(METHOD_NOT_FOUND, "No such tool.")


@contextmanager
def scripted(folder: Path, source=OBEDIENT, *, workspace=None, limits=None):
    program = folder / "program.py"
    program.write_text(textwrap.dedent(source))
    child = Child.start(workspace or folder / "data" / "workspace", program=program, limits=limits)
    try:
        yield child
    finally:
        child.stop()


def run(child, code, *, tools=no_tools, timeout=PATIENCE, **variables):
    return child.call("run", {"code": textwrap.dedent(code), **variables}, tools, timeout)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)

"""The link to a real child, when the child behaves and when it does not."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest
from pydantic import BaseModel

from crm_desktop.host.child import Child, ChildFailure
from crm_desktop.protocol.rpc import INVALID_PARAMS, MAX_LINE_TO_CHILD, REFUSED, RpcError
from tests.host.scripted import PATIENCE, no_tools, run, scripted

CATCH_REFUSAL = """
    from crm_desktop.protocol.rpc import RpcError
    try:
        host.call("tool", {"text": "x" * size})
    except RpcError as error:
        result = [error.code, error.message]
"""


@pytest.fixture(scope="module")
def child(tmp_path_factory):
    """Shared by the tests that a child must survive."""
    with scripted(tmp_path_factory.mktemp("child")) as child:
        yield child


def test_tools_are_served_in_the_midst_of_a_call(child):
    class Receipt(BaseModel):
        tool: str
        on: date

    def tools(method, params):
        return Receipt(tool=method, on=date(2026, 1, params["day"]))

    result = run(child, "result = [host.call('look', {'day': day}) for day in (1, 2)]", tools=tools)
    assert result == [{"tool": "look", "on": "2026-01-01"}, {"tool": "look", "on": "2026-01-02"}]


def test_a_refusal_reaches_the_child(child):
    def refuse(method, params):
        raise RpcError(REFUSED, "Not in the quote.")

    assert run(child, CATCH_REFUSAL, tools=refuse, size=1) == [REFUSED, "Not in the quote."]


def test_messages_may_be_larger_than_a_pipe(child):
    assert run(child, "result = text[:400_000]", text="é" * 4_000_000) == "é" * 400_000


def test_what_is_too_large_to_send_is_refused_by_its_sender(child):
    too_much = "x" * MAX_LINE_TO_CHILD
    assert run(child, CATCH_REFUSAL, size=1 << 20)[0] == INVALID_PARAMS
    assert run(child, CATCH_REFUSAL, size=1, tools=lambda *_: too_much)[0] == REFUSED
    with pytest.raises(ChildFailure, match="too large"):
        run(child, "pass", text=too_much)
    assert child.alive


def test_stray_output_neither_corrupts_nor_blocks_the_link(child):
    code = "import os; print('x' * 5_000_000, flush=True); os.write(1, b'{'); result = 1"
    assert run(child, code) == 1


def test_an_exception_is_told_by_its_type_alone(child):
    with pytest.raises(ChildFailure) as caught:
        run(child, "raise KeyError('Dear Ada')")
    assert str(caught.value) == "The agent ran into an error (KeyError)."
    assert run(child, "result = 1") == 1


def test_an_unknown_method_is_a_failure(child):
    with pytest.raises(ChildFailure, match="does not know"):
        child.call("dance", {}, no_tools, PATIENCE)


def answers(expression):
    return f"import os, sys; input(); os.write(1, {expression}); sys.stdin.read()"


TOOL_CALL = b'{"jsonrpc": "2.0", "id": 1, "method": "tool"}\n'

MISBEHAVIOUR = {
    "not JSON": (answers(r"b'Dear Ada\n'"), "malformed"),
    "not JSON-RPC": (answers(r"""b'{"Dear Ada": 1}\n'"""), "malformed"),
    "endless line": (answers("b'Dear Ada' * 200_000"), "too large"),
    "deep nesting": (answers("b'[' * 100"), "nested too deeply"),
    "wrong id": (answers(r"""b'{"jsonrpc": "2.0", "id": 7, "result": 1}\n'"""), "not asked"),
    "exception": ("raise ValueError('Dear Ada')", r"crashed \(ValueError\)"),
    "exit": ("raise SystemExit(3)", r"crashed \(exit status 3\)"),
    "half a line": ("print('{\"Dear Ada', end='')", "crashed"),
    "segfault": ("import ctypes; ctypes.string_at(0)", "crashed .Segmentation fault"),
    "closed link": ("import os, time; os.close(1); time.sleep(60)", "closed its link"),
}


@pytest.mark.parametrize(("source", "cause"), MISBEHAVIOUR.values(), ids=MISBEHAVIOUR)
def test_a_misbehaving_child_is_killed_with_a_plain_cause(tmp_path, source, cause):
    with scripted(tmp_path, source) as child:
        with pytest.raises(ChildFailure, match=cause) as caught:
            child.call("work", {}, no_tools, PATIENCE)
        assert "Ada" not in str(caught.value)
        assert not child.alive
        with pytest.raises(ProcessLookupError):
            os.kill(child.pid, 0)


def test_the_text_of_a_childs_own_error_reply_is_not_passed_on(tmp_path):
    reply = b'{"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": "Dear Ada"}}\n'
    with scripted(tmp_path, answers(reply)) as child, pytest.raises(ChildFailure) as caught:
        child.call("work", {}, no_tools, PATIENCE)
    assert str(caught.value) == "The agent ran into an error."


STALLS = {
    "sleeps": ("import time; time.sleep(60)", 1),
    "spins": ("while True: pass", 1),
    "never reads": ("import time; time.sleep(60)", 1_000_000),
    "drips": ("import os, time\nwhile True: os.write(1, b' '); time.sleep(0.01)", 1),
    "floods calls": (f"import os\nwhile input(): os.write(1, {TOOL_CALL})", 1),
    "floods and never reads": (f"import os\nwhile True: os.write(1, {TOOL_CALL})", 1),
    "floods stderr": ("import os\nwhile True: os.write(2, bytes(4096))", 1),
}


@pytest.mark.parametrize(("source", "request_size"), STALLS.values(), ids=STALLS)
def test_a_child_that_stalls_runs_out_of_time(tmp_path, source, request_size):
    with scripted(tmp_path, source) as child:
        with pytest.raises(ChildFailure, match="too long"):
            child.call("work", {"text": "x" * request_size}, no_tools, timeout=0.2)
        assert not child.alive


def test_a_broken_tool_kills_the_child_and_keeps_its_own_exception(tmp_path):
    with scripted(tmp_path, answers(TOOL_CALL)) as child:
        with pytest.raises(ZeroDivisionError):
            child.call("work", {}, lambda *_: 1 / 0, PATIENCE)
        assert not child.alive


def test_another_thread_can_abort_a_call(tmp_path):
    called = threading.Event()
    with scripted(tmp_path, answers(TOOL_CALL)) as child, ThreadPoolExecutor() as pool:
        call = pool.submit(child.call, "work", {}, lambda *_: called.set(), PATIENCE)
        assert called.wait(PATIENCE)
        child.stop()
        with pytest.raises(ChildFailure, match="The agent was stopped"):
            call.result()


def test_no_tool_is_served_after_a_stop(tmp_path):
    served = []
    with scripted(tmp_path, answers(f"{TOOL_CALL} * 5")) as child:
        for _ in range(2):
            with pytest.raises(ChildFailure, match="The agent was stopped"):
                child.call("work", {}, lambda *_: served.append(child.stop()), PATIENCE)
    assert len(served) == 1


def test_a_child_outlives_the_thread_that_started_it(tmp_path):
    context = scripted(tmp_path)
    with ThreadPoolExecutor() as pool:
        child = pool.submit(context.__enter__).result()
    try:
        assert run(child, "result = 1") == 1
    finally:
        child.stop()


def test_a_workspace_that_cannot_be_made_is_a_plain_failure():
    with pytest.raises(ChildFailure, match="could not be started"):
        Child.start(Path(__file__, "workspace"))

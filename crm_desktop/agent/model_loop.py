"""Runs pydantic-ai's agent loop, relaying each model call and tool call to the host."""

import asyncio
import selectors
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

from pydantic_ai import Agent, ModelRetry, Tool, UnexpectedModelBehavior, UsageLimits
from pydantic_ai import messages as ai
from pydantic_ai.models.function import AgentInfo, FunctionModel

from crm_desktop.agent import file_tools
from crm_desktop.agent.rpc_client import HostClient
from crm_desktop.protocol import model as api
from crm_desktop.protocol.model import FILE_TOOLS
from crm_desktop.protocol.rpc import INVALID_PARAMS, RpcError


class _SleepingSelector(selectors.SelectSelector):
    """A selector that only sleeps, since Windows fails on a `select` with no sockets."""

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        time.sleep(1 if timeout is None else max(timeout, 0))
        return []


class SocketlessLoop(asyncio.SelectorEventLoop):
    """An event loop without the wake-up socket pair: the sandbox has no sockets or threads."""

    def __init__(self) -> None:
        super().__init__(_SleepingSelector())

    def _make_self_pipe(self) -> None:
        pass

    def _close_self_pipe(self) -> None:
        pass

    def _write_to_self(self) -> None:
        pass


def run(host: HostClient, params: dict[str, Any]) -> api.LoopResult:
    loop = api.LoopParams.model_validate(params)
    agent = Agent(
        FunctionModel(partial(_ask_model, host), model_name="relayed"),
        tools=[_tool(host, spec) for spec in loop.tools],
        retries=loop.most_mistakes,
    )
    unlimited = UsageLimits(request_limit=None)  # The host does the counting.
    try:
        with asyncio.Runner(loop_factory=SocketlessLoop) as runner:
            runner.run(agent.run(loop.prompt, usage_limits=unlimited))
    except UnexpectedModelBehavior:
        return api.LoopResult(ending="confused")
    return api.LoopResult(ending="answered")


async def _ask_model(
    host: HostClient, messages: list[ai.ModelMessage], _: AgentInfo
) -> ai.ModelResponse:
    transcript = api.ModelTranscript(messages=list(_to_protocol_messages(messages)))
    said = api.ModelMessage.model_validate(host.call(api.ASK_MODEL, transcript.model_dump()))
    calls = [ai.ToolCallPart(call.name, call.arguments, call.id) for call in said.calls]
    return ai.ModelResponse([ai.TextPart(said.text), *calls] if said.text else calls)


def _tool(host: HostClient, spec: api.ToolSpec) -> Tool[Any]:
    async def use(**arguments: Any) -> Any:
        if spec.name in FILE_TOOLS:
            return _use_files(host, spec.name, arguments)
        try:
            return host.call(api.USE_TOOL, {"name": spec.name, "arguments": arguments})
        except RpcError as refusal:
            if refusal.code == INVALID_PARAMS:
                raise ModelRetry(refusal.message) from None
            return f"Refused: {refusal.message}"

    return Tool.from_schema(use, spec.name, spec.description, spec.parameters, sequential=True)


def _use_files(host: HostClient, name: str, arguments: dict[str, Any]) -> str:
    try:
        result, refused = file_tools.use(name, arguments), False
    except file_tools.FileToolError as refusal:
        result, refused = str(refusal), True
    used = api.FilesUsed(name=name, arguments=arguments, result=result, refused=refused)
    host.call(api.USED_FILES, used.model_dump())
    return f"Refused: {result}" if refused else result


def _to_protocol_messages(messages: list[ai.ModelMessage]) -> Iterator[api.ModelMessage]:
    calls: dict[str, api.ToolCall] = {}
    for message in messages:
        if isinstance(message, ai.ModelResponse):
            made = [
                api.ToolCall(id=c.tool_call_id, name=c.tool_name, arguments=c.args_as_json_str())
                for c in message.tool_calls
            ]
            calls |= {call.id: call for call in made}
            if made or message.text:
                yield api.ModelMessage(role="assistant", text=message.text or "", calls=made)
            continue
        for part in message.parts:
            call = calls.get(getattr(part, "tool_call_id", ""))
            yield api.ModelMessage(
                role="tool" if call else "user", text=_text_of(part), answers=call
            )


def _text_of(part: ai.ModelRequestPart) -> str:
    if isinstance(part, ai.ToolReturnPart):
        return part.model_response_str()
    if isinstance(part, ai.RetryPromptPart):
        return part.model_response()
    return str(getattr(part, "content", ""))

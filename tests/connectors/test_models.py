"""What each provider wants handed back in the course of calling tools."""

import json

import pytest

from crm_desktop.connectors.models.base import ContextOverflow
from crm_desktop.domain.service_errors import NeedsUserAction, Unreachable
from crm_desktop.host.model.client import ModelClient
from crm_desktop.protocol.model import ModelMessage, ToolSpec
from crm_desktop.services.features.model_settings import USUAL_ADDRESS, ModelProvider
from tests.support.servers.loopback import Reply
from tests.support.servers.model import Call, call, failure, scripted_model

TOOLS = [ToolSpec(name="read", description="Reads.", parameters={"type": "object"})]


class Talk:
    def __init__(self, store, setup):
        self.relay = ModelClient(store, setup, "A test", None, lambda: False)
        self.messages = [ModelMessage(role="user", text="Hello")]

    def go_on(self):
        reply = self.relay.ask("Hi", [], self.messages, TOOLS, len)
        self.messages.append(said := reply.said())
        self.messages += [
            ModelMessage(role="tool", text="Read.", answers=made) for made in said.calls
        ]
        return reply


def events(*each):
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in each)
    return Reply(stream.encode(), headers={"Content-Type": "text/event-stream"})


def chunks(*deltas):
    choices = [*({"delta": delta} for delta in deltas), {"finish_reason": "stop"}]
    return events(*({"choices": [choice]} for choice in choices))


def test_claudes_thinking_goes_back_until_something_before_it_changes(store):
    def thinking():
        turns = model.requests[-1].json["messages"][1::2]
        return [turn["content"][0]["type"] == "thinking" for turn in turns]

    with scripted_model(["Looking.", call("read")], *[call("read", page=2)] * 3) as model:
        talk = Talk(store, model.turn_on(store, ModelProvider.ANTHROPIC))
        for _ in range(3):
            talk.go_on()
        assert thinking() == [True, True]
        talk.messages[2] = talk.messages[2].model_copy(update={"text": "Shortened."})
        talk.go_on()
        assert talk.go_on().text == "Done."
        assert thinking() == [True, False, False, True]


def test_an_empty_answer_is_left_out_of_what_claude_is_sent(store):
    with scripted_model("") as model:
        talk = Talk(store, model.turn_on(store, ModelProvider.ANTHROPIC))
        talk.go_on()
        talk.messages.append(ModelMessage(role="user", text="Well?"))
        assert talk.go_on().text == "Done."


def test_openai_itself_is_asked_for_responses_and_to_store_none(store, monkeypatch):
    def ending(status, **details):
        return events({"type": f"response.{status}", "response": {"status": status, **details}})

    with scripted_model(
        ["Looking.", call("read", page=1), Call("read", "{broken")],
        "Found.",
        ending("incomplete", incomplete_details={"reason": "max_output_tokens"}),
        ending("failed", error={"code": "server_error", "message": ""}),
        events({"type": "error", "code": "insufficient_quota", "message": ""}),
    ) as model:
        monkeypatch.setitem(USUAL_ADDRESS, ModelProvider.COMPATIBLE, f"{model.url}/v1")
        talk = Talk(store, model.turn_on(store))
        talk.go_on()
        reply, sent = talk.go_on(), model.requests[-1].json
        assert (reply.text, reply.tokens_in, reply.tokens_out) == ("Found.", 1000, 100)
        assert (sent["store"], sent["input"][1]["encrypted_content"]) == (False, "sealed")
        assert [i["arguments"] for i in sent["input"] if "name" in i] == ['{"page": 1}', "{}"]
        assert talk.go_on().is_cut_off
        with pytest.raises(Unreachable, match="middle"):
            talk.go_on()
        with pytest.raises(NeedsUserAction, match="credit"):
            talk.go_on()


def test_unnumbered_calls_and_their_reasoning_go_back_unless_there_is_no_room(store):
    signed = {"extra_content": {"google": {"thought_signature": "EjQK"}}}
    sealed = {"type": "reasoning.encrypted", "data": "EjQK"}
    pieces = [
        {"id": "a", "function": {"name": "read", "arguments": '{"page"'}},
        {"function": {"arguments": ": 1}"}},
        signed,
        {"id": "b", "function": {"name": "read", "arguments": "{}"}},
    ]
    thoughts = (
        {"reasoning_content": "Hm"},
        {"reasoning_content": ".", "reasoning_details": [sealed]},
    )
    calling = chunks(*thoughts, *({"tool_calls": [piece]} for piece in pieces))
    with scripted_model(calling, *[failure(400, "exceed_context_size_error")] * 4) as model:
        talk = Talk(store, model.turn_on(store))
        assert [made.arguments for made in talk.go_on().said().calls] == ['{"page": 1}', "{}"]
        with pytest.raises(ContextOverflow):
            talk.go_on()
    whole, shorter = (request.json["messages"][2] for request in model.requests[1:3])
    assert (whole["reasoning_content"], whole["reasoning_details"]) == ("Hm.", [sealed])
    assert [each.get("extra_content") for each in whole["tool_calls"]] == [*signed.values(), None]
    assert "reasoning_content" not in shorter

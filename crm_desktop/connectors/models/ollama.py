"""Ollama's own API. Its compatible one cannot raise the context from 4k, and cuts off silently."""

import json

from crm_desktop.connectors.models.base import (
    Json,
    ModelApi,
    ModelPrompt,
    ModelReply,
    arguments_of,
    as_function,
    chat_messages,
)
from crm_desktop.protocol.model import ModelMessage


class OllamaApi(ModelApi):
    path = "/api/chat"

    def body(self, prompt: ModelPrompt) -> Json:
        return {
            "model": self.model,
            "messages": chat_messages(prompt, _message),
            "tools": list(map(as_function, prompt.tools)),
            "stream": True,
            "options": {"num_ctx": prompt.context_tokens, "num_predict": prompt.most_tokens},
        }

    def read(self, event: Json, reply: ModelReply) -> None:
        message = event.get("message") or {}
        reply.text += message.get("content") or ""
        for made in message.get("tool_calls") or ():
            name, arguments = made["function"]["name"], made["function"]["arguments"]
            reply.call(len(reply.calls)).update(name=str(name), arguments=json.dumps(arguments))
        if event.get("done"):
            reply.has_ended, reply.is_cut_off = True, event.get("done_reason") == "length"
            reply.tokens_in = int(event.get("prompt_eval_count", 0))
            reply.tokens_out = int(event.get("eval_count", 0))


def _message(said: ModelMessage) -> Json:
    message: Json = {"role": said.role, "content": said.text}
    if said.answers:
        message["tool_name"] = said.answers.name
    if said.calls:
        message["tool_calls"] = [
            {"function": {"name": call.name, "arguments": arguments_of(call)}}
            for call in said.calls
        ]
    return message

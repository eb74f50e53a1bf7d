"""Slack's Web API, with a bot token."""

import json
import time
from collections.abc import Iterator
from typing import Any

import httpx

from crm_desktop.connectors.http import HttpService, MalformedResponse, RequestLogger, bearer
from crm_desktop.domain.manifest.validation import SlackDestination
from crm_desktop.domain.service_errors import (
    NeedsUserAction,
    RateLimited,
    ServiceError,
    Unreachable,
)

API = "https://slack.com/api"
APP_MANIFEST = json.dumps(
    {
        "display_information": {"name": "CRM Desktop"},
        "features": {
            "bot_user": {"display_name": "CRM Desktop"},
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": True},
        },
        "oauth_config": {
            "scopes": {
                "bot": ["channels:read", "groups:read", "users:read", "im:write", "chat:write"]
            }
        },
    },
    indent=2,
)

_PAGE_SIZE, _MOST_PAGES = 200, 100
_MOST_TRIES, _WORTH_WAITING_SECONDS = 3, 10
_RECONNECT = "Slack no longer accepts the token. Connect it again in Settings, under Slack."
_NEEDS_USER_ACTION = {
    "not_authed": _RECONNECT,
    "invalid_auth": "Slack refused the token. Paste a valid one in Settings, under Slack.",
    "token_revoked": _RECONNECT,
    "token_expired": _RECONNECT,
    "account_inactive": _RECONNECT,
    "missing_scope": "The Slack app lacks a permission. Reinstall it from the app manifest.",
}
_REFUSALS = {
    "not_in_channel": "The Slack app is not in that channel. Invite it with /invite.",
    "channel_not_found": "That Slack channel is gone, or the app may not see it.",
    "is_archived": "That Slack channel has been archived.",
    "user_not_found": "That person is no longer in Slack.",
    "user_disabled": "That person is no longer in Slack.",
    "messages_tab_disabled": "Turn on the Slack app's Messages tab, under App Home.",
    "restricted_action": "Your Slack workspace does not let the app post there.",
    "msg_too_long": "The message is too long for Slack.",
}
# Slack says of these that part of the operation may have succeeded.
_IN_DOUBT = "internal_error", "fatal_error", "service_unavailable", "request_timeout"
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


class DeliveryUnknown(ServiceError):
    """The message may or may not have been posted. Slack has no safe way to retry it."""


class SlackClient(HttpService):
    def __init__(self, token: str, log_request: RequestLogger) -> None:
        super().__init__("Slack", log_request, seconds=15, headers=bearer(token))

    def workspace(self) -> str:
        return str(self._call("auth.test").get("team", "Slack"))

    def places(self) -> list[SlackDestination]:
        kinds = {"types": "public_channel,private_channel", "exclude_archived": "true"}
        channels = [
            SlackDestination(it["id"], f"#{it['name']}", bool(it.get("is_member")))
            for it in self._paged("conversations.list", "channels", **kinds)
        ]
        people = [
            SlackDestination(it["id"], f"@{it.get('real_name') or it['name']}")
            for it in self._paged("users.list", "members")
            if not (it.get("deleted") or it.get("is_bot") or it["id"] == "USLACKBOT")
        ]
        return sorted(channels + people, key=lambda place: place.label.casefold())

    def post(self, place_id: str, text: str) -> None:
        """A `TemporaryError` means that nothing was posted."""
        if place_id.startswith(("U", "W")):
            place_id = self._call("conversations.open", users=place_id)["channel"]["id"]
        inert = dict.fromkeys(("mrkdwn", "unfurl_links", "unfurl_media"), "false")
        try:
            self._call("chat.postMessage", channel=place_id, text=text.translate(_ESCAPES), **inert)
        except (Unreachable, MalformedResponse) as error:
            if isinstance(error.__cause__, httpx.ConnectError | httpx.ConnectTimeout):
                raise
            raise DeliveryUnknown(f"{error} Look in Slack before you send it again.") from error

    def _paged(self, method: str, key: str, **fields: str) -> Iterator[dict[str, Any]]:
        cursor = ""
        for _ in range(_MOST_PAGES):
            page = self._call_with_retries(method, limit=str(_PAGE_SIZE), cursor=cursor, **fields)
            yield from page.get(key, ())
            if not (cursor := page.get("response_metadata", {}).get("next_cursor")):
                return
        raise ServiceError(
            f"Slack lists more than {_PAGE_SIZE * _MOST_PAGES:,} {key}, which is too many."
        )

    def _call_with_retries(self, method: str, **fields: str) -> dict[str, Any]:
        for _ in range(_MOST_TRIES - 1):
            try:
                return self._call(method, **fields)
            except RateLimited as limited:
                if limited.retry_after > _WORTH_WAITING_SECONDS:
                    raise
                time.sleep(limited.retry_after)
        return self._call(method, **fields)

    def _call(self, method: str, **fields: str) -> dict[str, Any]:
        answer = self.json(self.require_success(self.send("POST", f"{API}/{method}", data=fields)))
        if not isinstance(answer, dict):
            raise MalformedResponse.by(self.name)
        if not answer.get("ok"):
            raise _service_error(str(answer.get("error"))[:60])
        return answer


def _service_error(error: str) -> ServiceError:
    if error in _NEEDS_USER_ACTION:
        return NeedsUserAction(_NEEDS_USER_ACTION[error])
    if error in ("ratelimited", "rate_limited"):
        return RateLimited("Slack asks for fewer requests.")
    if error in _IN_DOUBT:
        return Unreachable(f"Slack is having trouble ({error}).")
    return ServiceError(_REFUSALS.get(error, f"Slack refused the request ({error})."))

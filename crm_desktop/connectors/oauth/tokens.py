"""Exchanges a code or a refresh token for an access token."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from crm_desktop.connectors.http import HttpService, MalformedResponse
from crm_desktop.domain.service_errors import NeedsUserAction, ServiceError, Unreachable
from crm_desktop.domain.text import one_line

_MARGIN_SECONDS = 120
_EXPIRED_ERRORS = ("invalid_grant", "interaction_required", "consent_required")
_TEMPORARY_ERRORS = ("temporarily_unavailable", "server_error")


class OAuthAuthority(NamedTuple):
    """An OAuth authorisation server: Google's or Microsoft's."""

    name: str
    consent_url: str
    token_url: str
    redirect_host: str  # the name for this computer that it accepts
    consent_options: tuple[tuple[str, str], ...] = ()
    scopes_each_token: bool = False  # whether every token request must name the scope


@dataclass(frozen=True)
class OAuthClient:
    """The founder's own registration with an authority."""

    authority: OAuthAuthority
    id: str
    scope: str


@dataclass(frozen=True)
class OAuthGrant:
    """The lasting credentials, stored as one keyring entry. Neither part contains a space."""

    refresh_token: str = field(repr=False)
    client_secret: str = field(default="", repr=False)

    def dump(self) -> str:
        return f"{self.refresh_token} {self.client_secret}".strip()

    @classmethod
    def load(cls, secret: str) -> Self:
        refresh_token, _, client_secret = secret.strip().partition(" ")
        return cls(refresh_token, client_secret)


def exchange_code(
    service: HttpService, client: OAuthClient, form: dict[str, str], client_secret: str
) -> OAuthGrant:
    tokens = _exchange(service, client, form, client_secret)
    if not tokens.get("refresh_token"):
        raise ServiceError(f"{service.name} gave no lasting access. Sign in again, and accept.")
    return OAuthGrant(tokens["refresh_token"], client_secret)


class AccessTokenCache:
    """Caches the access token in memory. `keep` is called with the grant whenever it rotates."""

    def __init__(
        self,
        service: HttpService,
        client: OAuthClient,
        grant: OAuthGrant,
        keep: Callable[[str], None],
    ) -> None:
        self._service, self._client, self._grant, self._keep = service, client, grant, keep
        self._token, self._expires_at = "", 0.0
        self._lock = threading.Lock()

    def current(self, refused: str | None = None) -> str:
        with self._lock:
            if self._token == refused or time.time() > self._expires_at:
                self._refresh()
            return self._token

    def _refresh(self) -> None:
        form = {"grant_type": "refresh_token", "refresh_token": self._grant.refresh_token}
        tokens = _exchange(self._service, self._client, form, self._grant.client_secret)
        if (rotated := tokens.get("refresh_token")) and rotated != self._grant.refresh_token:
            self._grant = replace(self._grant, refresh_token=rotated)
            self._keep(self._grant.dump())
        self._token = tokens["access_token"]
        self._expires_at = time.time() + float(tokens.get("expires_in", 3600)) - _MARGIN_SECONDS


def _exchange(
    service: HttpService, client: OAuthClient, form: dict[str, str], client_secret: str
) -> dict[str, Any]:
    names = {"client_id": client.id} | ({"client_secret": client_secret} if client_secret else {})
    if client.authority.scopes_each_token:
        names["scope"] = client.scope
    response = service.send("POST", client.authority.token_url, data=form | names)
    if response.status_code not in (400, 401):
        service.require_success(response)
    answer = service.json(response)
    if not isinstance(answer, dict):
        raise MalformedResponse.by(service.name)
    if answer.get("error") in _TEMPORARY_ERRORS:
        raise Unreachable(f"{service.name} cannot sign anyone in just now. It will be tried again.")
    if "access_token" not in answer:
        raise NeedsUserAction(_error_message(service.name, answer))
    return answer


def _error_message(name: str, answer: dict[str, Any]) -> str:
    if answer.get("error") in _EXPIRED_ERRORS:
        return f"Your {name} sign-in has expired or was revoked. Sign in again."
    cause = one_line(str(answer.get("error_description") or answer.get("error")))[:200]
    return f"{name} refused the client ({cause}). Check its ID and set-up, and sign in again."

"""An IMAP server's host, port, user and TLS mode, parsed from what the founder types."""

from dataclasses import dataclass
from typing import Literal, Self
from urllib.parse import unquote, urlsplit

from crm_desktop import CrmError
from crm_desktop.domain.hosts import is_loopback

_TLS_PORT, _PLAIN_PORT = 993, 143
_EXAMPLE = "imaps://you@example.com@imap.example.com"

Security = Literal["tls", "starttls", "none"]


@dataclass(frozen=True)
class ImapServer:
    host: str
    port: int
    user: str
    security: Security

    def __post_init__(self) -> None:
        if self.security not in ("tls", "starttls") and not is_loopback(self.host):
            raise CrmError(
                "Plain imap:// would send your password unprotected, so it is only for a server "
                "on this computer. Use imaps://."
            )
        if not self.user.isprintable():
            raise CrmError("The user name has a line break or a control character in it.")

    @property
    def place(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        if self.security == "none":
            return f"imap://{host}:{self.port}"
        return host if self.port == _TLS_PORT else f"{host}:{self.port}"

    @classmethod
    def at(cls, place: str, user: str) -> Self:
        """`place` is a host, a host and port, or a URL. TLS on port 143 begins with STARTTLS."""
        try:
            parts = urlsplit(place if "://" in place else f"imaps://{place}")
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            host = ""
        if not host or " " in host or parts.scheme not in ("imap", "imaps") or port == 0:
            raise CrmError("The server must be a name such as imap.example.com, or that and :993.")
        if parts.scheme == "imap":
            return cls(host, port or _PLAIN_PORT, user, "none")
        return cls(host, port or _TLS_PORT, user, "starttls" if port == _PLAIN_PORT else "tls")


def split_url(url: str) -> tuple[str, str]:
    """The place and the user of an IMAP URL, in which the user's "@" may be "%40"."""
    parts = urlsplit(url)
    user, _, host = parts.netloc.rpartition("@")
    if not user:
        raise CrmError(f"The URL needs a user name, as in {_EXAMPLE}.")
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise CrmError(f"The URL must end with the server, as in {_EXAMPLE}.")
    return f"{parts.scheme}://{host}", unquote(user)

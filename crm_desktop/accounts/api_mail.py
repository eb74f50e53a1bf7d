"""A mailbox behind a web API, as pages of mail. Each kind lists ids, and fetches one message."""

import base64
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple, TypeVar
from uuid import uuid4

from crm_desktop.accounts.header_filter import Load, MailSieve
from crm_desktop.accounts.provider import Incomplete, Page, Source
from crm_desktop.connectors.oauth.api import Refused
from crm_desktop.domain.text import counted
from crm_desktop.importers.mail.raw import RawMessage
from crm_desktop.services.features.accounts.account import Json

_AT_ONCE = 4  # Microsoft's limit for a mailbox

T = TypeVar("T")

LARGEST_WHOLE = 64 << 10  # A larger message is fetched without its attachments.
MESSAGES_A_PAGE = 100
_MOST_OWED = 500

Headers = Iterable[tuple[str, str]]


def fetch_each(fetch: Callable[[str], T], keys: Sequence[str], gone: set[str]) -> dict[str, T]:
    """Leaves out any that the service fails on, and adds to `gone` those that it no longer has."""

    def attempt(key: str) -> T | None:
        try:
            return fetch(key)
        except Refused as refusal:
            if refusal.status in (404, 410):
                gone.add(key)
            return None

    with ThreadPoolExecutor(_AT_ONCE, "account") as pool:
        found = zip(keys, pool.map(attempt, keys), strict=True)
        return {key: value for key, value in found if value is not None}


class Listing(NamedTuple):
    ids: Sequence[str]
    position: Json  # where listing goes on from; never changed afterwards
    remaining: int = 0
    is_repeat: bool = False  # listed again, since the position had expired


class ApiMailSource(Source):
    """The cursor is a position, and the ids before it that are still owed."""

    poll_seconds = 30

    def listings(self, position: Json) -> Iterator[Listing]:
        raise NotImplementedError

    def head(self, message_id: str) -> RawMessage:
        raise NotImplementedError

    def whole(self, message_id: str) -> bytes:
        """Asked for after its head."""
        raise NotImplementedError

    def labels_left_out(self) -> Iterable[str]:
        return ()

    def pages(self, cursor: Json) -> Iterator[Page]:
        position, failed = cursor.get("position", {}), list[str]()
        owed = Listing(cursor.get("owed", []), position)
        for ids, reached, remaining, is_repeat in chain([owed], self.listings(position)):
            due = [each for each in dict.fromkeys(ids) if each not in failed]
            while due:
                load, due = self._load(due[:MESSAGES_A_PAGE]), due[MESSAGES_A_PAGE:]
                failed = failed + sorted(load.failed)
                cursor = {"position": reached, "owed": due + failed}
                yield Page(cursor, load.save, remaining + len(due) + len(failed), is_repeat)
            position = reached
            if len(failed) > _MOST_OWED:
                break
        if position != cursor.get("position", {}):
            yield Page({"position": position, "owed": failed}, remaining=len(failed))
        if failed:
            raise Incomplete(
                f"The service did not hand over {counted(len(failed), 'message')}. "
                "It will be asked again."
            )

    def _load(self, ids: list[str]) -> Load[str]:
        gone: set[str] = set()
        heads = fetch_each(self.head, ids, gone)

        def download(wanted: list[str]) -> Iterator[tuple[str, RawMessage]]:
            for key, data in fetch_each(self.whole, wanted, gone).items():
                yield key, heads[key]._replace(data=data)

        load = MailSieve(self.access, self.labels_left_out()).load(heads, download)
        load.failed = (load.failed | (set(ids) - heads.keys())) - gone
        return load


def header_block(headers: Headers) -> bytes:
    lines = (f"{name}: {' '.join(value.splitlines())}\r\n" for name, value in headers)
    return "".join(lines).encode(errors="replace") + b"\r\n"


def leaf(headers: Headers, content_type: str, content: bytes) -> bytes:
    """A MIME part. `headers` may describe the form that it had before."""
    form = [("Content-Type", content_type), ("Content-Transfer-Encoding", "base64")]
    return header_block([*_formless(headers), *form]) + base64.encodebytes(content)


def multipart(headers: Headers, content_type: str, parts: Iterable[bytes]) -> bytes:
    boundary = uuid4().hex
    form = "Content-Type", f'{content_type}; boundary="{boundary}"'
    fence = f"--{boundary}".encode()
    body = b"".join(b"%s\r\n%s\r\n" % (fence, part) for part in parts)
    return header_block([*_formless(headers), form]) + body + fence + b"--\r\n"


def _formless(headers: Headers) -> Headers:
    return (h for h in headers if h[0].lower() not in ("content-type", "content-transfer-encoding"))

import gzip

import pytest

from crm_desktop.connectors.http import HttpService
from crm_desktop.domain.service_errors import (
    NeedsUserAction,
    RateLimited,
    ServiceError,
    Unreachable,
)
from tests.support.servers.loopback import Reply, serving


def call(reply, **options):
    hosts = []
    with serving(lambda _: reply) as server, HttpService("Acme", hosts.append) as service:
        answer = service.json(service.require_success(service.send("GET", server.url, **options)))
    return answer, hosts


def test_each_request_is_witnessed_and_its_reply_decoded():
    reply = Reply(gzip.compress(b'{"ok": true}'), headers={"Content-Encoding": "gzip"})
    assert call(reply) == ({"ok": True}, ["127.0.0.1"])


@pytest.mark.parametrize(
    ("status", "kind"),
    [
        (401, NeedsUserAction),
        (402, NeedsUserAction),
        (429, RateLimited),
        (503, Unreachable),
        (404, ServiceError),
    ],
)
def test_a_failure_says_what_kind_it_is(status, kind):
    with pytest.raises(ServiceError, match="Acme") as failure:
        call(Reply(status=status))
    assert type(failure.value) is kind


def test_a_fractional_wait_is_kept():
    with pytest.raises(RateLimited) as failure:
        call(Reply(status=429, headers={"Retry-After": "1.5"}))
    assert failure.value.retry_after == 1.5


def test_a_reply_is_bounded_after_it_is_unpacked():
    with pytest.raises(ServiceError, match="more than 1 MB"):
        call(
            Reply(gzip.compress(bytes(5_000_000)), headers={"Content-Encoding": "gzip"}),
            limit=1_000_000,
        )

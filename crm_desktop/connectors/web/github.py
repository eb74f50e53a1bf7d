"""GitHub's public accounts. A token is optional, and raises the limits."""

from urllib.parse import quote

import httpx

from crm_desktop.connectors.http import HttpService, RequestLogger, bearer, retry_after
from crm_desktop.connectors.web.json_replies import (
    LARGEST_JSON,
    JsonReply,
    parse_reply,
    parse_source_date,
)
from crm_desktop.domain.service_errors import RateLimited
from crm_desktop.domain.web_pages import PageOrigin, WebPage, profile_links, prose, statements

API = "https://api.github.com"
MOST_HITS = 3


class _Account(JsonReply):
    login: str
    type: str = "User"
    name: str = ""
    company: str = ""
    email: str = ""
    location: str = ""
    bio: str = ""
    blog: str = ""
    twitter_username: str = ""
    avatar_url: str = ""
    updated_at: str = ""


class _Hits(JsonReply):
    items: list[_Account]


def account(log_request: RequestLogger, token: str, login: str) -> list[WebPage]:
    with _service(log_request, token) as github:
        return _accounts(github, [login])


def search(log_request: RequestLogger, token: str, text: str, within: str) -> list[WebPage]:
    """`within` is "email" or "name". A hit proves nothing until its account is read."""
    query = f'"{text.replace(chr(34), " ")}" in:{within} type:user'
    with _service(log_request, token) as github:
        hits = parse_reply(
            github, _get(github, "/search/users", q=query, per_page=MOST_HITS), _Hits
        )
        return _accounts(github, [hit.login for hit in hits.items[:MOST_HITS]])


def _service(log_request: RequestLogger, token: str) -> HttpService:
    headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
    return HttpService("GitHub", log_request, seconds=15, headers=headers | bearer(token))


def _accounts(github: HttpService, logins: list[str]) -> list[WebPage]:
    replies = (_get(github, f"/users/{quote(login, safe='')}") for login in logins)
    found = (parse_reply(github, reply, _Account) for reply in replies if reply.status_code != 404)
    return [_page(each) for each in found if each.type == "User"]


def _get(github: HttpService, path: str, **query: object) -> httpx.Response:
    response = github.send("GET", API + path, params=query, limit=LARGEST_JSON)
    if response.status_code in (403, 429):  # A bad token is a 401.
        wait = retry_after(response)
        raise RateLimited("GitHub asks for fewer requests. A token raises its limit.", wait)
    return response


def _page(found: _Account) -> WebPage:
    url, employer = f"https://github.com/{found.login}", found.company.strip().removeprefix("@")
    links = url, found.blog, found.twitter_username and f"https://x.com/{found.twitter_username}"
    fields = {
        "name": found.name,
        "email": found.email,
        "employer": employer,
        "location": found.location,
    }
    return WebPage(
        PageOrigin.GITHUB,
        url,
        f"{found.login} on GitHub",
        parse_source_date(found.updated_at),
        statements([*fields.items(), *profile_links(links)]),
        prose(found.bio),
        frozenset(filter(None, [found.email.strip().lower()])),
        tuple(filter(None, [employer])),
        tuple(filter(None, [found.avatar_url])),
    )

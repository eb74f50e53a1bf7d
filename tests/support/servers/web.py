"""The whole web on one loopback server: Acme's site, and each service as its docs describe it.

Names are resolved by a stub, and whatever passes the guard is rerouted to that server, so no test
can put another address on the wire.
"""

import json
from contextlib import contextmanager
from hashlib import sha256
from io import BytesIO
from types import SimpleNamespace

import httpx
from PIL import Image

from crm_desktop.connectors.web import context_dev, github, gravatar, linkdapi, safe_fetch, search
from crm_desktop.services.features.sources import settings
from crm_desktop.services.features.sources.settings import set_address, set_key, set_source_on
from tests.support.servers.loopback import Reply, serving

PUBLIC = "93.184.216.34"
KEY = "good-key"
ANN_HASH = sha256(b"ann@acme.example").hexdigest()
ANN_URL, NAMESAKE_URL = (f"https://www.linkedin.com/in/{h}" for h in ("annlee", "ann-lee-77"))
ABOUT = "Acme builds warehouse robots that work safely beside people."
ORGANISATION = {
    "@type": "Organization",
    "url": "https://www.acme.example",
    "industry": "Robotics",
    "address": {"addressLocality": "Oakland", "addressCountry": {"name": "US"}},
}
CUSTOMER = {"@type": "Organization", "url": "https://globex.example", "industry": "Shipping"}
HOME = f"""<title>Acme</title><meta name="description" content="{ABOUT}">
<link rel="icon" href="/logo.png">
<script type="application/ld+json">{json.dumps({"@graph": [CUSTOMER, ORGANISATION]})}</script>
<nav><a href="/pricing">Pricing</a> <a href="/team">Team</a></nav>
<p>Plans start at $40,000 a year, for fleets
of <b>fifty</b> robots.</p><p>Founded: 2014</p><p hidden>Unseen</p>
<footer><a href="https://twitter.com/AcmeBots?ref=x">X</a>
<a href="https://twitter.com/share?url=acme">Share</a></footer>"""
TEAM = "<h3>Bo Chen</h3><p>Head of Design</p><h3>Ann Lee</h3><p>VP of Sales</p>"
ANN_ON_GITHUB = {
    "login": "annlee",
    "type": "User",
    "name": "Ann Lee",
    "company": "@acme",
    "email": "ann@acme.example",
    "bio": None,
    "avatar_url": "https://avatars.example/ann.png",
    "updated_at": "2026-01-05T10:00:00Z",
}


def png(size=(300, 300)):
    Image.linear_gradient("L").resize(size).convert("RGB").save(out := BytesIO(), "PNG")
    return out.getvalue()


def picture():
    return Reply(png(), headers={"Content-Type": "image/png"})


def _keyed(header, answer):
    return lambda r: answer(r) if r.headers.get(header, "").endswith(KEY) else Reply({}, 401)


def _results(text_key):
    hits = (NAMESAKE_URL, "Ann Lee - Dentist"), (ANN_URL, "Ann Lee - Acme")
    return {
        "results": [{"url": u, "title": t, text_key: "On LinkedIn", "date": None} for u, t in hits]
    }


def _enrich(request):
    if not all(request.json.get("name", {}).values()):
        return Reply({}, 400)
    url = request.json.get("social_urls", [ANN_URL])[0]
    title, employer = ("VP Sales", "Acme") if url == ANN_URL else ("Dentist", "Smile Clinic")
    role = {"title": title, "organization": {"name": employer}, "start_date": {"year": 2022}}
    past = {"title": "Analyst", "organization": {"name": "Initech"}, "end_date": {"year": 2021}}
    person = {
        "name": {"full": "Ann Lee"},
        "social_urls": [url],
        "avatar_url": "https://avatars.example/ann.png",
        "current_role_status": "present",
        "current_role": role,
        "experience": [role | {"is_current": True}, past],
    }
    return {"request_id": "1", "match": {"status": "candidate", "score": 99, "person": person}}


def _overview(request):
    if request.query["username"] != "annlee":
        return {"success": False, "statusCode": 200, "message": "Profile not found", "data": None}
    return {"success": True, "data": {"urn": "AC1", "fullName": "Ann Lee", "headline": "Robots"}}


def _routes():
    positions = [
        {"title": "VP Sales", "duration": "2024 - Present", "durationParsed": {"present": True}},
        {"title": "Sales Lead", "duration": "2022 - 2024", "durationParsed": {"present": False}},
    ]
    career = {
        "success": True,
        "data": {"experience": [{"companyName": "Acme", "positions": positions}]},
    }
    return {
        "acme.example/robots.txt": "User-agent: *\nDisallow: /secret*",
        "acme.example/": HOME,
        "acme.example/team": TEAM,
        "acme.example/pricing": "<p>Ask us.</p>",
        "acme.example/logo.png": picture(),
        "avatars.example/ann.png": picture(),
        f"gravatar.com/avatar/{ANN_HASH}": picture(),
        f"/v3/profiles/{ANN_HASH}": {
            "display_name": "Ann",
            "job_title": "VP of Sales",
            "company": "Acme Robotics",
            "verified_accounts": [
                {"url": "https://www.linkedin.com/in/annlee", "is_hidden": False}
            ],
        },
        "/search/users": lambda r: {
            "items": [{"login": "annlee"}] * ("ann" in r.query["q"].lower())
        },
        "/users/annlee": ANN_ON_GITHUB,
        "/perplexity/search": _keyed("Authorization", lambda _: _results("snippet")),
        "/searx/search": lambda r: _results("content") if r.query["format"] == "json" else "",
        "/v1/people/enrich": _keyed("Authorization", _enrich),
        "/api/v1/profile/overview": _keyed("x-rapidapi-key", _overview),
        "/api/v1/profile/full-experience": _keyed("x-rapidapi-key", lambda _: career),
    }


@contextmanager
def the_web(monkeypatch):
    web = SimpleNamespace(routes=_routes(), names={}, dialled=[])

    def answer(request):
        host = "" if request.headers["Host"].startswith("127.") else request.headers["Host"]
        found = web.routes.get(host + request.path, Reply({}, 404))
        return found(request) if callable(found) else found

    class Rerouted(httpx.HTTPTransport):
        def handle_request(self, request):
            web.dialled.append((request.url.host, request.extensions["sni_hostname"]))
            request.url = httpx.URL(web.url).copy_with(raw_path=request.url.raw_path)
            return super().handle_request(request)

    def resolve(host):
        found = web.names.get(host, [host if host[-1].isdigit() else PUBLIC])
        return found() if callable(found) else found

    with serving(answer) as server:
        web.url, web.requests = server.url, server.requests
        monkeypatch.setattr(safe_fetch, "resolve", resolve)
        monkeypatch.setattr(safe_fetch, "wire", lambda: Rerouted(verify=False, trust_env=False))
        monkeypatch.setattr(search, "PERPLEXITY", f"{server.url}/perplexity")
        for module, path in ((github, ""), (gravatar, "/v3"), (context_dev, "/v1"), (linkdapi, "")):
            monkeypatch.setattr(module, "API", server.url + path)
        yield web


def switch_on(store, web, *sources):
    for source in sources:
        set_source_on(store, source, True)
        if source.secret == "required":
            set_key(store, source, KEY)
        if source is settings.SEARXNG:
            set_address(store, source, f"{web.url}/searx")

"""Slack's Web API on loopback, as its reference describes it."""

import json
from contextlib import contextmanager

from crm_desktop.connectors import slack
from tests.support.servers.loopback import serving

TOKEN = "xoxb-1-test"
WINS = {"id": "C1", "label": "#wins"}
CHANNELS = [
    {"id": "C1", "name": "wins", "is_member": True},
    {"id": "C2", "name": "general", "is_member": True},
    {"id": "C3", "name": "board", "is_member": False},
]
MEMBERS = [
    {"id": "U1", "name": "ann", "real_name": "Ann Lee"},
    {"id": "U2", "name": "gone", "deleted": True},
    {"id": "U3", "name": "crm", "is_bot": True},
    {"id": "USLACKBOT", "name": "slackbot"},
]


class Slack:
    def __init__(self):
        self.posts, self.manifest = [], json.loads(slack.APP_MANIFEST)
        self.mishaps = {}  # by method: the replies to give before a proper one

    @property
    def texts(self):
        return [(post["channel"], post["text"]) for post in self.posts]

    def answer(self, request):
        method, form = request.path.removeprefix("/api/"), request.form
        if request.headers.get("Authorization") != f"Bearer {TOKEN}":
            return refusal("invalid_auth")
        if self.mishaps.get(method):
            return self.mishaps[method].pop(0)
        match method:
            case "auth.test":
                return {"ok": True, "team": "Acme", "team_id": "T1"}
            case "conversations.list":
                return _page("channels", CHANNELS, form)
            case "users.list":
                return _page("members", MEMBERS, form)
            case "conversations.open":
                return {"ok": True, "channel": {"id": f"D{form['users']}"}}
            case "chat.postMessage":
                return self._post(form)
        return refusal("unknown_method")

    def _post(self, form):
        joined = {channel["id"]: channel["is_member"] for channel in CHANNELS} | {"DU1": True}
        if not joined.get(form["channel"]):
            return refusal("not_in_channel" if form["channel"] in joined else "channel_not_found")
        home = self.manifest["features"].get("app_home", {})
        if form["channel"].startswith("D") and not home.get("messages_tab_enabled"):
            return refusal("messages_tab_disabled")
        self.posts.append(form)
        return {"ok": True, "channel": form["channel"], "ts": f"1700000000.{len(self.posts):06}"}


def refusal(error):
    return {"ok": False, "error": error}


def _page(key, items, form):
    """One at a time: a short page does not mean the last."""
    at = int(form.get("cursor", 0))
    more = {"next_cursor": str(at + 1) if at + 1 < len(items) else ""}
    return {"ok": True, key: items[at : at + 1], "response_metadata": more}


@contextmanager
def loopback_slack(monkeypatch):
    workspace = Slack()
    with serving(workspace.answer) as server:
        monkeypatch.setattr(slack, "API", f"{server.url}/api")
        yield workspace

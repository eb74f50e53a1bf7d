"""Ready-made manifests that need no model. The form opens on one, for the founder to finish."""

from typing import NamedTuple

from crm_desktop.domain.manifest.schema import Action, Conditions, Manifest, Scope, Trigger

_ALL = Scope(mode="WORKSPACE")
_MONDAYS = Trigger(type="SCHEDULE", cron="0 9 * * 1")


class ManifestTemplate(NamedTuple):
    icon: str
    purpose: str
    manifest: Manifest


def _recipe(
    icon: str,
    name: str,
    purpose: str,
    trigger: Trigger,
    action: Action,
    conditions: Conditions | None = None,
    scope: Scope = _ALL,
) -> ManifestTemplate:
    manifest = Manifest(
        name=name, triggers=(trigger,), scope=scope, actions=(action,), conditions=conditions
    )
    return ManifestTemplate(icon, purpose, manifest)


BLANK = Manifest(name="New agent", scope=Scope(mode="SELECTED"))
RECIPES = (
    _recipe(
        "trophy",
        "Announce wins",
        "When a deal is won, post a summary to Slack",
        Trigger(type="EVENT", event="deal.closed", outcome="won"),
        Action(type="slack", text="We won {name} with {company}: {amount}"),
    ),
    _recipe(
        "alarm-clock",
        "Chase quiet deals",
        "Every Monday, add a task for each open deal quiet for two weeks",
        _MONDAYS,
        Action(type="task", text="Follow up on {name}: quiet for {quiet_days} days", due_in_days=0),
        Conditions(status="open", quiet_days=14),
    ),
    _recipe(
        "handshake",
        "Plan a first call",
        "When a deal is added, add a task to plan a call",
        Trigger(type="EVENT", event="deal.created"),
        Action(type="task", text="Plan a first call for {name}", due_in_days=2),
    ),
    _recipe(
        "calendar",
        "Follow up on meetings",
        "When a meeting ends, add a task to write to each guest",
        Trigger(type="EVENT", event="meeting.ended"),
        Action(type="task", text="Send {name} a follow-up", due_in_days=1),
        Conditions(record="contact"),
    ),
    _recipe(
        "history",
        "Revisit lost deals",
        "When a deal is lost, add a task to try again in three months",
        Trigger(type="EVENT", event="deal.closed", outcome="lost"),
        Action(type="task", text="Try {name} again (lost to: {reason})", due_in_days=90),
    ),
    _recipe(
        "kanban",
        "Weekly pipeline",
        "Every Monday, post a list of the open deals to Slack",
        _MONDAYS,
        Action(type="slack", text="{name} · {stage} · {amount}", digest=True),
        Conditions(status="open"),
    ),
    _recipe(
        "bookmark",
        "Watch a deal",
        "When a deal that you choose changes stage, add a note",
        Trigger(type="EVENT", event="deal.stage.changed"),
        Action(type="note", text="{name} moved to {stage} on {today}."),
        scope=Scope(mode="SELECTED"),
    ),
)

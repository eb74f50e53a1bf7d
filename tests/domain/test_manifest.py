from datetime import UTC, datetime
from itertools import islice

from crm_desktop.domain.manifest.description import describe_manifest, diff_descriptions
from crm_desktop.domain.manifest.recipes import RECIPES
from crm_desktop.domain.manifest.schedules import due_times, occurrences
from crm_desktop.domain.manifest.schema import Trigger, fill_template
from crm_desktop.domain.manifest.validation import (
    ManifestContext,
    SlackDestination,
    manifest_faults,
    parse_manifest,
)

SLACK = ManifestContext(
    places=[SlackDestination("C1", "#wins"), SlackDestination("C3", "#board", False)]
)


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def berlin(cron):
    return Trigger(type="SCHEDULE", cron=cron, zone="Europe/Berlin")


def test_a_schedule_keeps_to_the_clock_across_daylight_saving():
    def three(cron, after):
        return list(islice(occurrences(berlin(cron), after), 3))

    assert [it.hour for it in three("0 9 * * 1", utc(2027, 3, 20))] == [8, 7, 7]
    assert [it.day for it in three("30 2 * * *", utc(2027, 3, 27))] == [27, 28, 29]
    assert [it.day for it in three("30 2 * * *", utc(2027, 10, 30))] == [30, 31, 1]
    in_the_repeated_hour = utc(2027, 10, 31, 1, 10)
    assert three("30 2 * * *", in_the_repeated_hour)[0] == utc(2027, 11, 1, 1, 30)
    asleep = due_times(berlin("0 9 * * 1"), utc(2027, 1, 1), utc(2027, 1, 27))
    assert asleep == (utc(2027, 1, 25, 8), utc(2027, 2, 1, 8))


def test_every_fault_is_named_at_once():
    def post(key, label):
        return {"type": "slack", "text": "Hi", "destination": {"id": key, "label": label}}

    raw = {
        "triggers": [
            {"type": "EVENT", "event": "mail.opened"},
            {"type": "SCHEDULE", "cron": "* * * * *", "zone": "Mars/Olympus"},
            {"type": "EVENT", "event": "deal.closed", "pipeline": "Hiring"},
        ],
        "scope": {"mode": "SELECTED", "records": []},
        "sources": ["mail", "web"],
        "actions": [
            {"type": "email"},
            {"type": "note", "text": "{salary}"},
            *(post("C9", "#x"), post("C1", "#general"), post("C3", "#board")),
        ],
    }
    faults = manifest_faults(raw, SLACK)
    expected = (
        *("name: This is missing", "mail.opened", "too often", "Mars/Olympus", "“Hiring”"),
        *("selection is empty", "no mail to read", "“web”", "“email”", "{salary}"),
        *("no destination #x", "is #wins, not #general", "not in #board"),
    )
    assert [sum(words in fault for fault in faults) for words in expected] == [1] * len(faults)
    assert manifest_faults([], SLACK)


def test_recipes_survive_export_and_need_no_model():
    assert len(RECIPES) >= 5
    for _, _, manifest in RECIPES:
        assert parse_manifest(manifest.to_json()) == manifest and not manifest.needs_model


def test_the_card_marks_what_a_draft_adds():
    old = RECIPES[1].manifest
    new = parse_manifest(old.to_json() | {"sources": ["mail"]})
    changed = [
        it
        for it in diff_descriptions(describe_manifest(old, SLACK), describe_manifest(new, SLACK))
        if it.change
    ]
    assert [it.change for it in changed] == ["removed", "added", "added"]
    assert "includes that of its people" in changed[1].text


def test_a_value_is_never_read_as_a_template():
    assert fill_template("{name}!", {"name": "{amount}", "amount": "5"}) == "{amount}!"

"""The public samples, each through a whole import, by the values that come out again."""

from crm_desktop.services.features.undo import undo
from tests.importers.files import bring, named
from tests.importers.ical import test_samples as ical_samples
from tests.importers.vcard import test_samples as vcard_samples
from tests.support.mail import ME, exported


def test_cards(store, shared):
    for sample, cards in vcard_samples.EXPECTED.items():
        bring(store, shared / f"samples/vcard/ezvcard-{sample}.vcf")
        people = named(store)
        assert len(people) == len(cards), sample
        for name, address, phone, phones, company, title, born in (c.split("|") for c in cards):
            if one := name and people[name]:
                assert (one["emails"] or [""])[0] == address, sample
                assert ((one["phones"] or [""])[0], len(one["phones"])) == (phone, int(phones))
                assert (one["title"] or "", one["custom"].get("Birthday") or "") == (title, born)
                assert not company or one["company"] == company, sample
        undo(store)


def test_calendars(store, shared):
    """Those with a fixed zone and an end, since the others depend on where and when this runs."""
    for sample in (
        "icalendar-issue_156_RDATE_with_PERIOD_TZID_khal",
        "icalendar-issue_237_fail_to_parse_timezone_with_non_ascii_tzid",
        "icalendar-alarm_google_future",
        "nodeical-Office-2012-owa",
        "nodeical-daily-count-exdate-recurrence-id",
        "nodeical-duplicate-uid-sequence",
        "nodeical-exchange-custom-tz",
        "nodeical-google-calendar-kiev-tz",
        "nodeical-google-recurrence-order",
        "nodeical-tentative-apple-calendar",
        "nodeical-windows-quoted-tz-rrule",
    ):
        bring(store, shared / f"samples/ical/{sample}.ics", own_addresses=(ME,))
        starts = sorted(each["at"][:16] for each in exported(store, "activities"))
        count, _, *ends = ical_samples.EXPECTED[sample].split()
        assert (len(starts), starts[0], starts[-1]) == (int(count), ends[0], ends[-1]), sample
        undo(store)

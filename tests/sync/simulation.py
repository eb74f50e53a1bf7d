"""Three devices and a worker on the hub, doing everything at once over a bad network.

Every value that a person types is unique. One that vanishes from a device through a person's own
act there was knowingly replaced. Every other must end up current, or shown as a conflict.
"""

import random
import re
import subprocess
import sys
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

from sqlalchemy import text

from crm_desktop import CrmError
from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.domain.fields import FieldType, built_in
from crm_desktop.domain.ids import derived_id
from crm_desktop.domain.ownership import Actor
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.activities.edits import add_activity
from crm_desktop.services.agent.queue import TaskKind
from crm_desktop.services.agent.stages import look_afresh, note_visits
from crm_desktop.services.arrivals import catch_up_alone
from crm_desktop.services.conflicts import list_conflicts, settle_conflict
from crm_desktop.services.custom_fields import add_field
from crm_desktop.services.hub_link import State
from crm_desktop.services.journal.compaction import compact_journal
from crm_desktop.services.journal.undo import redo, undo
from crm_desktop.services.journal.writing import writing
from crm_desktop.services.people.merging import merge
from crm_desktop.services.people.purge import purge
from crm_desktop.services.people.tombstones import purged_records
from crm_desktop.services.records.edits import edit_element, set_archived, set_field
from crm_desktop.services.records.kinds import table_of
from crm_desktop.sync.halts import Halt
from crm_desktop.sync.linking import sync_now
from tests import mailbag
from tests.sync.devices import CONTACT, PUSH_COMMIT, add_contact, assert_alike, join, settle_down

_SKEWS = timedelta(days=-400), timedelta(), timedelta(hours=9), timedelta(minutes=-3)
_SOME_DAY = datetime(9000, 1, 1, tzinfo=UTC)
_PERSONS_ACTS = {
    "edit": 30,
    "add": 6,
    "tag": 4,
    "note": 3,
    "archive": 4,
    "merge": 4,
    "merge_companies": 1,
    "undo": 6,
    "redo": 1,
    "settle": 2,
    "purge": 1,
}
_OTHER_ACTS = {
    "import_table": 3,
    "import_mail": 3,
    "agent_write": 5,
    "routine": 3,
    "compact": 4,
    "sync": 16,
    "cut_sync": 6,
}
_TYPED = text("""
    SELECT concat_ws(' ', title, employer) FROM contacts
    UNION ALL SELECT text FROM contact_values WHERE text IS NOT NULL
    UNION ALL SELECT body FROM activities
""")


class Simulation:
    def __init__(self, devices, worker, wire, seed):
        self.devices, self.worker, self.wire = devices, worker, wire
        self.random, self.counts = random.Random(seed), Counter()
        self.typed, self.replaced = {}, set()
        self.field = add_field(devices[0], CONTACT, "Mood", FieldType.TEXT)
        for device in devices:
            join(device, wire.url)

    def run(self, operations, kills):
        weights = _PERSONS_ACTS | _OTHER_ACTS
        musts = [*weights, *["kill"] * kills]  # so that even a short run tries the rare acts
        fixed = dict(zip(self.random.sample(range(operations), len(musts)), musts, strict=True))
        for self.step in range(operations):
            (act,) = self.random.choices(list(weights), list(weights.values()))
            act = fixed.get(self.step, act)
            stores = (
                self.devices if "sync" in act or act == "kill" else [*self.devices, self.worker]
            )
            place = self.random.randrange(len(stores))
            with _clock_off_by(_SKEWS[place]):
                self._do(act, stores[place])
        self.check()

    def check(self):
        for _ in range(2):
            settle_down(*self.devices)
            catch_up_alone(self.worker)
        settle_down(*self.devices)
        assert_alike(*self.devices, self.worker)
        with self.worker.transaction() as connection:
            purged = purged_records(connection, set(self.typed.values()))
        owed = {value for value, record in self.typed.items() if record not in purged}
        lost = owed - self.replaced - self._visible(self.worker)
        assert not lost, f"lost unseen: {sorted(lost)}"
        self.counts["conflicts at the end"] = len(list_conflicts(self.worker, limit=10**6))

    def _do(self, act, store):
        if store is self.worker:
            catch_up_alone(store)
        before = self._visible(store) if act in _PERSONS_ACTS else set()
        try:
            getattr(self, f"_{act}")(store)
            self.counts[act] += 1
        except Halt:
            raise
        except CrmError:  # such as nothing to undo, or an address that is taken
            self.counts["refused"] += 1
        if before:
            self.replaced |= before - self._visible(store)

    def _visible(self, store):
        with store.transaction() as connection:
            shown = list(connection.scalars(_TYPED))
        shown += (str(each.other.values) for each in list_conflicts(store, limit=10**6))
        return set(re.findall(r"typed-\d+", " ".join(shown)))

    def _pick(self, store, kind=CONTACT, count=1):
        """Mostly among the same few, so that devices do meet."""
        with store.transaction() as connection:
            newest = text(f"SELECT id FROM {kind} ORDER BY name DESC, id LIMIT 8")
            ids = connection.scalars(newest).all()
        if len(ids) < count:
            raise CrmError("Too few.")
        return self.random.sample(ids, count)

    def _person(self):
        number = self.step // 25 + self.random.randrange(8)
        return f"Person {number:05} Lee", f"p{number}@firm{number // 3}.example"

    def _edit(self, store):
        (record,), value = self._pick(store), f"typed-{self.step}"
        fields = built_in(CONTACT, "title"), built_in(CONTACT, "employer"), self.field
        set_field(store, CONTACT, [record], self.random.choice(fields), value)
        self.typed[value] = record

    def _add(self, store):
        value = f"typed-{self.step}"
        self.typed[value] = add_contact(store, *self._person(), title=value).id

    def _tag(self, store):
        ref, tag = Ref(CONTACT, *self._pick(store)), self.random.choice(("red", "blue"))
        old, new = self.random.choice(((None, tag), (tag, "")))
        edit_element(store, ref, built_in(CONTACT, "tags"), old, new)

    def _note(self, store):
        (record,), value = self._pick(store), f"typed-{self.step}"
        add_activity(store, Activity(ActivityKind.NOTE, body=value), [Ref(CONTACT, record)])
        self.typed[value] = record

    def _archive(self, store):
        set_archived(store, CONTACT, self._pick(store), archived=self.random.random() < 0.7)

    def _merge(self, store, kind=CONTACT):
        merge(store, kind, *self._pick(store, kind, 2))

    def _merge_companies(self, store):
        self._merge(store, RecordKind.COMPANY)

    def _undo(self, store):
        undo(store)

    def _redo(self, store):
        redo(store)

    def _settle(self, store):
        for conflict in list_conflicts(store, limit=6):
            settle_conflict(store, conflict.id, use_other=self.random.random() < 0.5)

    def _purge(self, store):
        purge(store, CONTACT, self._pick(store))

    def _import_table(self, store):
        rows = {"{},{},Imported".format(*self._person()) for _ in range(3)}
        mailbag.import_csv(store, "\n".join(["Name,Email,Title", *sorted(rows)]))

    def _import_mail(self, store):
        name, address = self._person()
        body = f"Fine.\n\nBest,\n{name}\nVP of Sales\nFirm\n+1 415 555 0142\n"
        mailbag.import_mail(store, mailbag.exchange(f"{name} <{address}>", body))
        if self.random.random() < 0.25:
            mailbag.research(store)

    def _agent_write(self, store):
        (record,) = self._pick(store)
        with writing(store, "Guess", Actor.AGENT, step=None) as change:
            change.update(table_of(CONTACT), {record: {"keep_in_touch_days": self.step}})

    def _routine(self, store):
        ids = [derived_id(number) for number in self.random.sample(range(4), 2)]
        for _ in range(2):  # The second leaves the first spent.
            with writing(store, "Research", Actor.AGENT, step=None) as change:
                if self.random.random() < 0.3:
                    look_afresh(change, TaskKind.WEB)
                else:
                    note_visits(change, TaskKind.WEB, ids)

    def _compact(self, store):
        """As a device does, with the hub too, but however young the change sets are."""
        self._routine(store)
        if store is not self.worker:
            self._sync(store)
        for each in (store, self.worker):
            self.counts["change sets compacted"] += sum(compact_journal(each, _SOME_DAY))

    def _sync(self, store):
        try:
            sync_now(store, agreeing=True)
        except Halt as halt:
            if halt.state is State.FAILED:
                raise

    def _cut_sync(self, store):
        moment = self.random.choice((PUSH_COMMIT, PUSH_COMMIT, b"TO STDOUT", b"FROM STDIN"))
        self.wire.cut(moment, after=self.random.random() < 0.5)
        self._sync(store)
        self.counts["lines cut"] += self.wire.mend()

    def _kill(self, store):
        add_contact(store, "Anyone to push", f"n{self.step}@elsewhere.example")
        where = ["--data-dir", store.location.data_dir]
        if store.location.database_url:
            where += ["--database-url", store.location.database_url]
        command = [sys.executable, "-m", "crm_desktop", *where, "sync"]
        self.wire.cut(PUSH_COMMIT, after=self.counts["kill"] % 2 == 0, then=lambda: process.kill())
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            self.counts["killed"] += process.wait() == -9
        self.wire.mend()


@contextmanager
def _clock_off_by(skew):
    class Skewed(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + skew

    with patch("crm_desktop.services.journal.change.datetime", Skewed):
        yield

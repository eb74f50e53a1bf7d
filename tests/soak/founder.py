"""What a founder, and those who write to them, do in a day."""

import random

from sqlalchemy import text

from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.domain.dates import today
from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.host.model.chat import ChatTurnRunner
from crm_desktop.services.core.queue import queue_recheck
from crm_desktop.services.crm.activities.edits import add_activity, set_done
from crm_desktop.services.crm.deals.edits import create_deal, move_to_stage
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.features.undo import undo
from tests.support import mail as mailbag
from tests.support import team_agents
from tests.support.servers.model import call

FIRMS = tuple(f"{name}.example" for name in ("acme", "bolt", "cove", "dune", "echo", "fern"))
_GIVEN = "Ann", "Bo", "Cy", "Dana", "Eli", "Fay", "Gus", "Hana", "Ivo", "Jo"
_FAMILY = "Lee", "Okafor"
_TITLES = "VP of Sales", "Head of Design", "CTO", "Product Manager"


class Founder:
    def __init__(self, store, model, seed):
        self._store, self._model, self._random = store, model, random.Random(seed)
        self._met = []

    def live(self, day):
        """Each habit is first kept on day 0."""
        habits = {
            self._read_mail: 1,
            self._edit: 1,
            self._plan_a_task: 2,
            self._slip_and_undo: 3,
            self._work_on_deals: 5,
            self._ask_for_a_recheck: 4,
            self._import_a_flawed_table: 20,
            self._ask_the_model: 30,
        }
        for habit, every in habits.items():
            if day % every == 0:
                habit(day)

    def someone(self):
        return contact_at(self._store, self._address())

    def _address(self):
        return _person(self._random.choice(self._met))[1]

    def _read_mail(self, day):
        """From someone new at first, and then from the same people, who are promoted in time."""
        everyone = len(_GIVEN) * len(_FAMILY)
        number = day if day < everyone else self._random.randrange(everyone)
        name, address, firm = _person(number)
        title = _TITLES[(number + day // 150) % len(_TITLES)]
        body = f"Sounds good.\n\nBest,\n{name}\n{title}\n{firm}\n+1 415 555 01{number:02}\n"
        mail = mailbag.exchange(f"{name} <{address}>", body, days_ago=0.1, subject=f"Day {day}")
        mailbag.import_mail(self._store, mail)
        self._met.append(number)

    def _edit(self, day):
        mailbag.edit(self._store, "keep_in_touch_days", str(30 + day), self._address())

    def _plan_a_task(self, day):
        for task_id in self._ids("activities WHERE kind = 'task' AND done_at IS NULL"):
            set_done(self._store, task_id, done=True)
        task = Activity(ActivityKind.TASK, f"Call back on day {day}", due_on=today())
        add_activity(self._store, task, [self.someone()])

    def _slip_and_undo(self, day):
        mailbag.edit(self._store, "title", f"A slip on day {day}", self._address())
        undo(self._store)

    def _work_on_deals(self, day):
        if earlier := self._ids("deals WHERE closed_at IS NULL ORDER BY created_at DESC OFFSET 3"):
            outcome = self._random.choice(("won", "lost"))
            move_to_stage(self._store, earlier, team_agents.stage(self._store, outcome))
        firm = self._random.choice(self._ids("companies ORDER BY name"))
        create_deal(self._store, f"Deal {day}", team_agents.stage(self._store), company=firm)

    def _ask_for_a_recheck(self, _day):
        firm = Ref(RecordKind.COMPANY, self._random.choice(self._ids("companies ORDER BY name")))
        for ref in (self.someone(), firm):
            with self._store.transaction() as connection:
                queue_recheck(connection, ref.id, 2, "To see whether anything is new")

    def _import_a_flawed_table(self, day):
        mailbag.import_csv(
            self._store, f"Name,Email\nFair {day},v{day}@fair.example\n,not an address\n"
        )

    def _ask_the_model(self, day):
        self._model.steps += (
            call("write_file", path="dossier.md", text=f"Day {day}\n" * 200),
            "Noted.",
        )
        assert ChatTurnRunner(self._store, self.someone(), "Take notes.").run().answer == "Noted."

    def _ids(self, rows):
        with self._store.transaction() as connection:
            return connection.scalars(text(f"SELECT id FROM {rows}")).all()


def _person(number):
    family, given = divmod(number, len(_GIVEN))
    domain = FIRMS[number % len(FIRMS)]
    name = f"{_GIVEN[given]} {_FAMILY[family]}"
    return name, f"{name.lower().replace(' ', '.')}@{domain}", f"{domain[:4].title()} Robotics"

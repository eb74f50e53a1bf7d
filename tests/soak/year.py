"""Days of use on real parts, with a hub, and a second laptop that is away for all of them.

Only the clock, the web and the model are stand-ins.
"""

from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import cycle

import pytest

from crm_desktop.host.background.maintenance import HousekeepingJob
from crm_desktop.host.background.research_schedule import ResearchPlanningJob
from crm_desktop.host.background.team_agents import TEAM_AGENT_JOBS
from crm_desktop.host.research.dispatcher import Dispatcher, SlowDispatcher
from crm_desktop.services.features.backups.create import back_up_daily
from crm_desktop.services.features.catch_up import catch_up_if_needed
from crm_desktop.services.features.sources import settings
from crm_desktop.services.features.today.notifications import take_notices
from crm_desktop.services.opening import open_store
from crm_desktop.sync.linking import sync_now
from tests.soak.clock import moving_clock
from tests.soak.founder import FIRMS, Founder
from tests.soak.screen import screen_on
from tests.support import mail, team_agents
from tests.support.servers.model import scripted_model
from tests.support.servers.web import HOME, switch_on, the_web
from tests.sync.devices import add_contact, assert_alike, join, settle_down

_AWAY = "away@elsewhere.example"


class Year:
    def __init__(self, opened, here, away, hub, seed):
        self.clock = opened.enter_context(moving_clock())
        self.store = self.clock.govern(opened.enter_context(open_store(here)))
        self.away, self.hub = (opened.enter_context(open_store(each)) for each in (away, hub))
        self._web = opened.enter_context(
            the_web(opened.enter_context(pytest.MonkeyPatch.context()))
        )
        self._model = opened.enter_context(scripted_model())
        self._set_up(hub.database_url)
        self._founder = Founder(self.store, self._model, seed)
        self._dispatchers = Dispatcher(self.store), SlowDispatcher(self.store)
        for each in self._dispatchers:
            opened.callback(each.rest)
        self._duties = [duty(self.store) for duty in TEAM_AGENT_JOBS]
        self._housekeeper = HousekeepingJob(self.store, settling_seconds=0)
        self.screen = opened.enter_context(screen_on(here))
        self._pages, self.days_lived = cycle(self.screen.pages), 0

    def live(self, days, *, apart=1):
        """Working days, with a weekend before every fifth."""
        for day in range(self.days_lived, self.days_lived + days):
            self.clock.advance(apart * (1 if day % 5 else 3))
            self._founder.live(day)
            self.work()
            self.screen.look(next(self._pages), self._founder.someone())
            back_up_daily(self.store)
            self._housekeeper.step()
            # The stand-ins remember what they were asked, which is no memory of the app's.
            for heard in (self._web.requests, self._web.dialled, self._model.requests):
                heard.clear()
        self.days_lived += days

    def work(self):
        """All that runs by itself."""
        ResearchPlanningJob(self.store).step()
        for dispatcher in self._dispatchers:
            while dispatcher.work_batch():
                pass
        for duty in self._duties:
            duty.step()
        take_notices(self.store, datetime.now(UTC))
        sync_now(self.store)

    def see_every_page(self):
        """With the same record each time, so that two counts of objects can be compared."""
        for page in self.screen.pages:
            self.screen.look(page, self._first)

    def come_back(self):
        """The other laptop is asked nothing, and its waiting edit arrives."""
        sync_now(self.store)
        sync_now(self.away)
        catch_up_if_needed(self.hub)
        settle_down(self.store, self.away)
        assert_alike(self.store, self.away, self.hub)
        assert mail.contact(self.store, _AWAY)["title"] == "Typed while away"

    def _set_up(self, hub_url):
        self._first = add_contact(self.store, "Quiet Person", _AWAY)
        self._web.routes |= {f"{firm}/": HOME.replace("acme.example", firm) for firm in FIRMS}
        switch_on(self.store, self._web, settings.SITE, settings.PERPLEXITY)
        self._model.turn_on(self.store, researches=False)
        team_agents.deploy(
            self.store,
            triggers=[{"type": "SCHEDULE", "cron": "0 9 * * 1,3,5"}],
            conditions={"status": "open"},
            actions=[{"type": "summary"}],
        )
        join(self.store, hub_url)
        join(self.away, hub_url)
        mail.edit(self.away, "title", "Typed while away", _AWAY)


@contextmanager
def a_year(here, away, hub, seed):
    """Takes the locations of three empty CRMs."""
    with ExitStack() as opened:
        yield Year(opened, here, away, hub, seed)

"""A year of daily use: what grows with it, at month 12 beside month 6 as the baseline."""

import os
from collections.abc import Iterator
from unittest.mock import patch

import keyring

from benchmarks.figures import Figure
from benchmarks.setting import Setting
from benchmarks.sync import server_in
from crm_desktop.services.core.store import Location
from crm_desktop.services.features import housekeeping
from crm_desktop.system.logs import start_logging
from tests.conftest import _Keyring
from tests.soak import sizes
from tests.soak.year import a_year

_HALF_YEAR = 130  # working days


def measure(setting: Setting) -> Iterator[Figure]:
    """A smaller scale lives fewer days, further apart. It raises if the laptops end up unlike."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    days, folder = setting.scaled(_HALF_YEAR), setting.folder
    apart = max(1, round(_HALF_YEAR / days))
    keyring.set_keyring(_Keyring())  # The keys are made up, and the real keyring is left alone.
    start_logging(folder / "here")
    with (
        server_in(folder / "server") as server,
        patch.object(housekeeping, "DAYS_KEPT", max(1, housekeeping.DAYS_KEPT // apart)),
        a_year(
            Location(folder / "here"),
            Location(folder / "away"),
            Location(folder / "hub", server.conninfo),
            setting.seed,
        ) as year,
    ):
        year.live(days, apart=apart)
        halfway = sizes.measure(year)
        year.live(days, apart=apart)
        for name, size in sizes.measure(year).items():
            earlier = halfway[name]
            yield Figure(name, size.value, baseline=earlier.value, at_most=size.bound(earlier))
        year.come_back()
    yield Figure("days away, after which a laptop caught up", year.clock.days)

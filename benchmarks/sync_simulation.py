"""Three devices and a hub, each on its own server: 10,000 operations, with cuts and kill -9."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

from benchmarks.figures import Figure
from benchmarks.setting import Setting
from benchmarks.sync import server_in
from crm_desktop.services.core.store import Location
from crm_desktop.services.opening import open_store
from tests.sync.simulation import Simulation
from tests.sync.wire import Wire

_OPERATIONS, _FEWEST = 10_000, 20


def measure(setting: Setting) -> Iterator[Figure]:
    """It raises if the devices differ at the end, or an edit was lost unseen."""
    operations, folder = max(setting.scaled(_OPERATIONS), _FEWEST), setting.folder
    with ExitStack() as opened:
        url = opened.enter_context(server_in(folder / "hub")).conninfo
        devices = [opened.enter_context(open_store(Location(folder / name))) for name in "abc"]
        worker = opened.enter_context(open_store(Location(folder / "worker", url)))
        wire = opened.enter_context(closing(Wire(url)))
        simulation = Simulation(devices, worker, wire, setting.seed)
        simulation.run(operations, kills=max(1, operations // 200))
    yield Figure("operations, after which all agree", operations)
    yield Figure("values typed, none lost unseen", len(simulation.typed))
    for name, count in sorted(simulation.counts.items()):
        yield Figure(f"  {name.replace('_', ' ')}", count)

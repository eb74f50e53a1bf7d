import importlib
import pkgutil

from crm_desktop import host
from crm_desktop.host import background
from crm_desktop.host.background.scheduler import BACKGROUND_JOBS
from crm_desktop.host.job import BackgroundJob
from crm_desktop.host.research.dispatcher import Dispatcher


def descendants(base):
    return {each for child in base.__subclasses__() for each in (child, *descendants(child))}


def test_no_duty_is_left_off_the_list():
    for module in pkgutil.iter_modules(background.__path__):
        importlib.import_module(f"{background.__name__}.{module.name}")
    own = {each for each in descendants(BackgroundJob) if each.__module__.startswith(host.__name__)}
    assert {each for each in own if not each.__name__.startswith("_")} == {
        Dispatcher,
        *BACKGROUND_JOBS,
    }

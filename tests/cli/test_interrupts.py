"""The system may hand a signal to any thread, while Python handles it only on the main one."""

import signal
import threading

import pytest

from crm_desktop.cli.main import main
from crm_desktop.host.research.dispatcher import Dispatcher
from tests.support.records import options_for


@pytest.mark.skipif(not hasattr(signal, "pthread_kill"), reason="needs POSIX signals")
@pytest.mark.parametrize("options", [(), ("--until-idle",)])
def test_the_agent_stops_for_a_signal_that_another_thread_took(store, monkeypatch, options):
    first, stopped_unaided = threading.Lock(), []

    def long_work(dispatcher, *_):
        if first.acquire(blocking=False):
            dispatcher.stopping.wait(0.5)  # By then the main thread is asleep.
            signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
            stopped_unaided.append(dispatcher.stopping.wait(20))
            if not dispatcher.stopping.is_set():
                signal.pthread_kill(threading.main_thread().ident, signal.SIGTERM)
        dispatcher.stopping.wait()

    monkeypatch.setattr(Dispatcher, "run_until_idle" if options else "run_forever", long_work)
    assert main([*options_for(store), "agent", "run", *options]) == 0
    assert stopped_unaided == [True]

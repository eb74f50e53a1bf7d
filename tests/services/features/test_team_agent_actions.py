from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.timeline.timeline import read_timeline
from crm_desktop.services.features.team_agents.history import recent_runs
from crm_desktop.services.features.team_agents.triggers import run_now
from tests.support.team_agents import deploy, old_deals, work


def test_the_timeline_names_the_writer_and_a_purge_takes_the_summary(store):
    (deal,) = old_deals(store, "Pilot")
    agent = deploy(store, actions=[{"type": "note", "text": "Hello"}, {"type": "summary"}])
    run_now(store, agent), work(store)
    entries = read_timeline(store, Ref(RecordKind.DEAL, deal), 50).entries
    assert "Helper" in [getattr(entry, "writer", None) for entry in entries]
    purge(store, RecordKind.DEAL, [deal])
    assert "summary" not in recent_runs(store, agent)[0].done

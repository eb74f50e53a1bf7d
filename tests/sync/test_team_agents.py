from crm_desktop.services.core.agent_control import run_agents_on
from crm_desktop.services.crm.deals.edits import move_to_stage
from crm_desktop.services.features.team_agents.history import recent_runs
from tests.support.team_agents import WON, deploy, old_deals, stage, work, written
from tests.sync.devices import settle_down


def test_an_event_on_another_device_fires_once_where_agents_run(pair):
    one, two = pair
    run_agents_on(one)
    agent = deploy(two, triggers=[WON], actions=[{"type": "task", "text": "Invoice {name}"}])
    move_to_stage(two, old_deals(two, "Pilot"), stage(two, "won"))
    settle_down(one, two)
    work(two)
    assert written(two) == []
    work(one)
    run_agents_on(two)
    settle_down(one, two)
    work(two)
    assert written(one) == written(two) == ["Invoice Pilot"]
    assert [run.done for run in recent_runs(two, agent)] == [{"task": 1}]

"""The whole path against a real model. docs/developer/testing.md says how to run it."""

import os

import pytest

from crm_desktop.host.child import AgentRunner
from crm_desktop.host.model.chat import ChatTurnRunner
from crm_desktop.host.model.connection_test import try_model
from crm_desktop.services.features.chat import TurnState, TurnToolCall
from crm_desktop.services.features.model_settings import ModelProvider, ModelSetup, save_setup
from tests.support.mail import exchange, import_mail

URL = os.environ.get("CRM_TEST_MODEL_URL", "")
MODEL = os.environ.get("CRM_TEST_MODEL", "local")


@pytest.mark.skipif(not URL, reason="CRM_TEST_MODEL_URL is not set")
def test_a_real_model_passes_the_test_and_looks_someone_up(store):
    setup = ModelSetup(ModelProvider.COMPATIBLE, URL, MODEL, 8192, runs_here=True, is_on=True)
    assert "It works" in try_model(store, AgentRunner(store), setup)
    save_setup(store, setup)
    import_mail(store, exchange())
    turn = ChatTurnRunner(store, None, 'Call the search_crm tool with the text "Ann Lee"').run()
    results = [
        part.result for part in turn.parts if isinstance(part, TurnToolCall) and not part.refused
    ]
    assert any("ann@acme.example" in each or "Acme" in each for each in results), turn
    assert turn.state is TurnState.DONE and turn.answer, turn

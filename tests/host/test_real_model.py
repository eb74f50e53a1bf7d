"""The whole path against a real model. docs/developer/testing.md says how to run it."""

import os

import pytest

from crm_desktop.host.child import Runner
from crm_desktop.host.model.chat import Chat
from crm_desktop.host.model.connection_test import try_model
from crm_desktop.services.features.chat.turns import State, Step
from crm_desktop.services.features.models.setup import Provider, Setup, save_setup
from tests.support.mail import exchange, import_mail

URL = os.environ.get("CRM_TEST_MODEL_URL", "")
MODEL = os.environ.get("CRM_TEST_MODEL", "local")


@pytest.mark.skipif(not URL, reason="CRM_TEST_MODEL_URL is not set")
def test_a_real_model_passes_the_test_and_looks_someone_up(store):
    setup = Setup(Provider.COMPATIBLE, URL, MODEL, 8192, runs_here=True, is_on=True)
    assert "It works" in try_model(store, Runner(store), setup)
    save_setup(store, setup)
    import_mail(store, exchange())
    turn = Chat(store, None, 'Call the search_crm tool with the text "Ann Lee"').run()
    results = [part.result for part in turn.parts if isinstance(part, Step) and not part.refused]
    assert any("ann@acme.example" in each or "Acme" in each for each in results), turn
    assert turn.state is State.DONE and turn.answer, turn

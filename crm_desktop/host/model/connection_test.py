"""The model's connection test in Settings: a real tool call, with no data from the CRM."""

from dataclasses import replace
from time import monotonic

from crm_desktop.domain.service_errors import ServiceError
from crm_desktop.host.child import AgentRunner
from crm_desktop.host.model.loop import ModelRequest, run_model
from crm_desktop.host.run import Access, Run
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.model_settings import ModelSetup, cost_of, validate_setup

_MILLION = 1_000_000
_SAMPLE = 1000  # Some prices rise with the length of a prompt.


def try_model(store: Store, runner: AgentRunner, setup: ModelSetup, typed_key: str = "") -> str:
    """Returns what to tell the founder, or raises `CrmError`."""
    setup = replace(validate_setup(setup), is_on=False)
    request = ModelRequest(
        "You are being tested. Answer with a tool call.",
        'Call the ask_question tool with the question "Does this work?"',
        "A test of the model",
        typed_key=typed_key,
    )
    run = Run(store, access=Access.ASK, allowed=frozenset({"ask_question"}), budget=2)
    started = monotonic()
    try:
        outcome = run_model(run, runner, setup, request)
    finally:
        runner.close()
    if not outcome.question:
        raise ServiceError(
            f"“{setup.model}” answered, but called no tool. Choose a model that can."
        )
    return (
        f"It works: “{setup.model}” called a tool in {monotonic() - started:.1f} s. {_price(setup)}"
    )


def _price(setup: ModelSetup) -> str:
    if setup.is_local:
        return "It costs nothing."
    reading, writing = cost_of(setup, _SAMPLE, 0), cost_of(setup, 0, _SAMPLE)
    if reading.tokens:
        return "Its price is not known, so the budget caps it in tokens."
    read, written = (each.dollars * _MILLION / _SAMPLE for each in (reading, writing))
    return f"Its list price is ${read:.2f} a million tokens read, and ${written:.2f} written."

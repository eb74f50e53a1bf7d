"""Reservations, on a real database."""

from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from sqlalchemy import text

from crm_desktop.domain.service_errors import TemporaryError, Unreachable
from crm_desktop.services.features.research.budget import (
    Budget,
    BudgetSpent,
    read_spending,
    reserve,
    set_budget,
)

DIME = Decimal("0.10")


@pytest.mark.parametrize("cost", [(DIME, 0), (Decimal(0), 50_000)])
def test_background_work_leaves_half_for_the_founder(store, cost):
    def pay(in_background):
        with reserve(store, "Model", cost[0], None, tokens=cost[1], in_background=in_background):
            pass

    for in_background, why in (True, "kept for your questions"), (False, "too little left[.]"):
        for _ in range(5):
            pay(in_background)
        with pytest.raises(BudgetSpent, match=why):
            pay(in_background)


def test_parallel_calls_cannot_overshoot(store):
    def pay(_):
        try:
            with reserve(store, "Search", DIME, None):
                return True
        except BudgetSpent:
            return False

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(pay, range(30))) == 10
    spending = read_spending(store)
    assert spending.spent.day == spending.budget.day == 1
    assert [(each.of, each.calls) for each in spending.by_source] == [("Search", 10)]


def test_a_call_costs_what_it_settles_at_or_nothing_if_refused_or_all_after_a_crash(store):
    with reserve(store, "Search", DIME, None) as held:
        assert read_spending(store).spent.day == DIME  # committed before the call is made
        held.settle(Decimal("0.02"))
    with pytest.raises(Unreachable), reserve(store, "Search", DIME, None):
        raise Unreachable("Offline.")
    with pytest.raises(SystemExit), reserve(store, "Search", DIME, None):
        raise SystemExit
    assert read_spending(store).spent.day == Decimal("0.12")


def test_each_limit_holds_by_itself_and_passes(store):
    set_budget(store, Budget(day=Decimal(5), month=DIME, tokens=100))
    with reserve(store, "Search", DIME, None), reserve(store, "Model", Decimal(0), None, tokens=90):
        pass
    with pytest.raises(TemporaryError, match="This month's"), reserve(store, "Search", DIME, None):
        pass
    refused = reserve(store, "Model", Decimal(0), None, tokens=11)
    with pytest.raises(TemporaryError, match="100 tokens") as caught, refused:
        pass
    assert 0 < caught.value.retry_after <= 25 * 3600
    with store.transaction() as connection:
        connection.execute(text("UPDATE agent_spend SET day = day - 31"))
    with reserve(store, "Search", DIME, None, tokens=100):
        pass

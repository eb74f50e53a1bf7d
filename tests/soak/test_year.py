from crm_desktop.services.core.store import Location
from crm_desktop.services.features import housekeeping
from tests.soak import sizes
from tests.soak.year import a_year


def test_a_year_in_four_days_stays_within_bounds(new_database, tmp_path, qapp, monkeypatch):
    monkeypatch.setattr(housekeeping, "DAYS_KEPT", 1)
    places = [Location(tmp_path / name, new_database()) for name in ("here", "away", "hub")]
    with a_year(*places, seed=1) as year:
        year.live(2, apart=60)
        halfway = sizes.measure(year)
        year.live(2, apart=60)
        found = sizes.measure(year)
        year.come_back()
    # So few days are not alike, and only the full year shows that the others level off.
    steady = "Qt objects", "journal: routine change sets"
    for name, size in found.items():
        if size.limit or name in steady:
            assert size.value <= size.bound(halfway[name]), name
    assert found["journal: ids of deleted rows"].value > 0

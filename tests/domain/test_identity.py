"""What tells two people, companies or deals apart, and what does not."""

from datetime import UTC, date, datetime

import pytest

from crm_desktop.domain.duplicates.identity import RecordTraits, companies_differ, deals_differ
from crm_desktop.domain.duplicates.name_matching import names_differ
from crm_desktop.domain.pipelines import DealOutcome
from crm_desktop.domain.websites import parse_website, split_websites


@pytest.mark.parametrize(
    ("one", "other", "address"),
    [
        ("Robert Quill", "Bob Quill", "office@quill.example"),
        ("R. Quill", "Robert Quill", "office@quill.example"),
        ("Quill, Robert", "Dr. Robert J. Quill", "office@quill.example"),
        ("Jürgen Müller", "JUERGEN MUELLER", "jm@werk.example"),
        ("Иван Петров", "Ivan Petrov", "ip@zavod.example"),
        ("佐藤 花子", "Hanako Sato", "sato@shoji.example"),
        ("Tvale", "Tess Vale", "tvale@vale.example"),
        ("tess@vale.example", "Theresa Moor", "tess@vale.example"),
        ("Tess Vale", "Tess Moor", "tess.vale@mill.example"),
    ],
)
def test_spellings_of_one_name(one, other, address):
    assert not names_differ(one, other, address)
    assert not names_differ(other, one, address)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Tess Vale", "Tom Vale"),
        ("Paul Vale", "Paula Vale"),
        ("Tom Vale", "Tom Moor"),
        ("Tom A. Vale", "Tom B. Vale"),
        ("Tom Vale Jr.", "Tom Vale Sr."),
        ("Mr Vale", "Mrs Vale"),
        ("Guest 1", "Guest 12"),
        ("Иван Петров", "Tess Vale"),
        ("佐藤 花子", "佐藤 太郎"),
    ],
)
def test_names_of_two_people(one, other):
    assert names_differ(one, other, "home@vale.example")
    assert names_differ(other, one, "home@vale.example")


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("Tern", "Tern Robotics, Inc.", False),
        ("NBW", "North Bay Works", False),
        ("tern.example", "Tern Robotics", False),
        ("Tern Europe", "Tern Asia", True),
        ("Branch 1", "Branch 12", True),
    ],
)
def test_companies_at_one_domain(one, other, differ):
    pair = (RecordTraits((name,), addresses=("tern.example",)) for name in (one, other))
    assert companies_differ(*pair) is differ


def test_a_deal_moves_on_but_next_years_is_another():
    def deal(outcome, closes, **more):
        return RecordTraits(("Renewal",), outcome=outcome, close_date=closes, **more)

    won = deal(DealOutcome.WON, date(2025, 6, 30))
    assert not deals_differ(won, deal(DealOutcome.OPEN, date(2025, 5, 1)))
    assert deals_differ(won, deal(DealOutcome.OPEN, date(2026, 6, 30)))
    assert deals_differ(won, deal(DealOutcome.WON, date(2025, 9, 30)))
    assert deals_differ(won, deal(DealOutcome.LOST, date(2025, 6, 30)))
    assert deals_differ(won, deal(DealOutcome.OPEN, None, as_of=datetime(2025, 9, 1, tzinfo=UTC)))


@pytest.mark.parametrize(
    ("name", "site", "domain"),
    [
        ("Fig Deli", "https://m.facebook.com/profile.php?id=81", None),
        ("Fig Deli", "instagram.com/figs", None),
        ("Fig Deli", "https://www.tripadvisor.co.uk/Restaurant_Review-g1", None),
        ("Fig Deli", "https://apps.apple.com/gb/app/id12", None),
        ("Fig Deli", "https://market.example/sellers/4411", None),
        ("Fig Deli", "https://town.example/food/fig-deli", None),
        ("Fig Deli", "facebook.com", None),
        ("Fig Deli", "https://www.figdeli.example/shop/cheese", "figdeli.example"),
        ("Fig Deli", "https://lunch.example/en/home", "lunch.example"),
        ("GitHub, Inc.", "https://github.com/about", "github.com"),
    ],
)
def test_a_page_on_a_shared_host_is_a_link(name, site, domain):
    domains, links = split_websites(name, [parse_website(site)])
    assert (domains, len(links)) == (((domain,), 0) if domain else ((), 1))

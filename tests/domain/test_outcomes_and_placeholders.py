import pytest

from crm_desktop.domain import placeholders
from crm_desktop.domain.stage_outcomes import likely_outcome

WON = """Closed Won|7 - Closed Won|closedwon|Deal won|Won/Signed|Won 🎉|🏆|Signed|Contract signed
|5. Signed ✅|Won - pending payment|Closed - Won (not invoiced)|Gewonnen|Fermée gagnée|Cierre ganado
|Ganho|Vertrag unterschrieben|Customer|Paid|Wired|受注|Успешно реализовано|CLOSED_WON"""
LOST = """Closed-Lost to Competition|Lost - No budget|Closed Lost (No Decision)|Perdu|No deal|Passed
|Passed - too early|Churned|Not interested|Verloren|Closed: not won|Won't buy|❌|Disqualified
|Rejected by client|Went with a competitor|Kein Interesse|失注|Lost (we won the pilot)
|Closed - Dead"""
OPEN = """Not signed yet|Not yet won|Almost won|To be signed|Verbally won|NDA signed|Signed up|Won?
|Term sheet signed|Passed screening|Passed to legal|Demo (cancelled)|Contract sent|Closing|Closed
|Proposal|Noch nicht unterschrieben|Pas encore gagné|At risk of being lost|Win-back|Paid pilot
|Demo done ✅|Customer review|Wonderful lead|Qualified to buy|Screening|In Progress
|受注見込み|On hold"""


@pytest.mark.parametrize(("names", "outcome"), [(WON, "won"), (LOST, "lost"), (OPEN, None)])
def test_what_a_stage_means(names, outcome):
    assert [name for name in names.split("|") if likely_outcome(name.strip()) != outcome] == []


@pytest.mark.parametrize(
    ("name", "probability", "outcome"),
    [
        ("Closed", 100, "won"),
        ("Closed", 0, "lost"),
        ("Handover", 100, "won"),
        ("Verbal commit", 100, None),
        ("Nurture", 0, None),
    ],
)
def test_a_probability_settles_a_vague_stage(name, probability, outcome):
    assert likely_outcome(name, probability) == outcome


@pytest.mark.parametrize(
    ("test", "blanks", "real"),
    [
        (
            placeholders.is_placeholder_name,
            "N/A|n.a.|-|???|Unknown Unknown|TBD|none|k.A.|No Name|不明|null",
            "Na|Nan|Null|Li Na|Na Na|Nil|N. A.|Noname Rao|X|Ka",
        ),
        (
            placeholders.is_placeholder_employer,
            "Self-employed|Freelance|Selbstständig|Autónomo|Stealth Startup|None|—|Retired|个人",
            "Self Financial|Nonesuch|Independent Bank|3M|Null Labs|NA Holdings",
        ),
        (
            placeholders.is_placeholder_address,
            "noemail@noemail.com|no-email12@acme.example|none@none.com|na@na.com|no@email.com|N/A",
            "na@acme.example|nan@gmail.com|null@fern.example|ann@email.com|noemi@x.example",
        ),
        (
            placeholders.is_placeholder_phone,
            "000-000-0000|+1 (000) 000-0000|999-999-9999|123-456-7890|0|unknown",
            "+1 415 555 0100|020 7000 0000|13800000000|call Bo",
        ),
    ],
)
def test_placeholders(test, blanks, real):
    assert [text for text in blanks.split("|") if not test(text)] == []
    assert [text for text in real.split("|") if test(text)] == []

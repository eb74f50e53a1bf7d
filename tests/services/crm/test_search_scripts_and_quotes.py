import pytest

from crm_desktop.services.crm.search.records import search_records
from crm_desktop.services.features.search import search_mail
from tests.support.mail import ANN, ME, import_csv, import_mail, mail

BOB = "Bob Ray <bob@bolt.example>"
FORWARD = "FYI\n\n-----Original Message-----\nFrom: Al\nSent: Monday\nSubject: Parts\n\n{}"
SPELLINGS = {
    "إِبْرَاهِيم": "ابراهيم",
    "فاطمة": "فاطمه",
    "مصطفى": "مصطفي",
    "کـریم": "كريم",
    "שָׁלוֹם": "שלום",
    "אברהם": "אַבְרָהָם",
}


def subjects(store, typed):
    return [hit.title for hit in search_mail(store, typed, 10)]


def test_arabic_and_hebrew_are_found_however_they_are_written(store):
    rows = (f"{name},p{number}@gmail.com\n" for number, name in enumerate(SPELLINGS))
    import_csv(store, "Name,Email\n" + "".join(rows))
    import_mail(store, [mail(ANN, ME, f"To {name} now", subject=name) for name in SPELLINGS])
    for written, typed in SPELLINGS.items():
        assert [hit.name for hit in search_records(store, typed, 5)] == [written]
        assert subjects(store, typed) == subjects(store, written) == [written]


@pytest.mark.parametrize("order", [1, -1])
def test_quoted_text_is_found_only_where_it_is_no_repeat(store, order):
    first = mail(ANN, ME, "The flange is late.", subject="Flange", days_ago=9)
    reply = mail(
        ME, ANN, "Oh.\n\n> The flange is late.", subject="Re", References=first["Message-ID"]
    )
    repeat = mail(ME, BOB, FORWARD.format("The flange is late."), subject="Fw: repeat")
    news = mail(BOB, ME, FORWARD.format("Each flange needs a gasket."), subject="Fw: news")
    thanks = mail(
        ME,
        BOB,
        "Thanks.\n\n> Each flange needs a gasket.",
        subject="Re: news",
        days_ago=1,
        References=news["Message-ID"],
    )
    for each in [first, reply, repeat, news, thanks][::order]:
        import_mail(store, [each])
    assert subjects(store, "flange") == ["Flange", "Fw: news"]
    assert subjects(store, '"flange is late"') == ["Flange"]
    assert subjects(store, '"needs a gasket"') == ["Fw: news"]
    (hit,) = search_mail(store, "fyi gask", 10)
    assert "needs a gasket" in hit.passage.text

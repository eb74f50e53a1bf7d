from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from crm_desktop.domain.claims import Claim, Status, claim_key, settle_field
from crm_desktop.domain.evidence import Band, Kind, band, score
from crm_desktop.domain.fields import Field, FieldType, built_in
from crm_desktop.domain.gate import Observation, Refusal, Subject, cite
from crm_desktop.domain.gate.subject_match import may_picture
from crm_desktop.domain.ownership import Stamp
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.web_pages import Origin, Page, statements

NOW = datetime(2027, 1, 1, tzinfo=UTC)
PLACE = ("Acme Robotics",), ("acme.example",)
ANN = Subject(uuid4(), "Ann Lee", frozenset({"ann@acme.example"}), RecordKind.CONTACT, *PLACE)
ACME = Subject(uuid4(), "Acme Robotics", frozenset(), RecordKind.COMPANY, *PLACE)
URL = "https://www.linkedin.com/in/ann-lee-4b2"
FOUNDED = Field("custom_1", "Founded", FieldType.NUMBER, custom_id=uuid4())
FITS = Field("custom_2", "Good fit", FieldType.CHECKBOX, custom_id=uuid4())


def profile(
    origin, name="Ann Lee", employer="Acme Robotics Inc.", address=None, title="CTO", **more
):
    stated = statements({"name": name, "title": title, "past_job": "CEO at Initech"}.items())
    addresses = frozenset(filter(None, [address]))
    page = Page(origin, f"https://{origin}.example/a", "", NOW, stated, "", addresses, (employer,))
    return replace(page, **more)


def page(prose, url="https://news.example/a", origin=Origin.SITE, **stated):
    return Page(origin, url, prose[:40], NOW, statements(stated.items()), prose)


def proof(seen, value="CTO", quote=None, field="title", subject=ANN):
    field = built_in(subject.kind, field) if isinstance(field, str) else field
    return [receipt.evidence for receipt in cite(subject, field, value, seen, quote or value)]


def kinds(*claim, **more):
    return [item.kind for item in proof(*claim, **more)]


@pytest.mark.parametrize(
    ("seen", "kind", "strength"),
    [
        (profile(Origin.GRAVATAR, "ann", "", "ann@acme.example"), Kind.EMAIL_MATCH, Band.VERIFIED),
        (profile(Origin.LINKEDIN), Kind.LINKEDIN, Band.VERIFIED),
        (profile(Origin.GITHUB, employer="acme"), Kind.GITHUB, Band.PROBABLE),
        (profile(Origin.LINKEDIN, "Bo Chen"), Kind.EMPLOYER_ONLY, Band.NONE),
        (profile(Origin.GITHUB, "Ann"), Kind.EMPLOYER_ONLY, Band.NONE),
    ],
)
def test_a_profile_is_worth_what_ties_it_to_them(seen, kind, strength):
    assert (kinds(seen), band(proof(seen))) == ([kind], strength)
    assert may_picture(ANN, seen) == (kind is Kind.EMAIL_MATCH)


@pytest.mark.parametrize("origin", [Origin.LINKEDIN, Origin.GITHUB, Origin.GRAVATAR])
def test_a_namesakes_profile_proves_nothing(origin):
    with pytest.raises(Refusal, match="namesake"):
        proof(profile(origin, employer="Acme Dental", address="ann@other.example"))


def test_only_a_whole_field_is_primary():
    for seen in (profile(Origin.LINKEDIN), profile(Origin.LINKEDIN, title="Assistant to the CEO")):
        with pytest.raises(Refusal, match="whole title"):
            proof(seen, "CEO")
    assert kinds(profile(Origin.LINKEDIN, prose="Future CFO."), "CFO") == [Kind.WEB_CLAIM]
    with pytest.raises(Refusal, match="not in that observation"):
        proof(profile(Origin.LINKEDIN), "COO")


def test_a_page_must_name_them_and_only_ever_suggests():
    text = "Ann Lee, CTO of Acme Robotics, spoke. Bo Chen, CFO, did not."
    sites = (page(text, f"https://news{n}.example/") for n in range(9))
    found = [item for each in sites for item in proof(each, quote="Ann Lee, CTO")]
    assert ({item.kind for item in found}, band(found)) == ({Kind.WEB_CLAIM}, Band.PROBABLE)
    with pytest.raises(Refusal, match="does not name"):
        proof(page(text), "CFO", "Bo Chen, CFO")


def test_a_search_and_a_handle_add_up_to_a_suggestion():
    result = page("Ann Lee | LinkedIn", URL, Origin.SEARCH, linkedin_url=URL)
    found = proof(replace(result, searched_for=ANN.id), URL, field="linkedin_url")
    assert ([item.kind for item in found], score(found)) == ([Kind.HANDLE, Kind.SEARCH], 0.5775)
    assert kinds(result, URL, field="linkedin_url") == [Kind.HANDLE]
    other = "https://www.linkedin.com/in/bochen"
    result = page("Bo Chen | LinkedIn", other, Origin.SEARCH, linkedin_url=other)
    with pytest.raises(Refusal):
        proof(replace(result, searched_for=ANN.id), other, field="linkedin_url")


def test_only_the_companys_own_domain_is_its_own_site():
    def industry(url, value="Robotics", **more):
        seen = page("Pricing", url, industry="Robotics", **more)
        return kinds(seen, value, field="industry", subject=ACME)

    assert industry("https://www.acme.example/") == [Kind.OWN_SITE]
    assert industry("https://acme.example/", "Pricing") == [Kind.WEB_CLAIM]
    for host in ("forum.acme.example", "acme.example.evil.example", "notacme.example"):
        with pytest.raises(Refusal):
            industry(f"https://{host}/")
    with pytest.raises(Refusal):
        industry("https://acme.example/", origin=Origin.SEARCH)
    assert kinds(page("Ann Lee, CTO", "https://acme.example/"), quote="Ann Lee, CTO") == [
        Kind.WEB_CLAIM
    ]


def test_custom_fields_pass_the_same_gate():
    site = page("Founded: 2014\nWe sold 900 robots. Yes!", "https://acme.example/")
    assert kinds(site, "2014", field=FOUNDED, subject=ACME) == [Kind.OWN_SITE]
    assert kinds(site, "900", field=FOUNDED, subject=ACME) == [Kind.WEB_CLAIM]
    opinion = proof(site, "yes", "robots. Yes!", FITS, ACME)
    assert ([item.kind for item in opinion], band(opinion)) == ([Kind.JUDGEMENT], Band.POSSIBLE)
    assert band(opinion + proof(profile(Origin.GITHUB))) is Band.PROBABLE
    mail = Observation(uuid4(), "ann@acme.example", "Ann Lee", NOW, "", "We need forty robots.")
    assert kinds(mail, "yes", "forty robots", FITS) == [Kind.JUDGEMENT]
    for seen in (page("forty robots"), replace(mail, sender="x@other.example")):
        with pytest.raises(Refusal):
            proof(seen, "yes", "forty robots", FITS, ACME)
    with pytest.raises(Refusal, match="not a number"):
        proof(site, "Founded", field=FOUNDED, subject=ACME)


def test_a_source_contradicts_within_90_days_but_a_namesake_never():
    def fate(rival):
        claims = [Claim(uuid4(), each[0].value, tuple(each)) for each in (proved, rival)]
        return settle_field(claims, Stamp(), None)[claims[0].id]

    proved = proof(profile(Origin.LINKEDIN))
    other = profile(Origin.GRAVATAR, address="ann@acme.example", title="CFO")
    assert fate(proof(other, "CFO")) is Status.SUGGESTED
    assert fate(proof(replace(other, at=NOW - timedelta(days=91)), "CFO")) is Status.APPLIED
    assert (
        fate(proof(page("Ann Lee, CFO of Acme Robotics"), "CFO", "Ann Lee, CFO"))
        is Status.SUGGESTED
    )
    assert fate(proof(page("Ann Lee, Dentist"), "Dentist", "Ann Lee, Dentist")) is Status.APPLIED
    colleague = profile(Origin.LINKEDIN, "Bo Chen", title="CFO", at=NOW + timedelta(days=1))
    assert fate(proof(colleague, "CFO")) is Status.APPLIED
    assert claim_key("title", "VP Sales") == claim_key("title", "Vice President of Sales")

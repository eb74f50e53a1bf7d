from dataclasses import replace
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from crm_desktop.domain.claims import Claim, ClaimStatus, claim_key, resolve_field_claims
from crm_desktop.domain.evidence import ConfidenceBand, EvidenceKind, confidence_band, score
from crm_desktop.domain.fields import Field, FieldType, built_in
from crm_desktop.domain.gate import Observation, Refusal, Subject, check_citation
from crm_desktop.domain.gate.web import may_use_picture
from crm_desktop.domain.ownership import Stamp
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.web_pages import PageOrigin, WebPage, statements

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
    page = WebPage(
        origin, f"https://{origin}.example/a", "", NOW, stated, "", addresses, (employer,)
    )
    return replace(page, **more)


def page(prose, url="https://news.example/a", origin=PageOrigin.SITE, **stated):
    return WebPage(origin, url, prose[:40], NOW, statements(stated.items()), prose)


def proof(seen, value="CTO", quote=None, field="title", subject=ANN):
    field = built_in(subject.kind, field) if isinstance(field, str) else field
    return [
        receipt.evidence for receipt in check_citation(subject, field, value, seen, quote or value)
    ]


def kinds(*claim, **more):
    return [item.kind for item in proof(*claim, **more)]


@pytest.mark.parametrize(
    ("seen", "kind", "strength"),
    [
        (
            profile(PageOrigin.GRAVATAR, "ann", "", "ann@acme.example"),
            EvidenceKind.EMAIL_MATCH,
            ConfidenceBand.VERIFIED,
        ),
        (profile(PageOrigin.LINKEDIN), EvidenceKind.LINKEDIN, ConfidenceBand.VERIFIED),
        (profile(PageOrigin.GITHUB, employer="acme"), EvidenceKind.GITHUB, ConfidenceBand.PROBABLE),
        (profile(PageOrigin.LINKEDIN, "Bo Chen"), EvidenceKind.EMPLOYER_ONLY, ConfidenceBand.NONE),
        (profile(PageOrigin.GITHUB, "Ann"), EvidenceKind.EMPLOYER_ONLY, ConfidenceBand.NONE),
    ],
)
def test_a_profile_is_worth_what_ties_it_to_them(seen, kind, strength):
    assert (kinds(seen), confidence_band(proof(seen))) == ([kind], strength)
    assert may_use_picture(ANN, seen) == (kind is EvidenceKind.EMAIL_MATCH)


@pytest.mark.parametrize("origin", [PageOrigin.LINKEDIN, PageOrigin.GITHUB, PageOrigin.GRAVATAR])
def test_a_namesakes_profile_proves_nothing(origin):
    with pytest.raises(Refusal, match="namesake"):
        proof(profile(origin, employer="Acme Dental", address="ann@other.example"))


def test_only_a_whole_field_is_primary():
    for seen in (
        profile(PageOrigin.LINKEDIN),
        profile(PageOrigin.LINKEDIN, title="Assistant to the CEO"),
    ):
        with pytest.raises(Refusal, match="whole title"):
            proof(seen, "CEO")
    assert kinds(profile(PageOrigin.LINKEDIN, prose="Future CFO."), "CFO") == [
        EvidenceKind.WEB_CLAIM
    ]
    with pytest.raises(Refusal, match="not in that observation"):
        proof(profile(PageOrigin.LINKEDIN), "COO")


def test_a_page_must_name_them_and_only_ever_suggests():
    text = "Ann Lee, CTO of Acme Robotics, spoke. Bo Chen, CFO, did not."
    sites = (page(text, f"https://news{n}.example/") for n in range(9))
    found = [item for each in sites for item in proof(each, quote="Ann Lee, CTO")]
    assert ({item.kind for item in found}, confidence_band(found)) == (
        {EvidenceKind.WEB_CLAIM},
        ConfidenceBand.PROBABLE,
    )
    with pytest.raises(Refusal, match="does not name"):
        proof(page(text), "CFO", "Bo Chen, CFO")


def test_a_search_and_a_handle_add_up_to_a_suggestion():
    result = page("Ann Lee | LinkedIn", URL, PageOrigin.SEARCH, linkedin_url=URL)
    found = proof(replace(result, searched_for=ANN.id), URL, field="linkedin_url")
    assert ([item.kind for item in found], score(found)) == (
        [EvidenceKind.HANDLE, EvidenceKind.SEARCH],
        0.5775,
    )
    assert kinds(result, URL, field="linkedin_url") == [EvidenceKind.HANDLE]
    other = "https://www.linkedin.com/in/bochen"
    result = page("Bo Chen | LinkedIn", other, PageOrigin.SEARCH, linkedin_url=other)
    with pytest.raises(Refusal):
        proof(replace(result, searched_for=ANN.id), other, field="linkedin_url")


def test_only_the_companys_own_domain_is_its_own_site():
    def industry(url, value="Robotics", **more):
        seen = page("Pricing", url, industry="Robotics", **more)
        return kinds(seen, value, field="industry", subject=ACME)

    assert industry("https://www.acme.example/") == [EvidenceKind.OWN_SITE]
    assert industry("https://acme.example/", "Pricing") == [EvidenceKind.WEB_CLAIM]
    for host in ("forum.acme.example", "acme.example.evil.example", "notacme.example"):
        with pytest.raises(Refusal):
            industry(f"https://{host}/")
    with pytest.raises(Refusal):
        industry("https://acme.example/", origin=PageOrigin.SEARCH)
    assert kinds(page("Ann Lee, CTO", "https://acme.example/"), quote="Ann Lee, CTO") == [
        EvidenceKind.WEB_CLAIM
    ]


def test_custom_fields_pass_the_same_gate():
    site = page("Founded: 2014\nWe sold 900 robots. Yes!", "https://acme.example/")
    assert kinds(site, "2014", field=FOUNDED, subject=ACME) == [EvidenceKind.OWN_SITE]
    assert kinds(site, "900", field=FOUNDED, subject=ACME) == [EvidenceKind.WEB_CLAIM]
    opinion = proof(site, "yes", "robots. Yes!", FITS, ACME)
    assert ([item.kind for item in opinion], confidence_band(opinion)) == (
        [EvidenceKind.JUDGEMENT],
        ConfidenceBand.POSSIBLE,
    )
    assert confidence_band(opinion + proof(profile(PageOrigin.GITHUB))) is ConfidenceBand.PROBABLE
    mail = Observation(uuid4(), "ann@acme.example", "Ann Lee", NOW, "", "We need forty robots.")
    assert kinds(mail, "yes", "forty robots", FITS) == [EvidenceKind.JUDGEMENT]
    for seen in (page("forty robots"), replace(mail, sender="x@other.example")):
        with pytest.raises(Refusal):
            proof(seen, "yes", "forty robots", FITS, ACME)
    with pytest.raises(Refusal, match="not a number"):
        proof(site, "Founded", field=FOUNDED, subject=ACME)


def test_a_source_contradicts_within_90_days_but_a_namesake_never():
    def fate(rival):
        claims = [Claim(uuid4(), each[0].value, tuple(each)) for each in (proved, rival)]
        return resolve_field_claims(claims, Stamp(), None)[claims[0].id]

    proved = proof(profile(PageOrigin.LINKEDIN))
    other = profile(PageOrigin.GRAVATAR, address="ann@acme.example", title="CFO")
    assert fate(proof(other, "CFO")) is ClaimStatus.SUGGESTED
    assert fate(proof(replace(other, at=NOW - timedelta(days=91)), "CFO")) is ClaimStatus.APPLIED
    assert (
        fate(proof(page("Ann Lee, CFO of Acme Robotics"), "CFO", "Ann Lee, CFO"))
        is ClaimStatus.SUGGESTED
    )
    assert (
        fate(proof(page("Ann Lee, Dentist"), "Dentist", "Ann Lee, Dentist")) is ClaimStatus.APPLIED
    )
    colleague = profile(PageOrigin.LINKEDIN, "Bo Chen", title="CFO", at=NOW + timedelta(days=1))
    assert fate(proof(colleague, "CFO")) is ClaimStatus.APPLIED
    assert claim_key("title", "VP Sales") == claim_key("title", "Vice President of Sales")

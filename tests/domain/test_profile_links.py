import pytest

from crm_desktop.domain.profile_links import linkedin_url, social_url


@pytest.mark.parametrize(
    "text",
    [
        "linkedin.com/in/ann-lee",
        "Profile <http://de.LinkedIn.com/in/Ann-Lee/?trk=mail>.",
        "https://filter.example/?url=https%3A%2F%2Fwww.linkedin.com%2Fin%2Fann-lee&data=1",
    ],
)
def test_a_profile_has_one_form(text):
    assert linkedin_url(text) == "https://www.linkedin.com/in/ann-lee"


@pytest.mark.parametrize(
    "text", ["linkedin.com/company/acme", "notlinkedin.com/in/ann", "x.example/linkedin.com/in/ann"]
)
def test_other_links_are_no_profile(text):
    assert linkedin_url(text) is None


@pytest.mark.parametrize(
    ("link", "account"),
    [
        ("https://www.Twitter.com/Acme/?ref=site", "https://x.com/acme"),
        ("https://www.youtube.com/channel/UCaB-9xZ/", "https://youtube.com/channel/UCaB-9xZ"),
        ("https://www.facebook.com/profile.php?id=1234", None),
        ("https://www.youtube.com/playlist?list=PL12", None),
    ],
)
def test_an_account_is_kept_only_in_a_form_that_still_leads_to_it(link, account):
    assert social_url(link) == account

"""Builds a `WebPage` from a LinkedIn profile, whichever service read it."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from crm_desktop.domain.web_pages import PageOrigin, WebPage, profile_links, prose, statements

MOST_JOBS = 20


class LinkedinPosition(NamedTuple):
    title: str
    employer: str
    is_current: bool
    span: str = ""
    domain: str = ""


def profile_page(
    url: str,
    name: str,
    at: datetime,
    jobs: Sequence[LinkedinPosition],
    *,
    about: str,
    location: str,
    picture: str,
    email: str = "",
    links: Iterable[str] = (),
) -> WebPage:
    """The first current job gives the title and the employer. Others are only listed."""
    jobs = jobs[:MOST_JOBS]
    main = next((job for job in jobs if job.is_current), LinkedinPosition("", "", True))
    fields = {"name": name, "email": email, "title": main.title, "employer": main.employer}
    history = (("job" if job.is_current else "past_job", _line(job)) for job in jobs if job.title)
    accounts = (link for link in profile_links(links) if link[0] == "links")
    stated = [*fields.items(), ("location", location), ("linkedin_url", url), *accounts, *history]
    return WebPage(
        PageOrigin.LINKEDIN,
        url,
        prose(f"{name[:150]} on LinkedIn"),
        at,
        statements(stated),
        prose(about[:3000]),
        frozenset(filter(None, [email.strip().lower()])),
        tuple(each for job in jobs for each in (job.employer, job.domain) if each),
        tuple(filter(None, [picture])),
    )


def _line(job: LinkedinPosition) -> str:
    return f"{job.title} at {job.employer}" + (f" ({job.span})" if job.span else "")

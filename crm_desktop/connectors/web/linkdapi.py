"""LinkedIn profiles from LinkdAPI, through RapidAPI. Its failures may come with status 200."""

from collections.abc import Iterator
from typing import TypeVar
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from crm_desktop.connectors.http import HttpService, RequestLogger
from crm_desktop.connectors.web.json_replies import (
    LARGEST_JSON,
    JsonReply,
    parse_reply,
    parse_source_date,
)
from crm_desktop.connectors.web.linkedin import LinkedinPosition, profile_page
from crm_desktop.domain.profile_links import handle_of
from crm_desktop.domain.service_errors import NeedsUserAction, ServiceError
from crm_desktop.domain.web_pages import WebPage

API = "https://linkdapi-best-unofficial-linkedin-api.p.rapidapi.com"


class _Camel(JsonReply):
    model_config = ConfigDict(alias_generator=to_camel)


class _Place(_Camel):
    full_location: str = ""


class _Overview(_Camel):
    urn: str = ""
    full_name: str = ""
    headline: str = ""
    location: _Place = _Place()
    picture: str = Field(default="", alias="profilePictureURL")


class _Span(_Camel):
    present: bool = False


class _Position(_Camel):
    title: str = ""
    company_name: str = ""
    duration: str = ""
    duration_parsed: _Span = _Span()
    positions: tuple["_Position", ...] = ()

    def jobs(self) -> Iterator[LinkedinPosition]:
        """Several positions at one company are listed inside it."""
        for each in self.positions or (self,):
            yield LinkedinPosition(
                each.title, self.company_name, each.duration_parsed.present, each.duration
            )


class _Career(_Camel):
    experience: tuple[_Position, ...] = ()


class _Envelope(_Camel):
    success: bool
    status_code: int = 200
    message: str = ""

    @property
    def is_absent(self) -> bool:
        return self.status_code == 404 or any(
            words in self.message.lower() for words in ("not found", "exist", "cannot be displayed")
        )


class _OverviewReply(_Envelope):
    data: _Overview = _Overview()


class _CareerReply(_Envelope):
    data: _Career = _Career()


E = TypeVar("E", bound=_Envelope)


def by_url(log_request: RequestLogger, key: str, url: str) -> list[WebPage]:
    headers = {"x-rapidapi-key": key, "x-rapidapi-host": urlsplit(API).hostname}
    with HttpService("LinkdAPI", log_request, seconds=20, headers=headers) as service:
        found = _get(service, "overview", _OverviewReply, username=handle_of(url)).data
        if not found.urn:
            return []
        career = _get(service, "full-experience", _CareerReply, urn=found.urn).data
    jobs = [job for position in career.experience for job in position.jobs()]
    place = found.location.full_location
    return [
        profile_page(
            url,
            found.full_name,
            parse_source_date(),
            jobs,
            about=found.headline,
            location=place,
            picture=found.picture,
        )
    ]


def _get(service: HttpService, part: str, shape: type[E], **query: str) -> E:
    response = service.send("GET", f"{API}/api/v1/profile/{part}", params=query, limit=LARGEST_JSON)
    if response.status_code == 429 and "quota" in response.text:
        raise NeedsUserAction("Your plan's quota for LinkdAPI on RapidAPI is used up.")
    if response.status_code == 403:
        raise NeedsUserAction(
            "RapidAPI refused the key. Check it, and that it subscribes to LinkdAPI."
        )
    reply = parse_reply(service, response, shape)
    if not reply.success and not reply.is_absent:
        raise ServiceError("LinkdAPI could not read the profile.")
    return reply

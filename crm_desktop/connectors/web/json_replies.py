"""Validates a web source's JSON, in which any field may be missing or null."""

from datetime import UTC, datetime
from typing import Any, TypeVar

import httpx
from pydantic import BaseModel, ValidationError, model_validator

from crm_desktop.connectors.http import HttpService, MalformedResponse

LARGEST_JSON = 2 << 20


class JsonReply(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: Any) -> Any:
        return (
            {k: v for k, v in given.items() if v is not None} if isinstance(given, dict) else given
        )


R = TypeVar("R", bound=JsonReply)


def parse_reply(service: HttpService, response: httpx.Response, shape: type[R]) -> R:
    try:
        return shape.model_validate(service.json(service.require_success(response)))
    except ValidationError:
        raise MalformedResponse.by(service.name) from None


def parse_source_date(stated: str = "") -> datetime:
    """A source's own date if it gives one, and never later than now."""
    now = datetime.now(UTC)
    try:
        moment = datetime.fromisoformat(stated)
    except ValueError:
        return now
    return min(now, moment if moment.tzinfo else moment.replace(tzinfo=UTC))

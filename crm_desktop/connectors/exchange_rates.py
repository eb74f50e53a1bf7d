"""Exchange rates from Frankfurter, which needs no key. It is sent two currencies and a day."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal

from crm_desktop.domain.money import PublishedRate
from crm_desktop.domain.service_errors import ServiceError

SERVICE = "https://api.frankfurter.dev"
PURPOSE = "Fetch an exchange rate"

_TIMEOUT_SECONDS = 8


class NoSuchRate(ServiceError):
    """The service has no rate for this pair, so a retry will not help."""


def fetch_rate(
    log_request: Callable[[str], object], base: str, quote: str, day: date | None = None
) -> PublishedRate:
    """What one unit of `base` was worth in `quote` on that day, or else most lately."""
    from crm_desktop.connectors.http import HttpService

    asked = {"base": base, "quotes": quote} | ({"date": day.isoformat()} if day else {})
    with HttpService("The rate service", log_request, seconds=_TIMEOUT_SECONDS) as service:
        response = service.send("GET", f"{SERVICE}/v2/rates", params=asked)
        if response.status_code not in (404, 422):
            service.require_success(response)
    try:
        rows = response.json(parse_float=Decimal) if response.is_success else []
        found = [
            PublishedRate(Decimal(row["rate"]), date.fromisoformat(row["date"]))
            for row in rows
            if (row["base"], row["quote"]) == (base, quote) and 0 < row["rate"] < 10**9
        ]
    except (ValueError, TypeError, KeyError) as error:
        raise ServiceError("The rate service gave an answer that cannot be read.") from error
    if not found:
        raise NoSuchRate(f"The rate service has no rate from {base} to {quote}. Type one.")
    return max(found, key=lambda each: each.day)

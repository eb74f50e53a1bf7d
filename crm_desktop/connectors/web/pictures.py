"""Downloads photos and logos safely, and re-encodes them as small PNGs."""

from collections.abc import Callable
from io import BytesIO

from crm_desktop.connectors.http import RequestLogger
from crm_desktop.connectors.web.safe_fetch import fetch
from crm_desktop.domain.service_errors import ServiceError

LARGEST_FILE = 2_000_000
MOST_PIXELS = 16_000_000
SIDE = 128

_FORMATS = "PNG", "JPEG", "GIF", "WEBP"
_TYPES = [
    f"image/{each}"
    for each in ("png", "jpeg", "jpg", "gif", "webp", "x-icon", "vnd.microsoft.icon")
]


def fetch_picture(
    url: str, log_request: RequestLogger, permit: Callable[[str], object] | None = None
) -> bytes | None:
    """A PNG, or none if there is no picture there."""
    response = fetch(url, log_request, limit=LARGEST_FILE, types=_TYPES, permit=permit)
    return thumbnail(response.content) if response.is_success else None


def thumbnail(content: bytes) -> bytes:
    """Re-encodes the pixels alone, so that the window never decodes a stranger's file."""
    from PIL import Image

    try:
        with Image.open(BytesIO(content), formats=(*_FORMATS, "ICO")) as image:
            if image.width * image.height > MOST_PIXELS:
                raise ServiceError("The picture is too large.")
            image.thumbnail((SIDE, SIDE))
            pixels = image.convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ServiceError("The picture cannot be read.") from error
    pixels.info.clear()
    pixels.save(drawn := BytesIO(), "PNG")
    return drawn.getvalue()

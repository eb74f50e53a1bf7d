"""Writes an export as a JSON array, one object a line, without holding it in memory."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TextIO

encode_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=str).encode


def write_json(items: Iterable[Mapping[str, Any]], out: TextIO) -> None:
    opening = "[\n"
    for item in items:
        out.write(opening + encode_json(item))
        opening = ",\n"
    out.write("[]\n" if opening == "[\n" else "\n]\n")

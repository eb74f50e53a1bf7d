"""Flattens very deeply nested HTML, whose parsing time is quadratic in its depth."""

import re
from collections import Counter

_DEEPEST = 2000
_NESTING_TAG = re.compile(
    r"<(/?)(?!br|img|hr|p\b|li\b|t[dr]\b|meta|input|wbr|col)([a-z][^\s/<>]*)", re.IGNORECASE
)
_BREAKING_TAG = re.compile(r"<(?:br|/?div|/?p|/tr|/li)\b[^<>]*+>", re.IGNORECASE)
_OTHER_TAG = re.compile(r"<(?!br>|/?style|/?script)/?[a-z][^<>]*+>?", re.IGNORECASE)


def flatten_deep_html(html: str) -> str:
    return _OTHER_TAG.sub("", _BREAKING_TAG.sub("<br>", html)) if _is_too_deep(html) else html


def _is_too_deep(html: str) -> bool:
    if html.count("<") < _DEEPEST:
        return False
    unclosed: Counter[str] = Counter()
    depth = 0
    for closing, name in _NESTING_TAG.findall(html.lower()):
        if not closing or unclosed[name]:  # A stray end tag closes nothing.
            step = -1 if closing else 1
            unclosed[name] += step
            if (depth := depth + step) > _DEEPEST:
                return True
    return False

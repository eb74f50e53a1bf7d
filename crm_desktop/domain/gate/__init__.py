"""The evidence gate: does this quote, in this source, say this about this record?

Start at `check_citation` in `citations`, which returns receipts or raises `Refusal`. `web` has the
rules for pages and profiles, and `sentences` those for the points of a brief.
"""

from crm_desktop.domain.gate.citations import (
    Citable,
    Observation,
    check_citation,
    check_mail_citation,
)
from crm_desktop.domain.gate.types import PageExcerpt, Receipt, Refusal, Subject

__all__ = [
    "Citable",
    "Observation",
    "PageExcerpt",
    "Receipt",
    "Refusal",
    "Subject",
    "check_citation",
    "check_mail_citation",
]

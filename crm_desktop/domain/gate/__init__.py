"""The evidence gate: does this quote, in this source, say this about this record?

Start at `check_citation` in `citations`, which returns receipts or raises `Refusal`. `web` has the
rules for pages and profiles, and `sentences` those for the points of a brief.
"""

from crm_desktop.domain.gate.citations import Cited, cite
from crm_desktop.domain.gate.mail import Observation, check
from crm_desktop.domain.gate.types import Excerpt, Receipt, Refusal, Subject

__all__ = ["Cited", "Excerpt", "Observation", "Receipt", "Refusal", "Subject", "check", "cite"]

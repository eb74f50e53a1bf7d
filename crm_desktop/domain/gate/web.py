"""The gate's rules for pages and profiles: whom one is about, and what its quotes prove."""

from dataclasses import dataclass

from crm_desktop.domain.claims import LINKS, claim_key
from crm_desktop.domain.evidence import JUDGE, Evidence, Kind
from crm_desktop.domain.fields import Field
from crm_desktop.domain.gate import subject_match
from crm_desktop.domain.gate.types import Excerpt, Receipt, Refusal, Subject, is_labelled
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.web_pages import Origin, Page, Statement

EXCERPT_MARGIN = 600
_SHORTEST_DESCRIPTION = 8  # words
_UNNAMED = "The quote does not name them, and nothing else ties that page to them."


def is_about(subject: Subject, page: Page, quote: str) -> bool:
    """Whether the quote is from the subject's own site or profile, or names them elsewhere."""
    kind = subject_match.profile_kind(subject, page) if page.is_profile else None
    is_theirs = subject_match.is_own_site(subject, page) or kind not in (None, Kind.EMPLOYER_ONLY)
    return is_theirs or (not page.is_profile and subject_match.names(quote, subject))


@dataclass(frozen=True)
class PageQuote:
    subject: Subject
    field: Field
    value: str
    page: Page
    quote: str

    def prove(self) -> list[Receipt]:
        """The receipts for a quote that is in the page and holds the value."""
        if self.subject.kind is RecordKind.COMPANY:
            return [self._about_company()]
        if self.page.is_profile:
            return self._from_profile()
        if self.page.origin is Origin.SEARCH and self._whole_statement() is not None:
            return self._from_search()
        return [self._third_party_claim()]

    def judge(self) -> Receipt:
        """The receipt for a value that the agent inferred. The quote must be about the subject."""
        if not is_about(self.subject, self.page, self.quote):
            raise Refusal(_UNNAMED)
        return self._receipt(Kind.JUDGEMENT, self.page.text.find(self.quote), JUDGE, trusted=False)

    def _about_company(self) -> Receipt:
        if not subject_match.is_own_site(self.subject, self.page):
            return self._third_party_claim()
        if (start := self._whole_statement()) is not None:
            return self._receipt(Kind.OWN_SITE, start)
        start = self._in_prose()
        if start >= 0 and self._is_whole_segment(start):
            return self._receipt(Kind.OWN_SITE, start)
        # Any word of a site can be quoted, so one that is picked out of it only suggests.
        return self._receipt(Kind.WEB_CLAIM, self.page.text.find(self.quote))

    def _from_profile(self) -> list[Receipt]:
        kind, start = subject_match.profile_kind(self.subject, self.page), self._whole_statement()
        if kind is None:
            if start is not None and (handle := self._handle(start)):
                return handle
            raise Refusal("Nothing but a name ties that profile to them. It may be a namesake's.")
        is_theirs = kind is not Kind.EMPLOYER_ONLY
        if start is None:
            if (start := self._in_prose()) < 0:
                raise Refusal(f"The profile does not give that as a whole {self.field.key}.")
            if is_theirs and not self._is_whole_segment(start):
                kind = Kind.WEB_CLAIM
        # A colleague's profile is a source apart, or it would replace what their own says.
        return [self._receipt(kind, start, "" if is_theirs else self.page.url, trusted=is_theirs)]

    def _from_search(self) -> list[Receipt]:
        start, page = self._whole_statement() or 0, self.page
        found = self._handle(start)
        if page.searched_for == self.subject.id and subject_match.names(page.title, self.subject):
            found.append(self._receipt(Kind.SEARCH, start, f"search for {page.url}", trusted=False))
        if not found:
            raise Refusal("Neither that result's title nor its handle is this person's name.")
        return found

    def _handle(self, start: int) -> list[Receipt]:
        is_link = self.field.key in (LINKS, "linkedin_url")
        if is_link and subject_match.handle_spells(self.value, self.subject.name):
            return [self._receipt(Kind.HANDLE, start, self.value, trusted=False)]
        return []

    def _third_party_claim(self) -> Receipt:
        subject, page = self.subject, self.page
        if (start := self._in_prose()) < 0 or not subject_match.names(self.quote, subject):
            raise Refusal(_UNNAMED)
        # Without the employer it may be a namesake, who must not contradict what is proved.
        placed = page.host in subject.domains or (
            subject.kind is RecordKind.CONTACT and subject_match.names_employer(page.text, subject)
        )
        return self._receipt(Kind.WEB_CLAIM, start, trusted=placed)

    def _in_prose(self) -> int:
        return self.page.text.find(self.quote, self.page.prose_start)

    def _whole_statement(self) -> int | None:
        """Where the quote starts, if it touches a statement of just this field and value."""
        at, key = 0, claim_key(self.field.key, self.value)
        for each in self.page.statements:
            end = at + len(each.line)
            if self._is_field_of(each) and claim_key(self.field.key, each.value) == key:
                start = self.page.text.find(self.quote, max(0, at - len(self.quote) + 1))
                if 0 <= start < end:
                    return start
            at = end + 1
        return None

    def _is_field_of(self, statement: Statement) -> bool:
        return statement.field == (
            self.field.label.lower() if self.field.custom_id else self.field.key
        )

    def _is_whole_segment(self, start: int) -> bool:
        if self.field.key == "description":
            is_sentence = len(self.value.split()) >= _SHORTEST_DESCRIPTION
            return is_sentence and self.value in self.page.prose.splitlines()
        quoted = range(start, start + len(self.quote))
        return is_labelled(self.page.text, quoted, self.field.label, self.value)

    def _receipt(self, kind: Kind, start: int, source: str = "", trusted: bool = True) -> Receipt:
        page, begin = self.page, max(0, start - EXCERPT_MARGIN)
        kept = page.text[begin : start + len(self.quote) + EXCERPT_MARGIN]
        return Receipt(
            self.field.key,
            Evidence(page.id, kind, source or page.host, page.at, self.value, trusted),
            self.quote,
            start - begin,
            excerpt=Excerpt(page.url, page.title, kept),
            address=subject_match.shared_address(self.subject, page),
            about=self.subject.ref,
        )

"""The gate's rules for pages and profiles: whom one is about, and what its quotes prove."""

import re
from dataclasses import dataclass

from crm_desktop.domain.claims import LINKS, claim_key
from crm_desktop.domain.employers import employer_key, spells_domain
from crm_desktop.domain.evidence import JUDGEMENT_SOURCE, Evidence, EvidenceKind
from crm_desktop.domain.fields import Field
from crm_desktop.domain.gate.types import PageExcerpt, Receipt, Refusal, Subject, is_labelled
from crm_desktop.domain.names import is_full_name, mentions, same_person
from crm_desktop.domain.profile_links import handle_of, link_key
from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import holds_phrase, words
from crm_desktop.domain.web_pages import PageOrigin, PageStatement, WebPage

_NAME_AND_EMPLOYER = {
    PageOrigin.LINKEDIN: EvidenceKind.LINKEDIN,
    PageOrigin.GITHUB: EvidenceKind.GITHUB,
}

EXCERPT_MARGIN = 600
_SHORTEST_DESCRIPTION = 8  # words
_UNNAMED = "The quote does not name them, and nothing else ties that page to them."


def profile_kind(subject: Subject, page: WebPage) -> EvidenceKind | None:
    """The kind of evidence that this profile gives. None for a stranger or a namesake."""
    if shared_address(subject, page):
        return EvidenceKind.EMAIL_MATCH
    named, employed = _has_name(subject, page), _has_employer(subject, page)
    if named and employed:
        return _NAME_AND_EMPLOYER.get(page.origin, EvidenceKind.WEB_CLAIM)
    if named and link_key(page.url) in subject.profiles:
        return EvidenceKind.WEB_CLAIM
    return EvidenceKind.EMPLOYER_ONLY if employed else None


def shared_address(subject: Subject, page: WebPage) -> str | None:
    return min(page.addresses & subject.addresses, default=None)


def is_own_site(subject: Subject, page: WebPage) -> bool:
    """Not a subdomain, where a forum or a customer may write, nor a search engine's snippet."""
    return page.origin is PageOrigin.SITE and page.host in subject.domains


def may_use_picture(subject: Subject, page: WebPage) -> bool:
    """Whether the page's picture is the subject's. A matching name is never enough."""
    if subject.kind is RecordKind.COMPANY:
        return is_own_site(subject, page)
    is_verified = link_key(page.url) in subject.profiles
    return page.is_profile and (is_verified or bool(shared_address(subject, page)))


def names_subject(text: str, subject: Subject) -> bool:
    if subject.kind is RecordKind.COMPANY:
        return names_employer(text, subject)
    return mentions(text, subject.name)


def names_employer(text: str, subject: Subject) -> bool:
    spellings = (*map(employer_key, subject.employers), *subject.domains)
    return any(holds_phrase(text, each) for each in spellings if each)


def handle_spells(url: str, name: str) -> bool:
    """As "ann-lee-4b2a", "leeann" and "alee" spell Ann Lee."""
    if len(parts := words(name)) < 2:
        return False
    handle = re.sub(r"-[0-9a-f]*\d[0-9a-f]*$|\d+$", "", handle_of(url)[:200])
    given, family = parts[0], parts[-1]
    forms = "".join(parts), given + family, family + given, given[0] + family
    return "".join(words(handle)) in forms


def _has_name(subject: Subject, page: WebPage) -> bool:
    """In full on both sides: "Ann" and "A. Lee" could be anyone."""
    return is_full_name(subject.name) and any(
        is_full_name(name) and same_person(name, subject.name) for name in page.stated("name")
    )


def _has_employer(subject: Subject, page: WebPage) -> bool:
    known = set(map(employer_key, subject.employers)) - {""}
    return any(
        employer_key(stated) in known
        or any(stated == domain or spells_domain(stated, domain) for domain in subject.domains)
        for stated in page.employers
    )


def is_about(subject: Subject, page: WebPage, quote: str) -> bool:
    """Whether the quote is from the subject's own site or profile, or names them elsewhere."""
    kind = profile_kind(subject, page) if page.is_profile else None
    is_theirs = is_own_site(subject, page) or kind not in (None, EvidenceKind.EMPLOYER_ONLY)
    return is_theirs or (not page.is_profile and names_subject(quote, subject))


@dataclass(frozen=True)
class PageQuote:
    subject: Subject
    field: Field
    value: str
    page: WebPage
    quote: str

    def prove(self) -> list[Receipt]:
        """The receipts for a quote that is in the page and holds the value."""
        if self.subject.kind is RecordKind.COMPANY:
            return [self._about_company()]
        if self.page.is_profile:
            return self._from_profile()
        if self.page.origin is PageOrigin.SEARCH and self._whole_statement() is not None:
            return self._from_search()
        return [self._third_party_claim()]

    def judge(self) -> Receipt:
        """The receipt for a value that the agent inferred. The quote must be about the subject."""
        if not is_about(self.subject, self.page, self.quote):
            raise Refusal(_UNNAMED)
        return self._receipt(
            EvidenceKind.JUDGEMENT, self.page.text.find(self.quote), JUDGEMENT_SOURCE, trusted=False
        )

    def _about_company(self) -> Receipt:
        if not is_own_site(self.subject, self.page):
            return self._third_party_claim()
        if (start := self._whole_statement()) is not None:
            return self._receipt(EvidenceKind.OWN_SITE, start)
        start = self._in_prose()
        if start >= 0 and self._is_whole_segment(start):
            return self._receipt(EvidenceKind.OWN_SITE, start)
        # Any word of a site can be quoted, so one that is picked out of it only suggests.
        return self._receipt(EvidenceKind.WEB_CLAIM, self.page.text.find(self.quote))

    def _from_profile(self) -> list[Receipt]:
        kind, start = profile_kind(self.subject, self.page), self._whole_statement()
        if kind is None:
            if start is not None and (handle := self._handle(start)):
                return handle
            raise Refusal("Nothing but a name ties that profile to them. It may be a namesake's.")
        is_theirs = kind is not EvidenceKind.EMPLOYER_ONLY
        if start is None:
            if (start := self._in_prose()) < 0:
                raise Refusal(f"The profile does not give that as a whole {self.field.key}.")
            if is_theirs and not self._is_whole_segment(start):
                kind = EvidenceKind.WEB_CLAIM
        # A colleague's profile is a source apart, or it would replace what their own says.
        return [self._receipt(kind, start, "" if is_theirs else self.page.url, trusted=is_theirs)]

    def _from_search(self) -> list[Receipt]:
        start, page = self._whole_statement() or 0, self.page
        found = self._handle(start)
        if page.searched_for == self.subject.id and names_subject(page.title, self.subject):
            found.append(
                self._receipt(EvidenceKind.SEARCH, start, f"search for {page.url}", trusted=False)
            )
        if not found:
            raise Refusal("Neither that result's title nor its handle is this person's name.")
        return found

    def _handle(self, start: int) -> list[Receipt]:
        is_link = self.field.key in (LINKS, "linkedin_url")
        if is_link and handle_spells(self.value, self.subject.name):
            return [self._receipt(EvidenceKind.HANDLE, start, self.value, trusted=False)]
        return []

    def _third_party_claim(self) -> Receipt:
        subject, page = self.subject, self.page
        if (start := self._in_prose()) < 0 or not names_subject(self.quote, subject):
            raise Refusal(_UNNAMED)
        # Without the employer it may be a namesake, who must not contradict what is proved.
        placed = page.host in subject.domains or (
            subject.kind is RecordKind.CONTACT and names_employer(page.text, subject)
        )
        return self._receipt(EvidenceKind.WEB_CLAIM, start, trusted=placed)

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

    def _is_field_of(self, statement: PageStatement) -> bool:
        return statement.field == (
            self.field.label.lower() if self.field.custom_id else self.field.key
        )

    def _is_whole_segment(self, start: int) -> bool:
        if self.field.key == "description":
            is_sentence = len(self.value.split()) >= _SHORTEST_DESCRIPTION
            return is_sentence and self.value in self.page.prose.splitlines()
        quoted = range(start, start + len(self.quote))
        return is_labelled(self.page.text, quoted, self.field.label, self.value)

    def _receipt(
        self, kind: EvidenceKind, start: int, source: str = "", trusted: bool = True
    ) -> Receipt:
        page, begin = self.page, max(0, start - EXCERPT_MARGIN)
        kept = page.text[begin : start + len(self.quote) + EXCERPT_MARGIN]
        return Receipt(
            self.field.key,
            Evidence(page.id, kind, source or page.host, page.at, self.value, trusted),
            self.quote,
            start - begin,
            excerpt=PageExcerpt(page.url, page.title, kept),
            address=shared_address(self.subject, page),
            about=self.subject.ref,
        )

"""Whether two copies are one message, and the best that the two say together.

Copies differ on the way: a list tags the subject and adds a footer, a gateway adds a banner and
rewrites links, one source has the HTML and another the plain text. They add; they do not reword.
"""

import json
import re
from collections import Counter
from datetime import timedelta
from difflib import SequenceMatcher
from itertools import chain
from typing import Any

from crm_desktop.db.engine import to_json
from crm_desktop.domain.mail import UNDATED, CopyHints, without_reply_prefix
from crm_desktop.domain.text import JAPANESE_ESCAPE, is_garbled, search_words
from crm_desktop.services.mail.rows import MessageRow, searchable

_CLOCK_SKEW = timedelta(minutes=10)
_WRONG_ZONE = timedelta(hours=26)
_WORDS_FOR_EACH_STRAY = 20
_MOST_ALIGNED = 500
_SIGNED_FILE = ["smime.p7m"]
_TAG = re.compile(r"\[[^\]]*\]")
# What one rendering of a text has and another lacks: links, pictures and the numbers of a list.
_RENDERING = re.compile(
    r"(?:https?://|mailto:|tel:|www\.)\S+|\[(?:image|cid):[^\]\n]{0,200}\]|^[ \t>]{0,20}\d\d?[.)] ",
    re.MULTILINE,
)
_FOOTER = re.compile(r"\n(?:-- ?|[-_=*]{8,})\n")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")


def is_same_message(stored: MessageRow, new: MessageRow, hints: CopyHints) -> bool:
    """For two that share a sender, and a Message-ID or the lack of one."""
    gap = min(abs(stored.sent_at - at) for at in (new.sent_at, *hints.other_dates))
    is_same_time = gap <= _CLOCK_SKEW if new.message_id else not gap
    if not is_same_time:
        is_in_doubt = has_guessed_date(stored) or (
            bool(new.message_id) and (hints.is_date_guessed or gap <= _WRONG_ZONE)
        )
        if not is_in_doubt or hints.is_head_only or _have_other_files(stored, new):
            return False
    may_grow = is_same_time and (bool(new.message_id) or hints.has_text_after_file)
    return (
        _share_a_recipient(stored, new, hints)
        and _subjects_agree(stored.subject, new.subject, may_grow=may_grow)
        and (
            hints.is_head_only
            or (is_same_time and stored.attachments == _SIGNED_FILE)
            or _texts_agree(stored.body, new.body, may_grow=may_grow)
        )
    )


def has_guessed_date(row: MessageRow) -> bool:
    """A mail's own date has whole seconds. The time of an import, standing in for it, has not."""
    return row.sent_at == UNDATED or row.sent_at.microsecond > 0


def may_lack_text(row: MessageRow) -> bool:
    return row.attachments == _SIGNED_FILE or is_garbled(row.body)


def repaired(stored: MessageRow, new: MessageRow, hints: CopyHints) -> MessageRow:
    """The stored message, with whatever it lacks or has garbled taken from another copy."""
    row = stored._replace(
        subject=_clearer(stored.subject, new.subject),
        sender_name=_clearer(stored.sender_name, new.sender_name),
        recipients=_all_recipients(stored.recipients, new.recipients),
    )
    if _has_better_date(stored, new, hints):
        row = row._replace(sent_at=new.sent_at)
    if not hints.is_head_only:
        goes_on = hints.has_text_after_file and new.body.startswith(stored.body)
        row = row._replace(body=new.body if goes_on else _clearer(stored.body, new.body))
        if row.body != stored.body or is_garbled("".join(stored.attachments or ())):
            row = row._replace(attachments=new.attachments)
    if (row.subject, row.body) != (stored.subject, stored.body):
        row = row._replace(words=searchable(row.subject, row.body))
    return row


def _have_other_files(stored: MessageRow, new: MessageRow) -> bool:
    return bool(stored.attachments and new.attachments and stored.attachments != new.attachments)


def _share_a_recipient(stored: MessageRow, new: MessageRow, hints: CopyHints) -> bool:
    if stored.recipients == new.recipients:
        return True
    ours, theirs = (
        {address for address, _ in chain(*json.loads(row.recipients))} for row in (stored, new)
    )
    return not (ours and theirs) or not ours.isdisjoint(chain(theirs, hints.left_out))


def _subjects_agree(one: str, other: str, *, may_grow: bool) -> bool:
    if one == other or is_garbled(one) or is_garbled(other):
        return True
    fewer, more = sorted(
        (search_words(without_reply_prefix(_TAG.sub("", s).strip())) for s in (one, other)), key=len
    )
    return fewer == more or (may_grow and set(fewer) <= set(more))


def _texts_agree(one: str, other: str, *, may_grow: bool) -> bool:
    if one == other:
        return True
    if is_garbled(one) or is_garbled(other):
        if JAPANESE_ESCAPE in one + other:  # It has no word in common with the decoded text.
            return True
        one, other = _NOT_ASCII.sub(" ", one), _NOT_ASCII.sub(" ", other)
    if not may_grow:
        return _words(one) == _words(other)
    above_footers = [_FOOTER.split(text, maxsplit=1)[0] for text in (one, other)]
    return _differ_by_additions(one, other) or (
        all(above_footers) and _differ_by_additions(*above_footers)
    )


def _differ_by_additions(one: str, other: str) -> bool:
    """The longer has the shorter's numbers and nearly all its words, or each only adds some."""
    fewer, more = sorted((_words(one), _words(other)), key=len)
    strays = Counter(fewer) - Counter(more)
    if any(map(str.isdigit, strays)) or 3 * strays.total() > len(fewer):
        return False
    if strays.total() <= len(fewer) // _WORDS_FOR_EACH_STRAY:
        return True
    edits = SequenceMatcher(None, fewer[:_MOST_ALIGNED], more[:_MOST_ALIGNED]).get_opcodes()
    return all(kind != "replace" for kind, *_ in edits)


def _words(text: str) -> list[str]:
    return search_words(_RENDERING.sub(" ", text))


def _clearer(stored: str, new: str) -> str:
    if not stored or (is_garbled(stored) and new and not is_garbled(new)):
        return new
    return stored


def _all_recipients(stored: str, new: str) -> str:
    """In the order of the copy that names them all, if one does."""
    if stored == new:
        return stored
    held: list[list[Any]] = json.loads(stored)
    offered: list[list[Any]] = json.loads(new)
    names, new_names = dict(chain(*held)), dict(chain(*offered))
    if names.keys() < new_names.keys():
        groups = offered
    else:
        groups = [
            ours + [party for party in theirs if party[0] not in names]
            for ours, theirs in zip(held, offered, strict=True)
        ]
    groups = [
        [[a, _clearer(names.get(a, ""), new_names.get(a, ""))] for a, _ in group]
        for group in groups
    ]
    return stored if groups == held else to_json(groups)


def _has_better_date(stored: MessageRow, new: MessageRow, hints: CopyHints) -> bool:
    if hints.is_date_guessed or has_guessed_date(new):
        return False
    was_passed_over = stored.sent_at in hints.other_dates
    return has_guessed_date(stored) or (
        was_passed_over and abs(stored.sent_at - new.sent_at) > _CLOCK_SKEW
    )

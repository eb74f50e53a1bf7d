"""Files that hold one message: .eml, Apple Mail's .emlx, and the files of a Maildir."""

import codecs
import re

from crm_desktop.intake.mail.folders import MailFile
from crm_desktop.intake.mail.mbox import separator_length
from crm_desktop.intake.mail.raw import RawMessage

_EMLX_LENGTH = re.compile(rb"(\d{1,12}) *\r?\n")
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})<")
_EMLX_LABELS = {1 << 1: "Trash", 1 << 6: "Drafts", 1 << 24: "Spam"}
_MAILDIR_FLAGS = re.compile(r"[:;!_\uf022]2,([A-Za-z]*)$")  # Windows forbids the colon
_MAILDIR_LABELS = {"T": "Trash", "D": "Drafts"}
_MAILDIR_TIME = re.compile(r"/(\d{9,10})\.[^/]*$")
_HEADER_BLOCK = re.compile(rb"(?:[!-9;-~]+[ \t]*:.*\n(?:[ \t].*\n)*)+")
_MAIL_HEADER = re.compile(
    rb"^(from|to|subject|date|received|message-id|return-path|delivered-to|mime-version)[ \t]*:",
    re.IGNORECASE | re.MULTILINE,
)


def looks_like_message(head: bytes) -> bool:
    """Whether a file opens with a block of headers, two of which belong to mail."""
    block = _HEADER_BLOCK.match(_unwrap(head)[0] + b"\n")
    names = {name.lower() for name in _MAIL_HEADER.findall(block[0])} if block else set()
    return len(names) >= 2 or b"received" in names or (b"from" in names and b"@" in head)


def single_message(file: MailFile, content: bytes, end: int) -> RawMessage:
    data, trailer = _unwrap(content)
    labels = file.labels
    if trailer and (emlx := _EMLX_FLAGS.search(trailer)):
        labels += tuple(label for bit, label in _EMLX_LABELS.items() if int(emlx[1]) & bit)
    if not file.in_maildir:
        return RawMessage(data, file.name, end, labels)
    if flags := _MAILDIR_FLAGS.search(file.name):
        labels += tuple(label for flag, label in _MAILDIR_LABELS.items() if flag in flags[1])
    delivered = _MAILDIR_TIME.search(file.name)
    return RawMessage(data, file.name, end, labels, delivered[1] if delivered else "")


def _unwrap(content: bytes) -> tuple[bytes, bytes]:
    """The message itself, and the property list that follows it in an .emlx file."""
    if b"\n" not in content:
        content = content.replace(b"\r", b"\n")
    content = content[separator_length(content) :].removeprefix(codecs.BOM_UTF8).lstrip()
    if length := _EMLX_LENGTH.match(content):
        end = length.end() + int(length[1])
        if end > len(content) and (plist := content.rfind(b"<?xml")) > 0:
            end = plist  # Its attachments were emptied.
        return content[length.end() : end], content[end:]
    return content, b""

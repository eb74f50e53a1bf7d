"""Markdown rendering for notes. HTML is escaped, and no image or other resource is loaded."""

import re
from functools import cache
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QLabel, QSizePolicy

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_OPENABLE = re.compile(r"https?://|mailto:", re.IGNORECASE)
# Mail programs that honour it would put a local file into the draft.
_ATTACHES = re.compile(r"mailto:.*[?&](?!(?:subject|body|cc|bcc|to)=)", re.IGNORECASE)
_STYLE = """<style>
    p, ul, ol, pre, blockquote, h1, h2, h3, h4, h5, h6 { margin-top: 0; margin-bottom: 4px }
    ul, ol { -qt-list-indent: 0; margin-left: 18px }
    blockquote { margin-left: 12px; margin-right: 0; font-style: italic }
    pre { white-space: pre-wrap }
    th, td { padding-right: 12px; text-align: left }
</style>"""
_HEADING = re.compile(r"<(/?)h[1-6]>")
_TEXT = Qt.TextInteractionFlag


def to_html(markdown: str) -> str:
    # Qt's headings would tower over a panel.
    return _HEADING.sub(r"<\1h4>", _parser().render(markdown))


def is_openable(url: str) -> bool:
    return bool(_OPENABLE.match(url)) and not _ATTACHES.match(url)


class MarkdownLabel(QLabel):
    def __init__(self, markdown: str = "") -> None:
        super().__init__(wordWrap=True)
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.linkActivated.connect(_open)
        self.set_markdown(markdown)

    def set_markdown(self, markdown: str) -> None:
        html = to_html(markdown)
        self.setText(_STYLE + html)
        flags = _TEXT.TextSelectableByMouse | _TEXT.LinksAccessibleByMouse
        has_links = "<a href" in html
        self.setTextInteractionFlags(
            flags | _TEXT.LinksAccessibleByKeyboard if has_links else flags
        )


def _open(url: str) -> None:
    if is_openable(url):
        QDesktopServices.openUrl(QUrl(url))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"html": False, "breaks": True, "linkify": True}
    parser = MarkdownIt("js-default", options).disable("image")
    assert parser.linkify
    parser.linkify.set({"fuzzy_link": False})  # "setup.py" is not a site
    parser.validateLink = is_openable  # type: ignore[method-assign]
    return parser

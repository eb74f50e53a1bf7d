"""The manual's links and module paths lead somewhere, and its command line is the program's."""

import re
from argparse import _SubParsersAction
from pathlib import Path

from crm_desktop.cli.main import _parser

ROOT = Path(__file__).parents[1]
README, PAGES = ROOT / "README.md", sorted((ROOT / "docs").rglob("*.md"))


def links(page):
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text())
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def grammar(parser, command=""):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, _SubParsersAction):
            for name, inner in action.choices.items():
                yield f"`{command}{name}"
                yield from grammar(inner, f"{command}{name} ")


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in (README, *PAGES):
        for target, anchor in links(page):
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, target)
    assert set(PAGES) <= {target for target, _ in links(README)}


def test_the_command_line_page_has_every_command_and_option_and_no_other_option():
    page, terms = (ROOT / "docs/reference/command-line.md").read_text(), set(grammar(_parser()))
    assert [term for term in terms if term not in page] == []
    assert set(re.findall(r"--[a-z][a-z-]+", page)) <= terms


def test_every_module_path_exists():
    paths = {
        (page.name, path)
        for page in PAGES
        for path in re.findall(r"`([\w/]+\.py)`", page.read_text())
    }
    paths |= {
        (page.name, path)
        for page in (ROOT / "docs/developer").glob("*.md")
        for path in re.findall(r"`([a-z_/]+/)`", page.read_text())
    }
    assert paths
    assert sorted(each for each in paths if not (ROOT / "crm_desktop" / each[1]).exists()) == []


def test_every_picture_is_shown():
    shown = {target for page in (README, *PAGES) for target, _ in links(page)}
    assert set((ROOT / "docs/images").iterdir()) <= shown

from pathlib import PurePosixPath, PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crm_desktop.domain.files import is_decoration, may_run, safe_name


@pytest.mark.parametrize(
    "name",
    ["image001.png", "Outlook-x2k4abcd.png", "~WRD0003.jpg", "logo.gif", "email_signature-2.JPG"],
)
def test_logos_and_signature_pictures(name):
    assert is_decoration(name)


@pytest.mark.parametrize(
    "name", ["image0.jpeg", "IMG_0042.jpg", "logo.pdf", "logo concepts.png", "signature page.pdf"]
)
def test_pictures_and_papers_that_were_meant(name):
    assert not is_decoration(name)


@pytest.mark.parametrize(
    "name",
    ["a.exe", "a.pdf.scr", "a.docm", "a.html", "a.lnk. ", "run", "a\u202efdp.exe", "a.e\0xe"],
)
def test_what_may_run(name):
    assert may_run(name, b"")


def test_a_program_is_known_under_a_harmless_name():
    assert may_run("a.pdf", b"#!/bin/sh") and not may_run("a.PDF", b"%PDF-1.4")


@given(st.text() | st.text("./\\: -aé\0\u202e", max_size=400))
def test_a_safe_name_is_one_visible_part(name):
    safe = safe_name(name)
    assert PurePosixPath(safe).name == PureWindowsPath(safe).name == safe
    assert safe and not safe.startswith(".") and len(safe.encode()) < 230


def test_a_safe_name_keeps_its_suffix():
    assert safe_name("../../etc/" + "é" * 300 + ".pdf").endswith("é.pdf")
    assert safe_name("CON.txt") != "CON.txt"

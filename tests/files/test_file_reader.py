"""Files are read in the real sandbox."""

import io
import random
from contextlib import closing

import pytest
import xlwt
from PIL import Image

from crm_desktop.domain.files import MAX_PAGES, MAX_TEXT_LENGTH, FileFormat, FileProblem, format_of
from crm_desktop.host.file_reader import FileReader, ReaderUnavailable
from tests.support.files import docx, locked_pdf, pdf, png, pptx, xlsx


@pytest.fixture
def reader(store):
    with closing(FileReader(store)) as reader:
        yield reader


def old_workbook(text):
    book = xlwt.Workbook()
    book.add_sheet("Old").write(0, 0, text)
    book.save(out := io.BytesIO())
    return out.getvalue()


def test_each_format_gives_its_text(reader):
    cases = [
        ("a.pdf", pdf("Term sheet", "Page two"), "Term sheet\n\nPage two"),
        ("a.docx", docx("Größe: 5_000 * 2", "Next"), "Größe: 5_000 * 2\n\nNext"),
        ("a.pptx", pptx("Why now"), "Why now"),
        ("a.xlsx", xlsx(["Burn", 1250000, 0.1]), "Model\nBurn\t1250000\t0.1\n\nEmpty"),
        ("a.xls", old_workbook("Runway"), "Old\nRunway"),
        (
            "a.csv",
            "name;city\r\nJürgen Müller;Köln".encode("cp1252"),
            "name;city\nJürgen Müller;Köln",
        ),
        ("a.txt", "日本語\0".encode("utf-16"), "日本語"),
        ("a.html", b"<p>On<b>e</b></p><script>no</script>Two", "One\nTwo"),
        ("rtf.doc", rb"{\rtf1 Caf\'e9}", "Café"),
        ("html.xls", b"<table><td>a<td>b", "a\nb"),
        ("pdf.docx", pdf("Misnamed"), "Misnamed"),
        ("empty.pdf", b"", ""),
    ]
    for name, content, text in cases:
        found = reader.read_text(format_of(name), content)
        assert (found.text, found.problem) == (text, None), name


def test_a_bad_file_costs_only_itself(reader):
    cases = [
        ("a.pdf", locked_pdf(), FileProblem.ENCRYPTED),
        ("a.pdf", b"%PDF-1.7 and then nothing", FileProblem.DAMAGED),
        ("a.docx", docx("Cut")[:200], FileProblem.DAMAGED),
        ("a.xlsx", b"\xff\x00\xfe" * 50, FileProblem.DAMAGED),
        ("bomb.docx", docx("a" * 150_000_000), FileProblem.TOO_LARGE),
    ]
    for name, content, problem in cases:
        assert reader.read_text(format_of(name), content).problem is problem, name
        assert reader.read_text(FileFormat.TEXT, b"Next").text == "Next"


def test_a_long_file_gives_its_beginning(reader):
    assert reader.read_text(FileFormat.PDF, pdf(*["x"] * 1500)).text.count("x") == MAX_PAGES
    found = reader.read_text(FileFormat.TEXT, "😀".encode() * 2_000_000)
    assert found.text == "😀" * MAX_TEXT_LENGTH


@pytest.mark.parametrize("fault", ["while True: pass", "os._exit(1)"])
def test_a_file_that_hangs_or_ends_its_child_is_given_up(store, tmp_path, fault):
    (program := tmp_path / "faulty.py").write_text(f"""
import os
from crm_desktop.agent.rpc_client import serve
def read_text(host, params):
    if host.call("next_piece", {{}}):
        {fault}
    return {{}}
serve({{"read_text": read_text}})
""")
    with closing(FileReader(store, seconds=4, program=program)) as reader:
        assert reader.read_text(FileFormat.PDF, b"x").problem is FileProblem.TOO_LARGE


def test_no_file_is_blamed_for_a_child_that_cannot_work(store, tmp_path):
    (program := tmp_path / "broken.py").write_text("import missing_library")
    with closing(FileReader(store, program=program)) as reader, pytest.raises(ReaderUnavailable):
        reader.read_text(FileFormat.TEXT, b"Fine")


def test_mangled_files_give_text_or_a_problem(reader):
    chance = random.Random(16)
    samples = {"a.pdf": pdf("A"), "a.docx": docx("A"), "a.pptx": pptx("A"), "a.xlsx": xlsx("A")}
    problems = set()
    for name, content in list(samples.items()) * 15:
        mangled = bytearray(content)
        for _ in range(6):
            mangled[chance.randrange(len(mangled))] = chance.randrange(256)
        problems.add(reader.read_text(format_of(name), bytes(mangled)).problem)
    assert {None, FileProblem.DAMAGED} <= problems


def test_pages_and_pictures_are_drawn(reader):
    jpeg, pages = reader.draw(FileFormat.PDF, pdf("One", "Two"), 1)
    assert (Image.open(io.BytesIO(jpeg)).height, pages) == (1400, 2)
    assert Image.open(io.BytesIO(reader.draw(FileFormat.IMAGE, png()).jpeg)).size == (320, 200)
    assert reader.draw(FileFormat.IMAGE, b"no picture") is None

from pathlib import Path

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDesktopServices, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QFileDialog

from crm_desktop.services.crm.purge.purge import purge
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.services.features.files.contents import cache_of, cache_status
from crm_desktop.ui.common.feed import ActionRow
from crm_desktop.ui.common.file_preview import FilePreview, ThreadFiles
from crm_desktop.ui.screens.files import FileSettings, FilesSection
from crm_desktop.ui.screens.timeline.composer import ActivityComposer
from tests.support.files import pdf, read_files, stored_files, with_files
from tests.support.mail import exchange, import_mail

TERMS = pdf("Term sheet", "Signatures")


@pytest.fixture
def opened(monkeypatch):
    """What was handed to other programs."""
    paths = []
    monkeypatch.setattr(
        QDesktopServices, "openUrl", lambda url: not paths.append(url.toLocalFile())
    )
    return paths


@pytest.fixture
def app(store, open_window, opened):
    import_mail(store, [*exchange(), with_files({"../Terms.pdf": TERMS, "Bill.pdf.exe": b"MZ"})])
    read_files(store)
    app = open_window()
    app.space.session.record_wanted.emit(contact_at(store, "ann@acme.example"))
    app.sees("Files · 2")
    return app


def preview(app, name):
    app.click(app.find(ActionRow, app.find(FilesSection), lambda row: row.title == name))
    return app.find(FilePreview)


def drop_on(widget, path):
    mime = QMimeData()
    mime.setUrls([QUrl.fromLocalFile(str(path))])
    details = (
        Qt.DropAction.CopyAction,
        mime,
        Qt.MouseButton.LeftButton,
        Qt.KeyboardModifier.NoModifier,
    )
    QApplication.sendEvent(widget, QDragEnterEvent(QPointF(5, 5), *details))
    QApplication.sendEvent(widget, QDropEvent(QPointF(5, 5), *details))


def test_a_file_is_previewed_and_leaves_only_on_a_click(app, store, opened, tmp_path):
    dialog = preview(app, "../Terms.pdf")
    app.sees("1 of 2", dialog)
    app.click(dialog.forward)
    app.sees("2 of 2", dialog)
    assert not dialog.picture.pixmap.isNull() and "Signatures" in dialog.text.toPlainText()
    assert not opened
    app.click("Open", dialog)
    (copy,) = map(Path, app.until(lambda: opened))
    assert (copy.name, copy.read_bytes()) == ("Terms.pdf", TERMS)
    app.click("Save as…", dialog)
    chooser = app.find(QFileDialog)
    chooser.filesSelected.emit([str(saved := tmp_path / "kept.pdf")])
    chooser.reject()
    app.until(saved.exists)
    assert saved.read_bytes() == TERMS
    kind, key = contact_at(store, "ann@acme.example")
    purge(store, kind, [key])
    app.until(lambda: not app.window.findChild(FilePreview))
    assert not copy.exists()


def test_a_program_opens_only_after_a_warning(app, opened):
    dialog = preview(app, "Bill.pdf.exe")
    app.until(dialog.open_button.isEnabled)
    app.click("Open", dialog)
    app.sees("can run a program")
    assert not opened
    app.click("Open anyway")
    app.until(lambda: opened)


def test_a_file_that_is_not_cached_shows_its_text_and_how_to_get_it(app, store):
    cache_of(store).trim(0)
    dialog = preview(app, "../Terms.pdf")
    app.sees("Import the mailbox", dialog)
    assert dialog.text.isVisible() and not dialog.open_button.isEnabled()


def test_a_file_that_is_dropped_on_the_record_is_attached_and_read(app, store, tmp_path):
    editor = app.find(ActivityComposer).text
    for name, target in (("a.csv", app.panel), ("b.csv", editor.viewport())):
        (path := tmp_path / name).write_text("name,email")
        drop_on(target, path)
        app.sees(f"{name}, You attached it")
    app.until(lambda: stored_files(store)["b.csv"] == "name,email")
    assert editor.toPlainText() == ""


def test_a_thread_shows_its_files(app):
    app.find(ActionRow, app.find(FilesSection)).setFocus()
    app.press("M")
    app.sees("Terms.pdf", app.find(ThreadFiles))


def test_the_cap_is_seen_and_set(app, store):
    app.space.session.page_wanted.emit("settings", "files")
    section = app.find(FileSettings)
    app.until(lambda: section.cap.currentText() == "Up to 1 GB")
    section.cap.setFocus()
    app.press("Up")
    app.until(lambda: cache_status(store).cap == 500 << 20)

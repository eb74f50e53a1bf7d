from datetime import timedelta
from types import SimpleNamespace

from PySide6.QtCore import QDate
from PySide6.QtWidgets import QAbstractButton, QApplication, QCalendarWidget, QDialog, QFileDialog

from crm_desktop.domain.dates import today
from crm_desktop.services.crm.search.saved import list_saved_searches, save_search
from crm_desktop.services.features.text_search import indexing
from crm_desktop.services.features.text_search.encoders import EncoderChoice
from tests.support.files import locked_pdf, read_files, with_files
from tests.support.mail import contact, import_mail
from tests.ui.test_search_page import chips, fill, found, open_search


def test_a_day_from_the_calendar_becomes_a_chip(store, open_window):
    fill(store)
    app, page = open_search(open_window)
    found(app, "pricing")
    app.press("Ctrl+Shift+F")
    app.settle()
    app.press(*["Down"] * 5, "Right", "Up", "Return")
    calendar = app.until(
        lambda: (it := QApplication.activePopupWidget()) and it.findChild(QCalendarWidget)
    )
    day = today() - timedelta(days=30)
    calendar.setSelectedDate(QDate(day))
    app.press("Return")
    assert found(app) == ["Order"]
    assert page.field.text().split() == ["pricing", f"before:{day}"]
    assert chips(page) == [f"Before {day}"]


def test_a_stranger_is_added_from_their_group(store, open_window):
    fill(store)
    app, page = open_search(open_window)
    found(app, "pricing")
    app.press("Ctrl+G")
    app.until(lambda: page.groups.list.groups)
    page.groups.list.select_row(1)
    app.click("Add 1 new contact")
    app.until(lambda: len(groups := page.groups.list.groups) == 3 and all(g.ref for g in groups))
    assert contact(store, "zed@far.example")["name"] == "Zed Quill"
    assert len(found(app)) == 3


def test_a_saved_search_is_renamed(store, open_window):
    save_search(store, name="Old", query="pricing")
    app, _ = open_search(open_window)
    app.click("Rename or delete Old")
    app.press("Down", "Return")
    app.find(QDialog)
    app.press("Ctrl+A")
    app.type("New")
    app.press("Return")
    app.until(lambda: [each.name for each in list_saved_searches(store)] == ["New"])


def test_a_folder_without_a_model_is_refused_in_settings(store, open_window, tmp_path):
    app = open_window()
    app.space.show_page("settings", "search")
    app.click("Choose a folder…")
    dialog = app.find(QFileDialog)
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    app.sees("holds no model")


def test_settings_name_the_model_and_wait_for_mains_power(
    store, open_window, monkeypatch, tmp_path
):
    monkeypatch.setattr(indexing, "current_encoder", lambda _: EncoderChoice(tmp_path, "key"))
    monkeypatch.setattr(indexing, "chosen_folder", lambda _: tmp_path)
    monkeypatch.setattr("psutil.sensors_battery", lambda: SimpleNamespace(power_plugged=False))
    fill(store)
    app = open_window()
    app.space.show_page("settings", "search")
    app.sees("waits for mains power")
    app.sees(f"In use: {tmp_path}")
    app.find(QAbstractButton, matches=lambda each: each.text() == "Use the usual model")


def test_the_preview_says_why_a_file_has_no_text(store, open_window):
    import_mail(store, [with_files({"Locked.pdf": locked_pdf()})])
    read_files(store)
    app, page = open_search(open_window)
    assert found(app, "locked") == ["Locked.pdf"]
    app.until(lambda: "has a password" in page.preview.text.toPlainText())

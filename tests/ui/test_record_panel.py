import pytest
from PySide6.QtCore import QUrl

from crm_desktop.ui.kit import LineItem
from crm_desktop.ui.screens.mail_thread import ThreadText
from tests.support.mail import SIGNED, contact, edit, exchange, import_mail, research

QUOTED = "\nOn Monday, Sam <sam@founder.example> wrote:\n> Shall we start a pilot?\n"


@pytest.fixture
def app(store, open_window):
    import_mail(
        store,
        exchange(body=SIGNED + QUOTED, subject="Pilot")
        + exchange("Bo Ek <bo@nord.example>", "Ja."),
    )
    research(store)
    app = open_window()
    app.space.show_page("contacts")
    app.open_row("Ann Lee")
    return app


def test_an_edit_is_saved_and_can_be_undone_and_redone(app, store):
    app.fill(app.line("title").edit, "President")
    app.press("Return")
    app.sees("You changed title from “VP of Sales” to “President”")
    app.until(lambda: not app.line("title").mark.isVisible())

    app.press("Ctrl+Z")
    app.until(lambda: app.line("title").edit.text() == "VP of Sales")
    assert app.line("title").mark.isVisible()
    app.press("Ctrl+Shift+Z")
    app.until(lambda: contact(store)["title"] == "President")


def test_a_bad_value_is_refused_beside_its_field_and_the_typing_stays(app):
    app.click("Add email")
    app.type("bo@nord.example")
    app.press("Return")
    app.sees("bo@nord.example belongs to Bo Ek", app.panel)
    assert app.line("email", 1).edit.text() == "bo@nord.example"


def test_a_list_gains_and_loses_elements(app, store):
    app.click("Add phone")
    app.type("+44 20 7946 0001")
    app.press("Return")
    app.until(lambda: len(app.panel.record.values["phone"]) == 2)
    app.fill(app.line("phone").edit, "")
    app.press("Return")
    app.until(lambda: contact(store)["phones"] == ["+44 20 7946 0001"])


def test_typing_goes_to_the_record_it_was_typed_in(app, store):
    app.fill(app.line("title").edit, "Chair")
    app.open_row("Bo Ek")
    app.settle()
    assert contact(store)["title"] == "Chair"
    assert contact(store, "bo@nord.example")["title"] is None
    assert app.line("title").edit.text() == ""


def test_typing_is_saved_when_the_window_closes(app, store):
    app.fill(app.line("title").edit, "Chair")
    app.window.close()
    app.until(lambda: not app.window.isVisible())
    assert contact(store)["title"] == "Chair"


def test_a_wrong_value_is_dismissed_from_its_receipt(app, store):
    app.click("Receipt for title")
    app.click("This is wrong")
    app.until(lambda: app.line("title").edit.text() == "")
    assert contact(store)["seniority"] is None


def test_a_thread_opens_with_its_quotes_folded(app):
    app.sees("Pilot  (2)")
    app.click(app.find(LineItem, app.panel, lambda i: "Pilot" in i.title))
    text = app.find(ThreadText)
    app.until(lambda: "Sounds good." in text.toPlainText())
    assert "Shall we start" not in text.toPlainText()
    fold = text.document().find("Show quoted text").charFormat().anchorHref()
    text.anchorClicked.emit(QUrl(fold))
    assert "Shall we start a pilot?" in text.toPlainText()


def test_a_company_shows_its_people_and_their_mail(app):
    app.click("Open company")
    app.sees("Ann Lee, VP of Sales", app.panel)
    app.sees("Pilot", app.panel)
    app.until(lambda: app.panel.record.name == "Acme Robotics")


def test_a_change_from_another_process_shows_and_stays_text(app, store):
    edit(store, "name", "<b>Ann</b> & co")
    app.until(lambda: app.line("name").edit.text() == "<b>Ann</b> & co")


def test_undoing_an_import_asks_first(app):
    app.page.setFocus()
    app.press("Ctrl+Z")
    app.click("Undo the import")
    app.sees("Drop your mail here")
    assert not app.panel.isVisible()

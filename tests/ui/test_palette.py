from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog

from crm_desktop.domain.activities import Activity, ActivityKind
from crm_desktop.services.crm.activities.edits import add_activity
from crm_desktop.services.crm.search.records import search_records
from crm_desktop.ui import theme
from crm_desktop.ui.screens.palette.feature import ShortcutSheet
from crm_desktop.ui.screens.palette.palette import CommandPalette
from tests.support.mail import ANN, ME, import_csv, import_mail, mail

PEOPLE = "Name,Email\nSøren Müller,sm@gmail.com\nSora Ito,si@gmail.com\nArchie Bell,ab@gmail.com\n"


def search(app, text):
    app.press("Ctrl+K")
    palette = app.find(CommandPalette)
    app.type(text)
    app.until(lambda: palette.is_complete)
    return palette


def titles(palette, group=None):
    return [choice.title for choice in palette.list.choices if group in (None, choice.group)]


def opened(app, name):
    return app.until(lambda: app.panel.record and app.panel.record.name == name)


def test_records_are_opened_and_acted_on_from_the_keyboard(store, open_window):
    import_csv(store, PEOPLE)
    app = open_window()

    # No event loop runs between these keys, so no result can have arrived before Enter.
    app.press("Ctrl+K")
    app.type("sor")
    app.press("Down", "Return")
    opened(app, "Søren Müller")
    assert QApplication.activePopupWidget() is None

    palette = search(app, "")
    assert titles(palette, "Recent") == ["Søren Müller"]
    assert "Archive" in titles(palette, "Søren Müller")
    app.type("archi")
    app.until(lambda: palette.is_complete)
    assert titles(palette)[:2] == ["Archie Bell", "Archive"]
    app.type("ve")
    app.press("Return")
    app.until(lambda: app.panel.record.archived)

    palette = search(app, "sor")
    assert [choice.aside for choice in palette.list.choices[:2]] == ["Contact", "Archived contact"]
    first = palette.list.visualItemRect(palette.list.item(1)).center()
    QTest.mouseClick(palette.list.viewport(), Qt.MouseButton.LeftButton, pos=first)
    opened(app, "Sora Ito")

    palette = search(app, "zzzz")
    app.sees("Nothing matches", palette)
    app.press("Return", "Esc")
    assert QApplication.activePopupWidget() is None
    assert app.panel.record.name == "Sora Ito"


def test_notes_mail_and_commands_are_found(store, open_window):
    import_csv(store, PEOPLE)
    import_mail(store, [mail(ANN, ME, "The quarterly invoice is late.", subject="Payment")])
    [sora] = search_records(store, "sora", 1)
    add_activity(store, Activity(ActivityKind.NOTE, body="Likes kayaking"), [sora.ref])
    app = open_window()

    for typed, title in (("kayak", "Likes kayaking"), ("invocie", "Payment")):
        assert titles(search(app, typed)) == [title]
        app.press("Return")
        dialog = app.find(QDialog)
        dialog.reject()
        app.settle()

    palette = search(app, ">")
    usable = [c.key for c in app.space.commands if app.space.commands.action(c.key).isEnabled()]
    assert {app.space.commands.title(key) for key in usable if key != "palette"} <= set(
        titles(palette)
    )
    app.type("setitngs")
    app.until(lambda: palette.is_complete)
    assert (palette.list.current.title, palette.list.current.keys) == ("Go to Settings", "Ctrl+,")
    app.press("Return")
    assert app.page.key == "settings"

    search(app, "")
    app.press("Ctrl+K")
    assert QApplication.activePopupWidget() is None


def test_settings_and_the_shortcut_sheet(store, open_window):
    import_csv(store, PEOPLE)
    app = open_window()
    app.press("Ctrl+,")
    general = app.page.current
    assert general.themes["system"].isChecked()

    search(app, "dark")
    app.press("Return")
    assert theme.colors().is_dark
    assert general.themes["dark"].isChecked()
    marked = [choice.title for choice in search(app, "theme").list.choices if choice.aside]
    assert marked == ["Theme: Dark"]
    app.press("Esc")
    general.themes["system"].click()
    assert not theme.colors().is_dark

    app.click(general.edit_addresses)
    dialog = app.find(QDialog)
    app.until(dialog.save.isEnabled)
    app.fill(dialog.addresses, "me@new.example")
    app.click("Save")
    app.sees("me@new.example", general)

    for feature in app.space.features:
        for section in feature.settings:
            app.space.session.page_wanted.emit("settings", section.key)
            assert isinstance(app.page.current, section)
    app.page.reveal("general")

    app.press("?")
    sheet = app.find(ShortcutSheet)
    assert ("Search and commands", ["Ctrl+K"]) in sheet.groups["General"]
    assert ("Choose a section", ["Up", "Down"]) in sheet.groups["Settings"]

from PySide6.QtWidgets import QFileDialog, QLineEdit

from crm_desktop.ui.common.export_dialog import ExportDialog
from crm_desktop.ui.common.progress_dialog import ProgressDialog
from crm_desktop.ui.kit import Dialog, LineItem, Menu
from crm_desktop.ui.screens.settings.backups import BackupsSection
from tests.support.mail import contact, edit, exchange, import_mail


def pick(app, path):
    dialog = app.find(QFileDialog)
    dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
    dialog.accept()


def hear(app):
    said = []
    app.space.session.toast_wanted.connect(said.append)
    return lambda words: app.until(lambda: any(words in each for each in said))


def test_a_view_a_selection_and_everything_are_exported(store, open_window, tmp_path):
    import_mail(store, exchange() + exchange("Bob Ray <bob@beta.example>", "Hi", subject="Bob"))
    app = open_window()
    hears, commands = hear(app), app.space.commands
    commands.run("go-contacts")
    app.page.list.toolbar.search.setText("bob")
    app.until(lambda: app.column() == ["Bob Ray"])
    commands.run("export-view")
    app.click("Export…", app.find(ExportDialog))
    pick(app, tmp_path / "view.csv")
    hears("Exported 1 contact to view.csv")
    header, bob = (tmp_path / "view.csv").read_text("utf-8-sig").splitlines()
    assert header.split(",") == [field.label for field in app.page.model.fields]
    assert bob.startswith("Bob Ray,")

    app.page.table.selectRow(0)
    app.page.table.customContextMenuRequested.emit(app.page.table.rect().center())
    menu = app.find(Menu)
    next(action for action in menu.actions() if action.text() == "Export…").trigger()
    menu.close()
    app.click("vCard, for an address book", dialog := app.find(ExportDialog))
    app.click("Export…", dialog)
    pick(app, tmp_path / "bob.vcf")
    hears("bob.vcf")
    assert "FN:Bob Ray" in (tmp_path / "bob.vcf").read_text()

    commands.run("export-all")
    pick(app, tmp_path / "all.zip")
    app.click("Stop", app.find(ProgressDialog))
    hears("Stopped")
    assert list(tmp_path.glob("*all.zip*")) == []


def test_a_folder_is_chosen_and_a_backup_restored_in_the_open_window(store, open_window, tmp_path):
    import_mail(store, exchange())
    edit(store, "title", "Before")
    (drive := tmp_path / "drive").mkdir()
    app = open_window()
    hears, session = hear(app), app.space.session
    session.page_wanted.emit("settings", "backups")
    section = app.find(BackupsSection)
    app.sees("None yet", section)
    app.click("Choose a folder…", section)
    pick(app, drive)
    hears("Backed up to")
    edit(store, "title", "After")
    app.click(app.find(LineItem, section))
    app.click("Restore", app.find(Dialog))
    hears("Restored the backup")
    app.sees("Before a restore", section)
    assert contact(store)["title"] == "Before"

    app.click("Restore from a file…", section)
    pick(app, __file__)
    app.sees("is not a backup", dialog := app.find(Dialog))
    app.click("OK", dialog)

    app.space.commands.run("go-contacts")
    app.until(lambda: app.column("title") == ["Before"])
    drive.rename(tmp_path / "unplugged")
    session.page_wanted.emit("settings", "backups")
    app.sees("cannot be reached", section)

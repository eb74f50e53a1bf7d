from PySide6.QtWidgets import QMenu

from crm_desktop.importers.run import run_import
from crm_desktop.services.features.importing.report import ImportRequest
from crm_desktop.ui.screens.importing.preview_dialog import ImportPreviewDialog
from crm_desktop.ui.screens.importing.summary_dialog import ImportSummaryDialog
from tests.support.mail import contact

HEADER = "Name,Email,Gig,Met on\n"


def test_a_dropped_table_is_previewed_corrected_and_remembered(store, open_window, tmp_path):
    app = open_window()
    (path := tmp_path / "people.csv").write_bytes(
        f"{HEADER}Zoë,ann@acme.example,CTO,01/02/2026\n".encode("mac-roman")
    )
    app.drop(path)
    dialog = app.find(ImportPreviewDialog)
    assert not dialog.start.isEnabled()
    app.sees("could have the day or the month first", dialog)
    dialog.letters.setFocus()
    app.press("End")  # Western European (Mac)
    app.until(lambda: dialog.mapping.topLevelItem(0).text(1) == "Zoë")
    app.click("Day first", dialog)
    dialog.mapping.setFocus()
    dialog.mapping.setCurrentItem(dialog.mapping.topLevelItem(2))
    app.press("Space")
    menu = app.find(QMenu, dialog)
    next(action for action in menu.actions() if action.text() == "Title").trigger()
    menu.close()
    app.sees("1 row: 1 added.", dialog)
    app.click("Import", dialog)
    app.sees("1 new contact, 1 new company and 1 new custom field.", app.find(ImportSummaryDialog))
    assert (contact(store)["title"], contact(store)["custom"]) == ("CTO", {"Met on": "2026-02-01"})
    assert contact(store)["name"] == "Zoë"

    path.write_text(f"{HEADER}Bo,bo@acme.example,CEO,\n")
    run_import(store, ImportRequest((path,)))
    assert contact(store, "bo@acme.example")["title"] == "CEO"

from crm_desktop.exporters.everything import export_everything
from tests.importers.files import another, named
from tests.support.mail import exchange, import_mail


def test_a_dropped_export_is_described_and_imported(open_window, store, new_database, tmp_path):
    with another(new_database, tmp_path / "source") as source:
        import_mail(source, exchange())
        export_everything(source, path=(path := tmp_path / "all.zip"))
    app = open_window()
    app.drop(path)
    app.sees("all.zip is an export of a whole CRM: 1 contact, 1 company, 2 messages.")
    app.click("Import")
    app.sees("2 messages: 2 added")
    assert list(named(store)) == ["Ann Lee"]

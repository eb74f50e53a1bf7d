from pathlib import Path

from crm_desktop.ui import theme
from crm_desktop.ui.screens.importing.flow import ImportFlow
from crm_desktop.ui.shell.main_window import MainWindow
from tests.ui.driver import Driver


def test_every_file_that_comes_while_the_crm_opens_is_imported(qapp, qtbot, store, monkeypatch):
    started, files = [], [Path("a.vcf"), Path("b.vcf")]
    monkeypatch.setattr(ImportFlow, "start", lambda _, paths: started.extend(paths))
    theme.install(qapp)
    data_dir = store.location.data_dir
    window = MainWindow(data_dir, store.location.database_url, data_dir / "demo")
    app = Driver(qtbot, window)
    window.open_crm(demo=False)
    for file in files:
        window.bring_to_front([file])
    app.until(lambda: started)
    app.shut()
    assert started == files

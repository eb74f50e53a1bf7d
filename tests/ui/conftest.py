import pytest

from crm_desktop.ui import theme
from crm_desktop.ui.shell.main_window import MainWindow
from tests.ui.driver import Driver


@pytest.fixture
def open_window(qapp, qtbot, store):
    """Opens the real window, agent and all, on the test's database or another."""
    theme.install(qapp)
    drivers = []

    def open_it(store=store):
        data_dir = store.location.data_dir
        window = MainWindow(data_dir, store.location.database_url, data_dir / "demo")
        drivers.append(driver := Driver(qtbot, window))
        window.resize(1280, 720)
        window.show()
        window.open_crm(demo=False)
        driver.until(lambda: window.workspace)
        driver.settle()
        return driver

    yield open_it
    for driver in drivers:
        driver.shut()

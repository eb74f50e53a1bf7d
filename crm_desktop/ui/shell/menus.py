"""The commands of the window."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtGui import QKeySequence

from crm_desktop import __version__
from crm_desktop.ui.common.file_dialogs import choose_files, choose_folder
from crm_desktop.ui.core.commands import Command
from crm_desktop.ui.core.feature import Place
from crm_desktop.ui.kit import Dialog, label
from crm_desktop.ui.screens.importing.addresses_dialog import AddressesDialog
from crm_desktop.ui.shell.pages import PLACES

if TYPE_CHECKING:
    from crm_desktop.ui.shell.workspace import Workspace

_Key = QKeySequence.StandardKey


def all_commands(space: "Workspace") -> list[Command]:
    session = space.session
    added = [each for feature in session.features for each in feature.commands(session, space)]
    demo_title = "Leave the demo" if session.is_demo else "Open the demo"
    return [
        Command("new", "File", "New record…", lambda: space.page.create_new(), (_Key.New,), "plus"),
        Command(
            "import",
            "File",
            "Import files…",
            partial(_choose, space, folder=False),
            (_Key.Open,),
            "upload",
        ),
        Command(
            "import-folder",
            "File",
            "Import a folder…",
            partial(_choose, space, folder=True),
            icon="upload",
        ),
        Command(
            "addresses",
            "File",
            "Your addresses…",
            lambda: AddressesDialog(session, space).open(),
            icon="mail",
        ),
        *(command for command in added if command.menu == "File"),
        Command(
            "demo",
            "File",
            demo_title,
            lambda: space.demo_wanted.emit(not session.is_demo),
            starts_group=True,
        ),
        Command("quit", "File", "Quit", lambda: space.window().close(), ("Ctrl+Q",)),
        Command("undo", "Edit", "Undo", space.undoing.undo, (_Key.Undo,), "undo-2"),
        Command("redo", "Edit", "Redo", space.undoing.redo, ("Ctrl+Shift+Z", _Key.Redo), "redo-2"),
        Command(
            "find",
            "Edit",
            "Search this list",
            lambda: space.page.focus_search(),
            (_Key.Find,),
            "search",
            True,
        ),
        *(
            Command(
                f"go-{page.key}",
                "Go",
                page.title,
                partial(space.show_page, page.key),
                _page_keys(page, number),
                page.icon,
            )
            for number, page in enumerate(PLACES.values(), 1)
        ),
        Command(
            "back",
            "Go",
            "Back to the last record",
            space.panel.go_back,
            ("Alt+Left",),
            "arrow-left",
            True,
        ),
        Command(
            "switch-focus", "Go", "Switch between list and record", space.switch_focus, ("F6",)
        ),
        *(command for command in added if command.menu != "File"),
        Command("about", "Help", "About CRM Desktop", partial(_about, space), icon="info"),
    ]


def _page_keys(page: Place, number: int) -> tuple[str, ...]:
    if page.key == "settings":
        return ("Ctrl+,",)
    return (f"Ctrl+{number}",) if number < 10 else ()


def _choose(space: "Workspace", *, folder: bool) -> None:
    if folder:
        choose_folder(
            space, "Choose a folder to import", lambda path: space.files_chosen.emit([path])
        )
    else:
        choose_files(space, "Choose files to import", space.files_chosen.emit)


def _about(space: "Workspace") -> None:
    folder = space.session.store.location.data_dir
    text = f"Version {__version__}, under the MIT licence.\nYour data is in {folder}."
    dialog = Dialog(space, "CRM Desktop", label(text, "secondary", wrap=True))
    dialog.add_button("Close", "primary", dialog.accept)
    dialog.open()

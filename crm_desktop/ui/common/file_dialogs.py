"""File and folder dialogs. The system's own are used where Qt supports them."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QMimeData, QStandardPaths
from PySide6.QtWidgets import QFileDialog, QToolButton, QWidget

from crm_desktop.ui import theme

_Mode = QFileDialog.FileMode
# Qt's own dialog draws these in black whatever the theme.
_ICONS = {
    "backButton": "arrow-left",
    "forwardButton": "arrow-right",
    "toParentButton": "arrow-up",
    "newFolderButton": "plus",
    "listModeButton": "columns-3",
    "detailModeButton": "table-2",
}


def choose_files(parent: QWidget, title: str, then: Callable[[list[Path]], object]) -> None:
    _ask(QFileDialog(parent, title, fileMode=_Mode.ExistingFiles), then)


def choose_file(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _ask(QFileDialog(parent, title, fileMode=_Mode.ExistingFile), lambda paths: then(paths[0]))


def choose_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    _ask(QFileDialog(parent, title, fileMode=_Mode.Directory), lambda paths: then(paths[0]))


def choose_where_to_save(
    parent: QWidget, title: str, name: str, then: Callable[[Path], object]
) -> None:
    dialog = QFileDialog(parent, title, acceptMode=QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(name).suffix)
    _ask(dialog, lambda paths: then(paths[0]))
    dialog.selectFile(name)


def dropped_files(mime: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in mime.urls() if url.isLocalFile()]


def _ask(dialog: QFileDialog, then: Callable[[list[Path]], object]) -> None:
    downloads = Path(
        QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DownloadLocation)
    )
    dialog.setDirectory(str(downloads if downloads.is_dir() else Path.home()))
    dialog.setViewMode(QFileDialog.ViewMode.List)
    dialog.filesSelected.connect(lambda names: then([Path(name) for name in names]))
    dialog.finished.connect(dialog.deleteLater)
    dialog.resize(760, 480)
    dialog.open()
    for tool in dialog.findChildren(QToolButton):
        if icon := _ICONS.get(tool.objectName()):
            tool.setIcon(theme.icon(icon))

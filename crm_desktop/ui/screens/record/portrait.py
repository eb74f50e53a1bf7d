"""A record's photo or logo, or else its initials."""

from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPixmap
from PySide6.QtWidgets import QAbstractButton

from crm_desktop.domain.records import RecordKind, Ref
from crm_desktop.services.features.sources.stored_results import Photo, read_photo, remove_photo
from crm_desktop.ui import theme
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import Menu, paint_avatar, set_tooltip


class Portrait(QAbstractButton):
    """With a picture it is a button, whose menu removes that."""

    def __init__(self, session: Session, size: int) -> None:
        super().__init__()
        self._session, self._name = session, ""
        self._ref: Ref | None = None
        self.setFixedSize(size, size)
        self.clicked.connect(self._offer_removal)
        self._query = LiveQuery(session, self, self._show)
        self._show(None)

    def show_record(self, ref: Ref, name: str) -> None:
        self._name = name
        self.setAccessibleName(f"Picture of {name}")
        if ref != self._ref:
            self._ref = ref
            self._show(None)
            self._query.watch(None if ref.kind is RecordKind.DEAL else partial(read_photo, ref=ref))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        is_square = self._ref is not None and self._ref.kind is not RecordKind.CONTACT
        with QPainter(self) as painter:
            if self.picture.isNull():
                paint_avatar(painter, self.rect(), self._name, is_square)
            else:
                self._paint_picture(painter, is_square)

    def _paint_picture(self, painter: QPainter, is_logo: bool) -> None:
        """A face fills its circle. A logo is shown whole, on the white that it was drawn for."""
        outline, radius = QPainterPath(), self.width() / (4 if is_logo else 2)
        outline.addRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), radius, radius)
        modes, ratio = Qt.AspectRatioMode, self.devicePixelRatioF()
        fit = modes.KeepAspectRatio if is_logo else modes.KeepAspectRatioByExpanding
        tile = QPixmap(QSize(self.size() * ratio))
        tile.fill(Qt.GlobalColor.white)
        scaled = self.picture.scaled(tile.size(), fit, Qt.TransformationMode.SmoothTransformation)
        with QPainter(tile) as onto:
            onto.drawPixmap(tile.rect().center() - scaled.rect().center(), scaled)
        tile.setDevicePixelRatio(ratio)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(tile)
        painter.setPen(theme.colors().link if self.hasFocus() else theme.colors().divider)
        painter.drawPath(outline)

    def _show(self, photo: Photo | None) -> None:
        self.picture = QPixmap()
        if photo:
            self.picture.loadFromData(photo.png)
        self.setEnabled(photo is not None)
        set_tooltip(self, f"From {photo.source}" if photo else "")
        self.update()

    def _offer_removal(self) -> None:
        if self._ref:
            menu = Menu(self)
            remove = partial(self._session.act, partial(remove_photo, ref=self._ref))
            menu.add("Remove this picture", remove, icon="trash-2")
            menu.open_below(self)

"""Feeds: columns of rows that keep their widgets and the focus through a refresh."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QScrollArea, QVBoxLayout, QWidget

from crm_desktop.ui import theme
from crm_desktop.ui.kit import (
    LineItem,
    Menu,
    column,
    fill_rounded,
    icon_button,
    laid_out_once,
    row,
    set_tooltip,
)

_Event = QEvent.Type
_REVEALING = frozenset({_Event.Enter, _Event.Leave, _Event.FocusIn, _Event.FocusOut, _Event.Resize})
_BUTTON = 24
_ARROWS = "Up", "Down", "Left", "Right"

_Key = Qt.Key
_STEPS = {_Key.Key_Down: 1, _Key.Key_J: 1, _Key.Key_Up: -1, _Key.Key_K: -1}


class RowAction(NamedTuple):
    key: str
    title: str
    icon: str
    run: Callable[["ActionRow"], object]  # given the row, for a menu to open beside


class ActionRow(LineItem):
    """A row with actions. Their buttons are built on the first hover or focus."""

    _actions: Sequence[RowAction] = ()
    _bar: QWidget | None = None

    def offer(self, *actions: RowAction) -> "ActionRow":
        self._actions = actions
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription(", ".join(f"{a.key}: {a.title}" for a in actions))
        return self

    def hints(self) -> tuple[tuple[str, str], ...]:
        """Each action's key and title."""
        return tuple((action.key, action.title) for action in self._actions)

    def tick_with(self, action: RowAction, role: str) -> None:
        """Puts an action's button in place of the icon."""
        tick = icon_button(action.icon, f"{action.title}: {self.title}", lambda: action.run(self))
        tick.setIcon(theme.icon(action.icon, role))
        tick.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        tick.setParent(self)
        tick.move(4, 2)

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if event.type() in _REVEALING and self._actions:
            self._reveal(self.hasFocus() or self.underMouse())
        return handled

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = QKeySequence(event.keyCombination()).toString()
        action = next((each for each in self._actions if each.key == key), None)
        if action and not event.isAutoRepeat():
            action.run(self)
        elif key in _ARROWS:
            event.ignore()  # They are for the list that holds it.
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = transient_menu(self)
        for action in self._actions:
            menu.add(f"{action.title}\t{action.key}", self._runner(action), action.icon)
        menu.popup(event.globalPos())

    def _runner(self, action: RowAction) -> Callable[[], object]:
        return lambda: action.run(self)

    def _reveal(self, shown: bool) -> None:
        if shown and self._bar is None:
            self._bar = _Bar(self)
            buttons = [icon_button(a.icon, a.title, self._runner(a)) for a in self._actions]
            for each, action in zip(buttons, self._actions, strict=True):
                each.setFixedSize(_BUTTON + 2, _BUTTON)
                each.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                set_tooltip(each, f"{action.title}  ({action.key})")
            self._bar.setLayout(row(*buttons, spacing=0, margins=(4, 0, 0, 0)))
        if self._bar:
            # At the foot of a row of two lines, the bar leaves the time in sight.
            width, top = (
                self._bar.sizeHint().width(),
                self.height() - _BUTTON - (1 if self.detail else 4),
            )
            self._bar.setGeometry(self.width() - width - 4, top, width, _BUTTON)
            self._bar.setVisible(shown)


class _Bar(QWidget):
    def paintEvent(self, event: QPaintEvent) -> None:
        colors, owner = theme.colors(), self.parentWidget()
        fill = colors.selected if owner and owner.hasFocus() else colors.hover
        with QPainter(self) as painter:
            fill_rounded(painter, self.rect(), fill, 4)


def transient_menu(parent: QWidget) -> Menu:
    """A menu that deletes itself. The window owns it, since a refresh may delete its row."""
    menu = Menu(parent.window())
    menu.aboutToHide.connect(menu.deleteLater)
    return menu


class RowFeed(QWidget):
    """A column of rows. One that is unchanged keeps its widget, and so its hover and focus."""

    def __init__(self) -> None:
        super().__init__()
        self._column: QVBoxLayout = column(spacing=0)
        self._widgets: dict[Hashable, QWidget] = {}
        self.setLayout(self._column)

    def show_rows(self, rows: Sequence[tuple[Hashable, Callable[[], QWidget]]]) -> None:
        """Shows rows given as (key, builder). A row is rebuilt only when its key changes."""
        before = self._widgets
        self._widgets = {
            key: before.pop(key) if key in before else build() for key, build in dict(rows).items()
        }
        for gone in before.values():
            self._column.removeWidget(gone)
            gone.hide()
            gone.deleteLater()
        with laid_out_once(self):
            self._put_in_order()

    def rows(self) -> list[ActionRow]:
        """The rows that can take the focus."""
        heads = (widget.focusProxy() or widget for widget in self._widgets.values())
        return [head for head in heads if isinstance(head, ActionRow)]

    def _put_in_order(self) -> None:
        for at, widget in enumerate(self._widgets.values()):
            if self._column.indexOf(widget) != at:
                self._column.removeWidget(widget)
                self._column.insertWidget(at, widget)
                widget.show()


class KeyboardFeed(RowFeed):
    """A feed that handles Up and Down itself, before an enclosing scroll area does."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not step_through(self.rows(), event):
            super().keyPressEvent(event)


@contextmanager
def keeping_focus(rows: Callable[[], list[ActionRow]], fallback: QWidget) -> Iterator[None]:
    """If the focused row goes, the one that takes its place gets the focus."""
    before = rows()
    focused = fallback.window().focusWidget()
    place = before.index(focused) if isinstance(focused, ActionRow) and focused in before else None
    yield
    after = rows()
    if place is not None and focused not in after:
        (after[min(place, len(after) - 1)] if after else fallback).setFocus()


def step_through(rows: Sequence[ActionRow], event: QKeyEvent) -> bool:
    """Moves the focus for Up, Down, J or K. Returns whether it handled the key."""
    step = _STEPS.get(_Key(event.key()))
    at = next((at for at, each in enumerate(rows) if each.hasFocus()), None)
    if step and at is not None:
        focus_on(rows[max(0, min(at + step, len(rows) - 1))])
    return bool(step) and at is not None


def focus_on(widget: QWidget) -> None:
    widget.setFocus()
    scroll_to(widget)


def scroll_to(widget: QWidget) -> None:
    area = widget.parentWidget()
    while area and not isinstance(area, QScrollArea):
        area = area.parentWidget()
    if isinstance(area, QScrollArea):
        area.ensureWidgetVisible(widget)

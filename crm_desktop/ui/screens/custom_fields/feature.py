"""The custom fields of each kind of record, in Settings."""

from functools import partial

from PySide6.QtWidgets import QHeaderView, QTabBar, QTreeWidget, QTreeWidgetItem

from crm_desktop.domain.records import RecordKind
from crm_desktop.domain.text import counted
from crm_desktop.services.crm.records.custom_fields import (
    MOST_FIELDS,
    CustomField,
    list_custom_fields,
    move_field,
    set_field_archived,
)
from crm_desktop.ui import theme
from crm_desktop.ui.core.commands import on_key
from crm_desktop.ui.core.feature import Feature, SettingsSection
from crm_desktop.ui.core.live_query import LiveQuery
from crm_desktop.ui.core.session import Session
from crm_desktop.ui.kit import STRETCH, Card, EmptyState, button, column, icon_button, label, row
from crm_desktop.ui.screens.custom_fields.field_dialog import TYPES, FieldDialog

_KINDS = tuple(RecordKind)
_INTRO = "They sort, filter and search like any other field. Archiving one keeps its values."
_EXAMPLES = {
    RecordKind.CONTACT: "a birthday, or where you met",
    RecordKind.COMPANY: "its size, or its plan",
    RecordKind.DEAL: "its source, or a renewal date",
}


class CustomFields(SettingsSection):
    key, title, icon = "fields", "Custom fields", "columns-3"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._fields: list[CustomField] = []
        self.kinds = QTabBar()
        self.kinds.setAccessibleName("Kind of record")
        for kind in _KINDS:
            self.kinds.addTab(kind.value.capitalize())
        self.list = self._build_list()
        self._empty = EmptyState(self.icon, "", "")
        self._count = label(role="secondary")
        self._edit = button("Edit…", on_click=self._edit_chosen)
        self._archive = button("Archive", on_click=self._toggle_archived)
        self._up = icon_button("chevron-up", "Move up (Alt+Up)", partial(self._move, -1))
        self._down = icon_button("chevron-down", "Move down (Alt+Down)", partial(self._move, 1))
        card = Card(self.list, self._empty, margins=4)
        card.setFixedHeight(340)
        top = row(self.kinds, STRETCH, button("Add a field", "plus", "primary", self._add))
        foot = row(self._count, STRETCH, self._up, self._down, self._edit, self._archive)
        self.setLayout(column(label(_INTRO, "secondary", wrap=True), top, card, foot, spacing=12))
        self._query = LiveQuery(session, self, self._show)
        self.kinds.currentChanged.connect(self._read)
        self._read()

    @property
    def _kind(self) -> RecordKind:
        return _KINDS[self.kinds.currentIndex()]

    def _build_list(self) -> QTreeWidget:
        fields = QTreeWidget(columnCount=2)
        fields.setHeaderHidden(True)
        fields.setRootIsDecorated(False)
        fields.setAccessibleName("Fields")
        fields.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        fields.currentItemChanged.connect(self._enable_actions)
        fields.itemActivated.connect(self._edit_chosen)
        on_key(fields, "Alt+Up", partial(self._move, -1))
        on_key(fields, "Alt+Down", partial(self._move, 1))
        return fields

    def _read(self) -> None:
        self._query.watch(partial(list_custom_fields, kind=self._kind))

    def _show(self, fields: list[CustomField]) -> None:
        chosen, known = self._chosen(), {each.id for each in self._fields}
        self.list.clear()
        self._fields = sorted(fields, key=lambda each: each.archived)
        self.list.addTopLevelItems([_item(each) for each in self._fields])
        ids = [each.id for each in self._fields]
        wanted = [*(i for i in ids if i not in known), *([chosen.id] if chosen else []), *ids]
        if at := [ids.index(i) for i in wanted if i in ids]:
            self.list.setCurrentIndex(self.list.model().index(at[0], 0))
        self.list.setVisible(bool(fields))
        self._empty.setVisible(not fields)
        self._empty.set_text(
            f"No custom fields on {self._kind}",
            f"Add one for what else you keep on a {self._kind.noun}: {_EXAMPLES[self._kind]}.",
        )
        live = sum(not each.archived for each in fields)
        self._count.setText(f"{live} of {MOST_FIELDS} fields")
        self._enable_actions()

    def _chosen(self) -> CustomField | None:
        at = self.list.currentIndex().row()
        return self._fields[at] if 0 <= at < len(self._fields) else None

    def _enable_actions(self) -> None:
        chosen = self._chosen()
        for arrow in (self._up, self._down):
            arrow.setEnabled(chosen is not None and not chosen.archived)
        for action in (self._edit, self._archive):
            action.setEnabled(chosen is not None)
        self._archive.setText("Restore" if chosen and chosen.archived else "Archive")

    def _add(self) -> None:
        FieldDialog(self.session, self, self._kind).open()

    def _edit_chosen(self) -> None:
        if chosen := self._chosen():
            FieldDialog(self.session, self, self._kind, chosen.field).open()

    def _move(self, steps: int) -> None:
        if (chosen := self._chosen()) and not chosen.archived:
            self.session.write(partial(move_field, field_id=chosen.id, steps=steps))

    def _toggle_archived(self) -> None:
        if chosen := self._chosen():
            self.session.act(
                partial(set_field_archived, field_id=chosen.id, archived=not chosen.archived)
            )


def _item(custom: CustomField) -> QTreeWidgetItem:
    field = custom.field
    name, icon = TYPES[field.type]
    options = counted(len(field.choices), "option") if field.choices else ""
    detail = " · ".join(filter(None, (name, options, "Archived" if custom.archived else "")))
    item = QTreeWidgetItem([field.label, detail])
    item.setIcon(0, theme.icon("archive" if custom.archived else icon))
    return item


FEATURE = Feature(settings=(CustomFields,))

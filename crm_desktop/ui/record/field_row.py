"""A field's caption beside the editor that fits its type."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from crm_desktop.domain.fields import Field, FieldType
from crm_desktop.services.records.elements import KEYS
from crm_desktop.ui.kit import ElidedLabel, icon_button, row
from crm_desktop.ui.record.drafts import Drafts
from crm_desktop.ui.record.editors.base import FieldEditor
from crm_desktop.ui.record.editors.keys import KeysEditor
from crm_desktop.ui.record.editors.picked import ChoiceEditor, StageEditor, TickEditor
from crm_desktop.ui.record.editors.tags import TagsEditor
from crm_desktop.ui.record.editors.typed import TypedEditor
from crm_desktop.ui.session import Session

_CAPTION_WIDTH = 104
_LINE_HEIGHT = 28
_PICKED = {
    FieldType.CHECKBOX: TickEditor,
    FieldType.SELECT: ChoiceEditor,
    FieldType.DAYS: ChoiceEditor,
    FieldType.STAGE: StageEditor,
}


def field_editor(session: Session, field: Field, drafts: Drafts) -> FieldEditor:
    if field.type in _PICKED:
        return _PICKED[field.type](session, field)
    if field.key in (each.field for each in KEYS.values()):
        return KeysEditor(session, field, drafts)
    return (TagsEditor if field.type is FieldType.TAG else TypedEditor)(session, field, drafts)


class FieldRow(QWidget):
    def __init__(self, editor: FieldEditor) -> None:
        super().__init__()
        field = editor.field
        caption = ElidedLabel(field.label, "secondary")
        add = None
        if field.is_list and isinstance(editor, TypedEditor) and field.type is not FieldType.TAG:
            add = icon_button(
                "plus", f"Add {field.label.lower().removesuffix('s')}", editor.start_adding
            )
            add.setFixedSize(22, _LINE_HEIGHT)
            add.setIconSize(add.iconSize() * 0.75)
        caption.setFixedSize(_CAPTION_WIDTH - (add.width() if add else 0), _LINE_HEIGHT)
        layout = row(caption, add, (editor, 1), spacing=0)
        for part in filter(None, (caption, add)):
            layout.setAlignment(part, Qt.AlignmentFlag.AlignTop)
        self.setLayout(layout)

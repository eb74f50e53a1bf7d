"""Field instructions: the line that tells the agent what belongs in a custom field."""

from crm_desktop.db.tables.behaviour import with_id
from crm_desktop.db.tables.facts import field_briefs
from crm_desktop.domain.fields import Field
from crm_desktop.domain.values import parse_line
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.queue import TaskKind
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.facts.inputs import InstructedField, instructed_fields
from crm_desktop.services.features.research.planning import restart_research


def list_field_instructions(store: Store) -> list[InstructedField]:
    with store.transaction() as connection:
        return instructed_fields(connection)


def set_field_instruction(store: Store, field: Field, text: str) -> str:
    """A blank stops the agent from filling the field. What it has found stays."""
    brief = parse_line(text)
    row = with_id(field_briefs, {"field_id": field.custom_id, "brief": brief})
    label = f"Give {field.label} to the agent" if brief else f"Take {field.label} from the agent"
    with writing(store, label) as change:
        change.put(field_briefs, [row])
        if brief:
            restart_research(change, TaskKind.MODEL)
    return label

"""Field instructions: the line that tells the agent what belongs in a custom field."""

from crm_desktop.db.tables.behaviour import with_id
from crm_desktop.db.tables.facts import field_briefs
from crm_desktop.domain.fields import Field
from crm_desktop.domain.values import parse_line
from crm_desktop.services.core.journal.writing import writing
from crm_desktop.services.core.queue import TaskKind
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.facts.claimed_fields import Briefed, briefed_fields
from crm_desktop.services.features.research.planning import look_afresh


def list_briefs(store: Store) -> list[Briefed]:
    with store.transaction() as connection:
        return briefed_fields(connection)


def set_brief(store: Store, field: Field, text: str) -> str:
    """A blank stops the agent from filling the field. What it has found stays."""
    brief = parse_line(text)
    row = with_id(field_briefs, {"field_id": field.custom_id, "brief": brief})
    label = f"Give {field.label} to the agent" if brief else f"Take {field.label} from the agent"
    with writing(store, label) as change:
        change.put(field_briefs, [row])
        if brief:
            look_afresh(change, TaskKind.MODEL)
    return label

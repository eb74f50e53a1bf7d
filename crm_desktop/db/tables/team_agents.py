"""Team agents, their approved versions, their runs, and the actions of those runs.

Runs name records without a foreign key, so that history never holds up an undo or a merge.
"""

from sqlalchemy import Column, Index, Integer, Numeric, Text, Uuid, text
from sqlalchemy.dialects.postgresql import JSONB

from crm_desktop.db.tables.base import Instant, flag, journalled, part_of
from crm_desktop.db.tables.behaviour import Behaviour

team_agents = journalled(
    "team_agents",
    Column("draft", JSONB),
    Column("version_id", Uuid),  # the one in force
    Column("live_since", Instant),  # Nothing from before this sets it off.
    flag("paused"),
    Column("archived_at", Instant),
)

# Never updated.
team_versions = journalled(
    "team_versions",
    part_of("agent_id", "team_agents"),
    Column("number", Integer, nullable=False),
    Column("manifest", JSONB, nullable=False),
)

# The id is derived from the agent and from what set it off, so that nothing does so twice.
team_runs = journalled(
    "team_runs",
    part_of("agent_id", "team_agents"),
    Column("version_id", Uuid, nullable=False),
    Column("cause", Text, nullable=False),  # "manual", "schedule" or an event
    Column("at", Instant, nullable=False),
    Column("records", JSONB),  # the ids that its event is about
    Column("meeting_id", Uuid),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False, server_default=text("0")),
    Column("dollars", Numeric),  # spent on a model, over all attempts
    Column("detail", Text, nullable=False, server_default=""),
    Column("trail", JSONB),  # what was read and refused: tools and ids, and no record's text
    Index("team_runs_open_idx", "at", postgresql_where=text("state IN ('queued', 'running')")),
    behaviour=Behaviour(compacted=True),
)

# The id is derived from the run and the action. A note or task takes the same id.
team_actions = journalled(
    "team_actions",
    part_of("run_id", "team_runs"),
    Column("type", Text, nullable=False),
    Column("record_id", Uuid),
    Column("destination", Text),
    Column("text", Text),  # of a post or summary. Never updated, so the journal has no copy.
    Column("about", JSONB),  # the ids of the records that the text may speak of
    Column("state", Text, nullable=False),
    Column("detail", Text, nullable=False, server_default=""),
    Index(
        "team_actions_unsettled_idx",
        "state",
        postgresql_where=text("state IN ('waiting', 'sending', 'unknown')"),
    ),
    behaviour=Behaviour(text_columns=("text",), compacted=True),
)

"""Writes a staged export into the CRM: new rows as they are, and the others field by field."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

from sqlalchemy import RowMapping, Table, or_, select, text, tuple_

from crm_desktop.db.bulk import driver
from crm_desktop.db.tables.deals import deals, pipelines, stages
from crm_desktop.db.tables.files import file_contents, files
from crm_desktop.db.tables.mail import messages, own_addresses
from crm_desktop.db.tables.people import redirects
from crm_desktop.db.tables.records import custom_fields
from crm_desktop.db.tables.sync import conflicts
from crm_desktop.db.tables.team_agents import team_actions, team_agents, team_runs, team_versions
from crm_desktop.domain.ownership import Actor, Stamp, stamp_of
from crm_desktop.domain.text import excerpt
from crm_desktop.services.core.database_health import HAS_RECORDS
from crm_desktop.services.core.journal.change import RECORD_TABLES, Change, references_from
from crm_desktop.services.crm.duplicates.field_precedence import (
    TYPED,
    Write,
    disagree,
    field_groups,
    own_columns,
    rank,
)
from crm_desktop.services.crm.mail.attachments import known_only_to, update_files
from crm_desktop.services.crm.records.elements import LISTS
from crm_desktop.services.features.catch_up import note_arrivals_sql
from crm_desktop.services.features.exact_copy.package import TABLES
from crm_desktop.services.features.exact_copy.staging import staged

Row = Mapping[Any, Any]

_BATCH = 500
_NEVER_UPDATED = (
    messages,
    files,
    file_contents,
    redirects,
    conflicts,
    team_agents,
    team_versions,
    team_runs,
    team_actions,
)
_NEVER_UNSET = "private", "dismissed"
_LISTS = {elements.table for elements in LISTS.values()}
# A version names a change set, and those of the export's CRM mean nothing here.
_WITHOUT_VERSIONS = """CASE WHEN stamps = '{}' THEN stamps ELSE (
    SELECT jsonb_object_agg(key, stamp - 'version') FROM jsonb_each(stamps) AS each (key, stamp)
) END"""
_HIDING_NEW_DEALS = {
    stages: "id IN (SELECT stage_id FROM deals WHERE created_in = :change)",
    pipelines: """id IN (
        SELECT pipeline_id FROM stages JOIN deals ON stage_id = stages.id
        WHERE deals.created_in = :change
    )""",
}


class ExportMerge:
    def __init__(self, change: Change) -> None:
        self._change, self._connection = change, change.connection
        self._was_empty = not self._connection.scalar(text(f"SELECT {HAS_RECORDS}"))
        self.added: dict[Table, int] = {}
        self.updated: defaultdict[Table, set[UUID]] = defaultdict(set)
        self.kept: list[str] = []  # typed values that the export has otherwise

    def run(self, matched: Mapping[UUID, UUID]) -> Iterator[float]:
        """Yields its progress. `matched` are the export's records that have other ids here."""
        self._drop_redirects_of_live_records()
        known = select(messages.c.id).join(staged(messages), staged(messages).c.id == messages.c.id)
        self._change.rely_on(messages, list(self._connection.scalars(known)))
        for done, table in enumerate(TABLES):
            yield done / len(TABLES)
            has_rows = self._connection.scalar(select(table.c.id).limit(1))
            self._insert(table)
            if table not in _NEVER_UPDATED and (has_rows or matched):
                self._update(table)
        update_files(self._change, known_only_to(self._connection, "staged_files", files.name))
        self._show_new_deals()
        known_ids = set(self._connection.scalars(select(redirects.c.id)))
        new = [{"id": old, "target_id": to} for old, to in matched.items() if old not in known_ids]
        self._change.create(redirects, new)

    def _drop_redirects_of_live_records(self) -> None:
        """Two records here stay two, though the export has merged them. Both get its privacy."""
        for table in RECORD_TABLES:
            dropped = text(f"""
                DELETE FROM staged_redirects AS merged USING {table.name} AS held
                WHERE held.id = merged.id AND NOT held.private RETURNING held.id, (
                    SELECT bool_or(private) FROM staged_{table.name} WHERE id = target_id
                )
            """)
            private = [key for key, is_private in self._connection.execute(dropped) if is_private]
            stamp = Stamp(Actor.IMPORT, self._change.at)
            rows = self._change.rows(table, private)
            self._change.overwrite(table, [(row, "private", True, stamp) for row in rows])
            self._connection.exec_driver_sql(
                f"DELETE FROM staged_redirects WHERE id IN (SELECT id FROM {table.name})"
            )

    def _insert(self, table: Table) -> None:
        own = {"created_in": f"CAST('{self._change.id}' AS uuid)", "stamps": _WITHOUT_VERSIONS}
        names = ", ".join(f'"{c.name}"' for c in table.c)
        values = ", ".join(own.get(c.name, f'"{c.name}"') for c in table.c)
        ids = self._connection.scalars(
            text(f"""
                INSERT INTO {table.name} ({names}) SELECT {values} FROM staged_{table.name} AS new
                WHERE NOT EXISTS (SELECT FROM {table.name} WHERE id = new.id)
                ON CONFLICT DO NOTHING RETURNING id
            """)
        ).all()
        self.added[table] = len(ids)
        if ids:
            self._change.note_created(table, list(ids))
            self._connection.exec_driver_sql(f"ANALYZE {table.name}")
            if table is not own_addresses or not self._was_empty:  # else no mail to link again
                self._mark_derived_stale(
                    table,
                    f"ARRAY(SELECT id FROM {table.name} WHERE created_in = {own['created_in']})",
                )

    def _mark_derived_stale(self, table: Table, ids: str) -> None:
        """Queues these rows, so that their derived columns are computed again."""
        driver(self._connection).execute(note_arrivals_sql(table, ids))

    def _update(self, table: Table) -> None:
        new, names = staged(table), [*own_columns(table), "origin"]
        differs = tuple_(*new.c[*names]).is_distinct_from(tuple_(*table.c[*names]))
        was_stamped = (new.c.stamps != text("'{}'")) & (table.c.created_in != self._change.id)
        query = select(new).join(table, table.c.id == new.c.id).where(or_(differs, was_stamped))
        found = self._connection.execute(query.execution_options(yield_per=_BATCH)).mappings()
        for some in found.partitions():
            pending = list(some)
            while pending:  # Several rows have one id if their records were merged here.
                by_id = {row["id"]: row for row in pending}
                pending = [row for row in pending if by_id[row["id"]] is not row]
                held = self._change.rows(table, by_id)
                writes = [w for row in held for w in self._writes(table, row, by_id[row["id"]])]
                self._change.overwrite(table, writes)
                self.updated[table].update(row["id"] for row, n, v, _ in writes if row[n] != v)

    def _writes(self, table: Table, held: RowMapping, new: Row) -> Iterator[Write]:
        fixed = {
            c.name for c, _, is_part in references_from(table) if is_part and table is not deals
        }
        fixed |= {"position"} if table in _LISTS else set()
        for names in field_groups(table):
            name = names[0]
            if name in fixed or new[name] == held["id"]:
                continue
            if table is custom_fields and name == "choices":
                if more := [each for each in new[name] if each not in held[name]]:
                    yield held, name, held[name] + more, stamp_of(held, name)
            elif self._export_wins(held, new, names):
                yield from ((held, each, new[each], stamp_of(new, each)) for each in names)
            elif rank(held, names) == rank(new, names) == TYPED and disagree(
                table, held, new, names
            ):
                self.kept.append(_describe_kept(table, held, new, names))

    def _export_wins(self, held: Row, new: Row, names: tuple[str, ...]) -> bool:
        """Whether the export's value wins. Typed beats imported beats agent; of two typed, ours."""
        name = names[0]
        ours, theirs = rank(held, names), rank(new, names)
        if name in _NEVER_UNSET and new[name] != held[name]:
            return bool(new[name]) or (self._was_empty and ours < theirs)
        if name in ("archived_at", "former") and new[name] and not held[name]:
            return self._was_empty and ours < theirs
        if ours != theirs:
            return ours < theirs
        then, now = stamp_of(held, name), stamp_of(new, name)
        is_other = any(held[each] != new[each] for each in names)
        return is_other and now.owner is then.owner is Actor.IMPORT and _is_newer(now, then)

    def _show_new_deals(self) -> None:
        """Restores a stage or pipeline that is archived only here, and would hide new deals."""
        for table, in_use in _HIDING_NEW_DEALS.items():
            live = select(staged(table).c.id).where(staged(table).c.archived_at.is_(None))
            query = select(table).where(
                table.c.archived_at.is_not(None), table.c.id.in_(live), text(in_use)
            )
            rows = self._connection.execute(query, {"change": self._change.id}).mappings()
            self._change.overwrite(table, [(row, "archived_at", None, Stamp()) for row in rows])


def _is_newer(one: Stamp, other: Stamp) -> bool:
    if one.as_of and other.as_of:
        return one.as_of > other.as_of
    return bool(one.at and other.at and one.at > other.at)


def _describe_kept(table: Table, held: Row, new: Row, names: tuple[str, ...]) -> str:
    name = next(each for each in names if held[each] != new[each])
    what = next((held[key] for key in ("name", "subject", "label", "key") if held.get(key)), None)
    field = f"{what or table.name.replace('_', ' ')}: {name.removesuffix('_id').replace('_', ' ')}"
    if isinstance(held[name] or new[name], UUID):
        return f"{field} stays as you set it"
    ours, theirs = (
        "empty" if r[name] is None else excerpt(str(r[name]), length=80) for r in (held, new)
    )
    return f"{field} stays {ours}, not {theirs}"

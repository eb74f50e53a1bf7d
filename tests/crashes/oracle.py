"""What a CRM holds and whether its parts agree, in plain SQL that shares nothing with the app."""

import hashlib
import zipfile

import psycopg

_WHO = "(SELECT email FROM contacts WHERE id = contact_id)"
# Without ids and times of writing, which differ from run to run.
_CONTENT = {
    "revision": "SELECT version_num FROM alembic_version",
    "indexes": "SELECT indexdef FROM pg_indexes WHERE schemaname = 'crm'",
    "constraints": "SELECT conname FROM pg_constraint WHERE connamespace = 'crm'::regnamespace",
    "stages": "SELECT id, name, position FROM stages",
    "contacts": """
        SELECT name, title, seniority, employer, email, phone, last_contact_at, they_wrote_last,
               (SELECT name FROM companies WHERE id = company_id) FROM contacts""",
    "companies": "SELECT name, domain, people, last_contact_at FROM companies",
    "emails": f"SELECT value, {_WHO} FROM contact_emails",
    "phones": f"SELECT value, {_WHO} FROM contact_phones",
    "messages": "SELECT message_id, sender, subject, md5(body), thread_id, words FROM messages",
    "parties": "TABLE message_parties",
    "correspondents": "SELECT address, name, received, sent, last_sent_at FROM correspondents",
    "facts": f"SELECT {_WHO}, field, value, status FROM facts",
    "evidence": f"SELECT {_WHO}, kind, source, value, quote FROM evidence",
    "search": "SELECT kind, name, terms FROM search_entries",
    "tasks": f"SELECT kind, {_WHO}, failed_at FROM agent_tasks",
    "imports": "SELECT request FROM imports",
}

# Each selects what must not exist.
_FAULTS = {
    "a change set without changes": """
        SELECT label FROM change_sets WHERE id NOT IN (SELECT change_set_id FROM changes)""",
    "a contact's field that is not the journal's last word": """
        SELECT field, new FROM (
            SELECT DISTINCT ON (row_ids, field) row_ids, field, new
            FROM changes JOIN change_sets AS s ON s.id = change_set_id
            WHERE table_name = 'contacts' AND action = 'update'
            ORDER BY row_ids, field, seq DESC, changes.id DESC
        ) AS last JOIN contacts ON id = row_ids[1]
        WHERE to_jsonb(contacts) -> field <> coalesce(new, 'null')""",
    "an address or phone that is not the first of its list": """
        SELECT name FROM contacts AS c WHERE (email, phone) IS DISTINCT FROM (
          (SELECT value FROM contact_emails WHERE contact_id = c.id ORDER BY position, id LIMIT 1),
          (SELECT value FROM contact_phones WHERE contact_id = c.id ORDER BY position, id LIMIT 1)
        )""",
    "a last contact that is not the last mail": """
        SELECT email FROM contacts AS c JOIN correspondents ON address = email
        WHERE last_contact_at IS DISTINCT FROM greatest(last_received_at, last_sent_at)""",
    "a wrong count of people": """
        SELECT name FROM companies AS c
        WHERE people <> (SELECT count(*) FROM contacts WHERE company_id = c.id)""",
    "a record and a search entry without each other": """
        SELECT id, record_id FROM (
            SELECT id FROM contacts UNION SELECT id FROM companies UNION SELECT id FROM deals
        ) AS r
        FULL JOIN search_entries ON record_id = id WHERE id IS NULL OR record_id IS NULL""",
    "a title that search does not know": """
        SELECT title FROM contacts JOIN search_entries ON record_id = id,
             string_to_table(lower(title), ' ') AS word
        WHERE word ~ '^[a-z]+$' AND terms NOT LIKE '% ' || word || '%'""",
    "a message and its parties without each other": """
        SELECT id FROM messages FULL JOIN message_parties AS p ON p.message_id = id
        WHERE id IS NULL OR address IS NULL""",
    "a wrong tally of mail": """
        SELECT address FROM correspondents AS c JOIN contact_emails ON value = address
        LEFT JOIN (SELECT sender, count(*) FROM messages WHERE NOT auto_reply GROUP BY 1) AS m
        ON sender = address WHERE received <> coalesce(count, 0)""",
    "a fact without evidence": "SELECT id FROM facts EXCEPT SELECT fact_id FROM evidence",
    "an applied title that its contact lacks": """
        SELECT value FROM facts JOIN contacts AS c ON c.id = contact_id
        WHERE field = 'title' AND status = 'applied' AND title IS DISTINCT FROM value""",
}
_JOURNALLED = """
    SELECT relname FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE attname = 'created_in' AND relkind = 'r'
"""
_NAMED = "SELECT unnest(row_ids) FROM changes WHERE table_name = '{0}' AND action = '{1}'"
_UNJOURNALLED = f"""
    SELECT id FROM {{0}} WHERE created_in <> '{"0" * 32}' EXCEPT {_NAMED.format("{0}", "create")}"""
_MISSING = f"""
    {_NAMED.format("{0}", "create")} EXCEPT {_NAMED.format("{0}", "delete")}
    EXCEPT SELECT id FROM {{0}}"""


class Oracle:
    def __init__(self, conninfo):
        self._connection = psycopg.connect(conninfo, autocommit=True, options="-c search_path=crm")

    def close(self):
        self._connection.close()

    def column(self, query):
        cursor = self._connection.execute(query)
        return [row[0] for row in cursor] if cursor.description else []

    def content(self):
        if not self._has_tables():
            return {}
        digest = "(SELECT concat(count(*), ' ', sum(hashtextextended(r::text, 0))) FROM ({}) AS r)"
        return self._each(digest, _CONTENT)

    def commits(self):
        return set(self.column("SELECT id FROM change_sets") if self._has_tables() else ())

    def faults(self):
        if not self._has_tables():
            return {}
        # What came by sync has its derived values worked out in a later transaction.
        checks = {} if self.column("SELECT 1 FROM arrivals LIMIT 1") else dict(_FAULTS)
        for table in self.column(_JOURNALLED):
            checks[f"{table} that the journal lacks"] = _UNJOURNALLED.format(table)
            checks[f"{table} that only the journal has"] = _MISSING.format(table)
        if "files that the journal lacks" in checks:  # An attachment follows from its message.
            checks["files that the journal lacks"] += """
                EXCEPT SELECT f.id FROM files AS f JOIN messages AS m ON m.id = f.message_id
                WHERE f.name = ANY(m.attachments)"""
        return self._each("(SELECT r::text FROM ({}) AS r LIMIT 1)", checks)

    def backends_at_work(self):
        """Those that hold uncommitted writes come first."""
        return self._connection.execute("""
            SELECT pid, backend_xid IS NOT NULL FROM pg_stat_activity
            WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()
            ORDER BY 2 DESC, xact_start DESC NULLS LAST
        """).fetchall()

    def let_leases_run_out(self):
        """In place of waiting 20 seconds."""
        self.column("UPDATE agent_tasks SET lease_until = now() WHERE lease IS NOT NULL")

    def _each(self, form, queries):
        columns = ", ".join(map(form.format, queries.values()))
        row = self._connection.execute(f"SELECT {columns}").fetchone()
        return {name: value for name, value in zip(queries, row, strict=True) if value}

    def _has_tables(self):
        return bool(self.column("SELECT 1 FROM pg_namespace WHERE nspname = 'crm'"))


def is_whole_backup(path):
    data = path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return (
            hashlib.sha256(data[:-64]).hexdigest().encode() == data[-64:] and not archive.testzip()
        )

"""Recognises, in a file without ids, the row of a deal that was since merged into another."""

from collections import defaultdict

from sqlalchemy import Connection, text

from crm_desktop.domain.duplicates.identity import Traits, deals_differ
from crm_desktop.domain.pipelines import Outcome
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.crm.matching.entries import Entry
from crm_desktop.services.crm.matching.match_keys import name_key

MERGED = "merged into another deal"

_AS_THEY_WERE = text("""
    SELECT DISTINCT ON (redirects.id) was.name, was.amount, was.close_date, stages.outcome,
        COALESCE((SELECT target_id FROM redirects AS firm WHERE firm.id = was.company_id),
                 was.company_id) AS company_id
    FROM redirects JOIN deals ON deals.id = target_id JOIN changes ON record_id = redirects.id,
        jsonb_populate_record(NULL::deals, old) AS was LEFT JOIN stages ON stages.id = was.stage_id
    WHERE action = 'delete' AND table_name = 'deals' AND was.name IS NOT NULL
    ORDER BY redirects.id, changes.id DESC
""")


class MergedDeals:
    """Such a row must neither count again, nor overwrite the deal that the founder kept."""

    def __init__(self, connection: Connection) -> None:
        self._by_name: defaultdict[str, list[Traits]] = defaultdict(list)
        for row in connection.execute(_AS_THEY_WERE):
            traits = Traits((row.name,))
            traits.company, traits.amount = row.company_id, row.amount
            traits.close_date, traits.outcome = row.close_date, row.outcome and Outcome(row.outcome)
            self._by_name[name_key(RecordKind.DEAL, row.name)].append(traits)

    def take(self, entry: Entry) -> bool:
        """Whether the row is one of them. Each answers for one row."""
        namesakes = self._by_name.get(entry.name, [])
        for at, traits in enumerate(namesakes):
            if not deals_differ(entry.traits, traits):
                del namesakes[at]
                return True
        return False

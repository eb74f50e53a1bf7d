from sqlalchemy import text

from crm_desktop.services.crm.mail.import_checkpoints import running_import
from crm_desktop.services.features.team_agents.runs import RunnerLock, runner_lock
from crm_desktop.sync.rounds import sync_lock

SNAPSHOTS_OF_LOCK_HOLDERS = text("""
    SELECT backend_xmin FROM pg_stat_activity JOIN pg_locks USING (pid)
    WHERE locktype = 'advisory' AND datname = current_database() AND pid <> pg_backend_pid()
      AND state = 'idle in transaction'
""")


def test_long_work_does_not_keep_old_rows_alive(store):
    with (
        running_import(store, "files", {"paths": []}),
        sync_lock(store),
        runner_lock(store, RunnerLock.MODEL),
        store.transaction() as connection,
    ):
        assert connection.scalars(SNAPSHOTS_OF_LOCK_HOLDERS).all() == [None] * 3

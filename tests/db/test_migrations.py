import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from sqlalchemy import text

from crm_desktop import CrmError
from crm_desktop.db.tables import metadata
from crm_desktop.services.core.store import Location
from crm_desktop.services.opening import open_store
from tests.support.mail import contact, exchange, import_mail, research


def test_the_migrations_build_exactly_the_tables(store):
    with store.transaction() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_a_newer_schema_is_refused(store):
    with store.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(CrmError, match="newer version"):
        open_store(store.location)


def test_an_ordinary_owner_of_an_empty_database_is_enough(new_database, tmp_path):
    conninfo = new_database("template0")
    with psycopg.connect(conninfo, autocommit=True) as admin:
        admin.execute("CREATE ROLE ordinary")
        admin.execute(f"ALTER DATABASE {conninfo_to_dict(conninfo)['dbname']} OWNER TO ordinary")
    with open_store(
        Location(tmp_path, make_conninfo(conninfo, options="-c role=ordinary"))
    ) as store:
        import_mail(store, exchange())
        research(store)
        assert contact(store)["title"] == "VP of Sales"
        with store.transaction() as connection:
            assert connection.scalar(text("SHOW is_superuser")) == "off"

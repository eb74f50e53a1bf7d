"""What the app does to stored data after a migration."""

from sqlalchemy import text

from crm_desktop.services.crm.search.records import search_records
from crm_desktop.services.opening import open_store
from tests.services.crm.test_search_scripts_and_quotes import FORWARD, subjects
from tests.support.mail import ME, contact, exported, import_csv, import_mail, mail


def test_an_upgrade_indexes_and_respells_what_is_stored(store):
    body = FORWARD.format("A gasket for مُحَمَّد")
    import_csv(store, "Name,Email\nJo Kern,jo@bücher.example\nأمل,amal@gmail.com\n")
    import_mail(store, [mail(ME, "jo@old.example", body, subject="Parts")])
    with store.transaction() as connection:
        old = "replace({}, 'old.example', 'xn--bcher-kva.example')"
        for table, column in [
            ("contact_emails", "value"),
            ("company_domains", "value"),
            ("message_parties", "address"),
            ("correspondents", "address"),
        ]:
            connection.execute(text(f"UPDATE {table} SET {column} = {old.format(column)}"))
        recipients = f"CAST({old.format('CAST(recipients AS text)')} AS jsonb)"
        connection.execute(text(f"UPDATE messages SET words = '', recipients = {recipients}"))
        connection.execute(text("UPDATE search_entries SET terms = ' ا' WHERE name = 'أمل'"))
        steps = "('international domains'), ('record words'), ('mail words')"
        connection.execute(text(f"INSERT INTO pending_upgrades VALUES {steps}"))
    open_store(store.location).close()
    assert subjects(store, "gasket محمد") == ["Parts"]
    assert [hit.name for hit in search_records(store, "امل", 5)] == ["أمل"]
    jo = contact(store, "jo@bücher.example")
    assert (jo["name"], jo["emails"]) == ("Jo Kern", ["jo@bücher.example"])
    assert jo["last_contact_at"]
    assert [each["domains"] for each in exported(store, "companies")] == [["bücher.example"]]


def test_an_upgrade_parts_the_tenants_of_one_provider(store):
    import_mail(store, [mail(ME, "ann@fern.host.example, bob@bolt.host.example")])
    with store.transaction() as connection:
        for table, column in [
            ("contact_emails", "value"),
            ("contacts", "email"),
            ("company_domains", "value"),
            ("companies", "domain"),
        ]:
            renamed = f"replace({column}, 'host.example', 'onmicrosoft.com')"
            connection.execute(text(f"UPDATE {table} SET {column} = {renamed}"))
        connection.execute(text("INSERT INTO pending_upgrades VALUES ('mail providers')"))
    open_store(store.location).close()
    assert sorted(each["name"] for each in exported(store, "companies")) == ["Bolt", "Fern"]

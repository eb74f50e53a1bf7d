from crm_desktop.cli.main import main
from tests.support.mail import contact, import_csv
from tests.support.records import options_for


def test_the_commands_say_what_they_did(store, capsys):
    def run(*arguments):
        assert not main([*options_for(store), *arguments])
        return capsys.readouterr().out.strip()

    import_csv(store, "Name,Email,Title\nAnn Lee,ann@acme.example,Chair\nBo Ray,bo@gmail.com,\n")
    setting = "set", "contact", "ann@acme.example", "title", "Chair"
    assert "now counts as typed" in run(*setting)
    assert run(*setting) == "Nothing changed: that was already so."
    assert run("undo") == "Undone: Edit title of Ann Lee"
    assert run("undo").endswith(".csv (2 contacts, 1 company taken out)")
    assert run("redo").endswith(".csv (2 contacts, 1 company put back)")
    assert contact(store)["title"] == "Chair"

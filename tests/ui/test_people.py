from PySide6.QtWidgets import QDialog

from crm_desktop.services.crm.privacy.conditions import AddressRuleKind
from crm_desktop.services.crm.purge.address_rules import list_rules
from crm_desktop.services.crm.records.edits import contact_at
from crm_desktop.ui.common.record_menu import record_actions
from crm_desktop.ui.common.record_picker import RecordCompleter
from crm_desktop.ui.core.feature import RecordSelection
from crm_desktop.ui.screens.people.employment import PastCompaniesSection
from crm_desktop.ui.screens.people.merge import MergeDialog
from tests.support.mail import (
    ANN,
    ME,
    contact,
    edit,
    exchange,
    exported,
    import_csv,
    import_mail,
    mail,
    research,
)
from tests.support.records import company_of


def names(store):
    return sorted(each["name"] for each in exported(store, "contacts"))


def choose(app, title, *refs):
    target = RecordSelection(refs[0].kind, [ref.id for ref in refs], False)
    actions = record_actions(app.space.session, app.panel, target)
    next(action for action in actions if action.title == title).run()


def test_reviewing_strangers_and_duplicates_by_keyboard(store, open_window):
    import_mail(
        store,
        [
            *exchange(ANN),
            mail("Bo Ek <bo@acme.example>", ME, subject="Pricing for 40 robots?"),
            mail("Cy Oh <cy@other.example>", ME, subject="Quick intro"),
        ],
    )
    import_csv(
        store,
        "Name,Email,Title,Company,Phone\nAnn Lee,ann@acme.example,VP of Sales,Acme,\n"
        "Ann Lee,annlee@gmail.com,Advisor,Globex,+44 20 7946 0001\n"
        "Di Ng,di@globex.example,,Globex,\nDi Ng,dng@globex.example,,Globex,\n",
    )
    app = open_window()
    entries = [app.space.sidebar.item(key) for key in ("strangers", "duplicates")]
    counted = ["Not yet contacts, 2", "Duplicates, 2"]
    app.until(lambda: [entry.accessibleName() for entry in entries] == counted)
    app.space.show_page("strangers")
    app.until(lambda: len(app.page.list.items) == 2)
    app.press("A", "I")
    app.sees("No one is waiting")
    app.settle()
    assert "Bo Ek" in names(store) and "Cy Oh" not in names(store)
    app.press("Ctrl+Z")
    app.until(lambda: [each.name for each in app.page.list.items] == ["Cy Oh"])

    app.space.show_page("duplicates")
    app.sees("dng@globex.example")
    app.press("N")
    app.sees("Advisor")
    app.press("1", "M")
    app.sees("No duplicates found")
    app.settle()
    ann = contact(store)
    assert (ann["title"], ann["company"], len(ann["emails"])) == ("Advisor", "Acme", 2)
    assert names(store).count("Di Ng") == 2

    choose(app, "Merge…", contact_at(store, "di@globex.example"))
    dialog = app.find(MergeDialog)
    app.type("dng")
    app.until(lambda: dialog.other.findChild(RecordCompleter).popup().isVisible())
    app.press("Down", "Return")
    app.sees("dng@globex.example", dialog)
    app.press("Return")
    app.until(lambda: names(store).count("Di Ng") == 1)


def test_careers_rules_and_purge(store, open_window):
    earlier = "Yes.\n\nBest,\nAnn Lee\nHead of Sales\nInitech Inc.\n"
    once = exchange("Bo Ek <bo@acme.example>", "Yes.", days_ago=1)
    twice = exchange(ANN, days_ago=40) + exchange(ANN)
    import_mail(store, exchange(ANN, earlier, days_ago=500) + twice + once)
    research(store)
    ann, bo = contact_at(store, "ann@acme.example"), contact_at(store, "bo@acme.example")
    acme = company_of(store, "ann@acme.example")
    app = open_window()
    app.space.open_record(bo)
    app.settle()
    past = app.panel.findChild(PastCompaniesSection)
    assert not past.isVisible()
    choose(app, "Add a past company", bo)
    app.type("Hooli")
    app.press("Return")
    app.sees("Hooli", past)
    app.space.open_record(ann)
    app.sees("Initech Inc., Seen in their mail", past)
    edit(store, "introduced_by_id", ann.id, "bo@acme.example")
    app.sees("Introduced you to · 1")
    app.click("Add a past company", past)
    app.type("Globex")
    app.press("Return")
    app.sees("Globex", past)
    app.click("Remove Initech Inc.")
    app.until(lambda: "Initech" not in app.texts(past))
    app.click("Globex", past)
    app.sees("Ann Lee, Now at Acme")
    app.space.open_record(acme)
    app.sees("Ann Lee, ★ You know them best")

    choose(app, "Purge…", ann)
    app.sees("6 messages from them, or only with them")
    app.press("Return")
    app.settle()
    assert names(store) == ["Ann Lee", "Bo Ek"]
    choose(app, "Purge…", ann)
    app.click("Purge", app.find(QDialog))
    app.until(lambda: names(store) == ["Bo Ek"])

    choose(app, "Mark address private", bo)
    app.space.show_page("settings", "rules")
    kept_out = app.page.current.lists[AddressRuleKind.KEEP_OUT]
    app.fill(kept_out.entry, "acme")
    app.press("Return")
    app.sees("such as acme.com")
    app.type(".example")
    app.press("Return")
    app.sees("1 contact and 1 company")
    app.click("Leave it")
    app.until(lambda: kept_out.values.count())
    kept_out.values.setFocus()
    app.press("Ctrl+A", "Delete")
    app.until(lambda: [each.rule for each in list_rules(store)] == [AddressRuleKind.PRIVATE])
    assert names(store) == ["Bo Ek"]


def test_a_merge_by_the_agent_shows_on_the_record_and_is_taken_back_there(store, open_window):
    signature = "Sounds good.\n\nBest,\nAnn Lee\nCTO\nM: +1 415 555 0142"
    for address, days_ago in (("ann@acme.example", 900), ("ann@globex.example", 3)):
        import_mail(store, exchange(f"Ann Lee <{address}>", signature, days_ago=days_ago))
    import_mail(store, exchange("Bo Ek <bo@acme.example>"))
    research(store)
    app = open_window()
    app.space.show_page("contacts")
    app.open_row("Bo Ek")
    app.settle()
    assert "Merged with" not in app.texts(app.panel)
    app.open_row("Ann Lee")
    app.sees("Merged with ann@acme.example, By the agent", app.panel)
    app.click("Separate")
    app.until(lambda: app.column().count("Ann Lee") == 2)
    app.until(lambda: "Merged with" not in app.texts(app.panel))
    app.press("Ctrl+Z")
    app.until(lambda: names(store) == ["Ann Lee", "Bo Ek"])
    assert len(contact(store)["emails"]) == 2
    app.settle()
    app.press("Ctrl+Shift+Z")
    app.until(lambda: names(store) == ["Ann Lee", "Ann Lee", "Bo Ek"])
    assert contact(store)["emails"] == ["ann@acme.example"]


def test_a_merge_keeps_what_its_dialog_showed_though_the_evidence_disagrees(store, open_window):
    for name, firm, title, days_ago in (("Ann Lee", "acme", "CTO", 2), ("Bo Ek", "nord", "CEO", 9)):
        box = name.split()[0].lower()
        body = f"Yes.\n\nBest,\n{name}\n{title}\nhttps://www.linkedin.com/in/{box}-{firm}"
        import_mail(store, exchange(f"{name} <{box}@{firm}.example>", body, days_ago=days_ago))
    research(store)
    app = open_window()
    choose(app, "Merge…", *(contact_at(store, a) for a in ("ann@acme.example", "bo@nord.example")))
    dialog = app.find(MergeDialog)
    app.until(lambda: dialog.sides.comparison)
    app.click("Merge", dialog)
    app.until(lambda: names(store) == ["Ann Lee"])
    merged = contact(store)
    assert (merged["title"], merged["linkedin_url"][-8:]) == ("CTO", "ann-acme")

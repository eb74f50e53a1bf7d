from crm_desktop.domain.fields import FieldType, built_in
from crm_desktop.domain.records import RecordKind
from crm_desktop.services.core.queue import research_now
from crm_desktop.services.crm.records.custom_fields import add_field
from crm_desktop.services.crm.records.edits import create_record
from crm_desktop.services.features.research.field_instructions import list_field_instructions
from crm_desktop.ui.common.receipts import ReceiptPopover
from crm_desktop.ui.kit import Menu
from crm_desktop.ui.screens.record.form import RecordPicture
from tests.support.servers.web import KEY, the_web

COMPANY = RecordKind.COMPANY


def test_from_turning_a_source_on_to_its_receipt(open_window, store, monkeypatch, secrets):
    acme = create_record(store, COMPANY, "Acme", {built_in(COMPANY, "domain"): "acme.example"})
    segment = add_field(store, COMPANY, "Segment", FieldType.TEXT)
    with the_web(monkeypatch):
        app = open_window()

        def section(key):
            app.space.session.page_wanted.emit("settings", key)
            app.settle()
            return app.page.current

        section("outside")
        app.sees("Nothing has left this laptop")
        cards = section("sources").cards
        cards["site"].switch.click()
        (card := cards["perplexity"]).switch.click()
        app.until(card.entry.isVisible)
        for key, outcome in (("bad", "refused the key"), (KEY, "")):
            app.fill(card.entry, key)
            app.click(card.test)
            app.until(lambda: card.test.text() == "Test")
            app.settle()
            assert outcome in card.trouble.text()
            assert card.trouble.isVisible() == bool(outcome)
        assert (secrets, card.entry.text()) == ({"source-perplexity": KEY}, "")

        app.fill(section("briefs").editors[segment], "Whom they sell to")
        app.press("Return")
        app.until(lambda: list_field_instructions(store)[0].brief == "Whom they sell to")

        research_now(store, [acme.id])
        log = section("outside")
        app.until(lambda: any(row.purpose == "Fetch a logo" for row in log.model.rows))
        app.fill(log.search, "test")
        app.until(lambda: [row.purpose for row in log.model.rows] == ["Test Perplexity search"] * 2)

        app.space.session.record_wanted.emit(acme)
        portrait = app.find(RecordPicture, matches=lambda each: not each.picture.isNull())
        app.click("Receipt for industry")
        popover = app.find(ReceiptPopover)
        assert popover.view.why.text() == "It is on the company's own site."
        assert "Industry: Robotics" in popover.view.source.toPlainText()
        popover.close()
        portrait.click()
        menu = app.find(Menu)
        menu.actions()[0].trigger()
        menu.close()
        app.until(lambda: portrait.picture.isNull())

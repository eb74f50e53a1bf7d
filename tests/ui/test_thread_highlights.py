from crm_desktop.services.crm.mail.strangers import list_strangers
from crm_desktop.ui.screens.mail_thread import ThreadText
from tests.support.mail import ANN, ME, import_mail, mail
from tests.ui.driver import highlighted


def test_a_thread_opens_at_a_quote_however_it_is_wrapped(store, open_window):
    body = "🙂 Filler.\n" * 120 + "I will send\nthe deck (v2).\n" + "More.\n" * 60
    import_mail(store, [mail(ANN, ME, body)])
    [ann] = list_strangers(store, 1)
    app = open_window()
    app.space.session.quote_wanted.emit(ann.thread_id, "I will send the deck (v2).")
    text = app.find(ThreadText)
    assert app.until(lambda: highlighted(text)) == ["I will send", "the deck (v2)."]
    assert text.viewport().rect().contains(text.cursorRect(text.document().find("I will")))

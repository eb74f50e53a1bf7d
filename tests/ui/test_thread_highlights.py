from crm_desktop.services.crm.mail.strangers import list_strangers
from crm_desktop.ui.screens.mail_thread import ThreadDialog, ThreadText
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


def test_files_leave_the_text_its_room_and_a_last_line_in_view(store, open_window):
    message = mail(ANN, ME, "Filler.\n" * 120 + "I will send the rest.")
    for name in ("a.csv", "b.csv", "c.csv"):
        message.add_attachment(name.encode(), maintype="text", subtype="csv", filename=name)
    import_mail(store, [message])
    [ann] = list_strangers(store, 1)
    app = open_window()
    app.space.session.quote_wanted.emit(ann.thread_id, "I will send the rest.")
    dialog = app.find(ThreadDialog)
    app.sees("c.csv", dialog.files)
    app.settle()
    text = dialog.text
    assert dialog.files.height() == dialog.files.sizeHint().height()
    assert text.viewport().rect().contains(text.cursorRect(text.document().find("I will")))

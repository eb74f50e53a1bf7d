"""Text that Gmail and Microsoft 365 hand over only when they are asked for it."""

from base64 import urlsafe_b64encode
from email.message import EmailMessage

import pytest

from crm_desktop.accounts.providers import GOOGLE_MAIL, MICROSOFT_MAIL
from tests.support.mail import ANN, ME, exported, import_mail, mail, signed
from tests.support.servers.imap_accounts import sync

pytest_plugins = ["tests.support.servers.cloud.fixtures"]


@pytest.mark.parametrize(
    ("name", "provider"), [("google", GOOGLE_MAIL), ("microsoft", MICROSOFT_MAIL)]
)
def test_a_large_signed_message_and_a_reused_id(request, store, name, provider):
    cloud, inner = request.getfixturevalue(name), EmailMessage()
    inner.set_content("Signed and agreed.")
    inner.add_attachment(bytes(200_000), "application", "pdf", filename="terms.pdf")
    first = mail(ME, ANN, "First.", Message_ID="<1@founder>", days_ago=9)
    import_mail(store, [first])
    cloud.add(first, "SENT")
    cloud.add(mail(ME, ANN, "Second.", Message_ID="<1@founder>", days_ago=2), "SENT")
    cloud.add(sealed := signed(mail(ANN, ME), inner))
    usual, content = cloud.api, {"data": urlsafe_b64encode(sealed.get_content()).decode()}
    cloud.api = lambda asked: content if "/attachments/" in asked.path else usual(asked)
    cloud.add_account(store, provider)
    sync(store)
    bodies = sorted(each["body"] for each in exported(store, "activities"))
    assert bodies == ["First.", "Second.", "Signed and agreed."]

"""Small mailboxes for tests, and shortcuts through the real import, agent and export."""

import itertools
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from email.utils import format_datetime

import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.serialization import pkcs7

from crm_desktop.domain.fields import built_in
from crm_desktop.host.research.dispatcher import Dispatcher
from crm_desktop.importers.run import run_import
from crm_desktop.services.crm.records.edits import contact_at, set_field
from crm_desktop.services.features.export import EXPORTS, export_items
from crm_desktop.services.features.importing.report import ImportRequest

ME = "sam@founder.example"
ANN = "Ann Lee <ann@acme.example>"
SIGNED = "Sounds good.\n\nBest,\nAnn Lee\nVP of Sales\nAcme Robotics\n+1 415 555 0142\n"

_numbers = itertools.count(1)


def mail(sender, to, body="Hello.", *, subject="Hello", days_ago=30.0, **headers):
    """Further headers are keywords: `In_Reply_To="<a@b>"`."""
    message = EmailMessage()
    given = {
        "From": sender,
        "To": to,
        "Subject": subject,
        "Date": format_datetime(datetime.now(UTC) - timedelta(days=days_ago)),
        "Message-ID": f"<{next(_numbers)}@mail.example>",
    } | {name.replace("_", "-"): value for name, value in headers.items()}
    for name, value in given.items():
        if value is not None:
            message[name] = value
    message.set_content(body)
    return message


def exchange(person=ANN, body=SIGNED, *, days_ago=30.0, subject="Hello", **headers):
    """The founder writes, and the person replies."""
    first = mail(ME, person, subject=subject, days_ago=days_ago + 0.01)
    headers |= {"References": first["Message-ID"], "subject": f"Re: {subject}"}
    return [first, mail(person, ME, body, days_ago=days_ago, **headers)]


def write_mbox(folder, messages):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"mail-{next(_numbers)}.mbox"
    separator = b"From 1@xxx Mon May 26 20:15:03 +0000 2025\n"
    path.write_bytes(b"".join(separator + bytes(message) + b"\n" for message in messages))
    return path


def import_mail(store, messages, me=(ME,)):
    path = write_mbox(store.location.data_dir, messages)
    return run_import(store, ImportRequest((path,), tuple(me)))


def import_csv(store, text):
    path = store.location.data_dir / f"contacts-{next(_numbers)}.csv"
    path.write_text(text, encoding="utf-8")
    return run_import(store, ImportRequest((path,)))


def research(store):
    return Dispatcher(store).run_until_idle()


def exported(store, what):
    return list(export_items(store, what))


def contact(store, address="ann@acme.example"):
    (found,) = (each for each in exported(store, "contacts") if address in each["emails"])
    return found


def edit(store, field, value, address="ann@acme.example"):
    ref = contact_at(store, address)
    return set_field(store, ref.kind, [ref.id], built_in(ref.kind, field), value)


def snapshot(store):
    """All exports, without the ids and the times of adding that each CRM makes afresh."""
    afresh = "id", "_id", "_ids", "created_at"
    return {
        what: [
            {k: v for k, v in item.items() if not k.endswith(afresh)}
            for item in exported(store, what)
        ]
        for what in EXPORTS
    }


def signed(envelope, content):
    signer = trustme.CA()
    certificate = x509.load_pem_x509_certificate(signer.cert_pem.bytes())
    key = serialization.load_pem_private_key(signer.private_key_pem.bytes(), None)
    builder = pkcs7.PKCS7SignatureBuilder(bytes(content))
    data = builder.add_signer(certificate, key, hashes.SHA256()).sign(
        serialization.Encoding.DER, []
    )
    kind = {"smime-type": "signed-data"}
    envelope.set_content(data, "application", "pkcs7-mime", filename="smime.p7m", params=kind)
    return envelope

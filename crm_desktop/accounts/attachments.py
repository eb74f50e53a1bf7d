"""Goes back to an account for one message: for its attachments, or for a link to the original.

A message is found by its Message-ID, which holds when it is moved to another folder.
"""

from contextlib import closing
from typing import NamedTuple
from urllib.parse import quote, urlencode
from uuid import UUID

from crm_desktop import CrmError
from crm_desktop.accounts.fetching import open_fetcher
from crm_desktop.accounts.provider import AccountFetcher
from crm_desktop.accounts.providers import GOOGLE_MAIL, MICROSOFT_MAIL, find_provider
from crm_desktop.domain.files import MAX_FILE_BYTES, FileProblem, size_label
from crm_desktop.domain.mail import Mail
from crm_desktop.importers.mail.filters import MailFilter
from crm_desktop.importers.mail.parse import read_message
from crm_desktop.importers.mail.raw import MAX_MESSAGE_BYTES, RawMessage
from crm_desktop.services.core.store import Store
from crm_desktop.services.crm.mail.attachments import by_id
from crm_desktop.services.crm.mail.own_address_edits import my_addresses
from crm_desktop.services.crm.mail.rows import prepare
from crm_desktop.services.features.accounts.account import Account, list_accounts
from crm_desktop.services.features.files.contents import local_content
from crm_desktop.services.features.files.listing import GONE, read_file
from crm_desktop.services.features.files.pending import (
    StoredMessage,
    note_too_large,
    origin_of,
    save_download,
)

_GMAIL_HOSTS = "imap.gmail.com", "imap.googlemail.com"
_GMAIL_DOMAINS = "@gmail.com", "@googlemail.com"
_IMPORT_AGAIN = "Import the mailbox that it came from again, or connect its account in Settings."
_TOO_LARGE = f"Files over {size_label(MAX_FILE_BYTES)} are not kept. Open it in your mail program."


class MessageDownload(NamedTuple):
    size: int
    mail: Mail | None = None


class OriginalMessage(NamedTuple):
    """Where a message can be opened on the web. Outlook gives its address only when asked."""

    service: str
    message_id: str
    url: str = ""
    account: Account | None = None


def is_mail_account(account: Account) -> bool:
    return bool((provider := find_provider(account.provider)) and provider.noun == "message")


def download_attachments(fetcher: AccountFetcher, message: StoredMessage) -> MessageDownload:
    """Stores them, if the account still has the message."""
    store, size = fetcher.access.store, 0
    rules = MailFilter(my_addresses(store))
    for data in fetcher.copies_of(message.message_id):
        size += len(data)
        if len(data) > MAX_MESSAGE_BYTES:
            note_too_large(store, message.id)
            break
        mail = read_message(RawMessage(data), rules)
        if isinstance(mail, Mail) and save_download(
            store, message.id, prepare(mail, rules.own_addresses)
        ):
            return MessageDownload(size, mail)
    return MessageDownload(size)


def file_content(store: Store, file_id: UUID) -> bytes:
    """From this computer, or else from its account. A refusal says how to get it."""
    if (content := local_content(store, file_id, is_use=True)) is not None:
        return content
    if not (file := read_file(store, file_id)):
        raise CrmError(GONE)
    if file.summary.size is None and file.problem is FileProblem.TOO_LARGE:
        raise CrmError(_TOO_LARGE)
    if not (key := file.summary.message_id):
        raise CrmError("The content of this file is missing. Attach it again.")
    message_id, holders = _holders(store, key)
    failure = CrmError(f"This file is not on this computer. {_IMPORT_AGAIN}")
    for account in holders:
        try:
            with closing(open_fetcher(store, account)) as fetcher:
                mail = download_attachments(fetcher, StoredMessage(key, message_id)).mail
        except CrmError as error:
            failure = CrmError(f"This file could not be fetched from {account.name}. {error}")
            continue
        found = by_id(key, mail.contents).get(file_id) if mail else None
        if found and found.content:
            return found.content
        is_too_large = (file := read_file(store, file_id)) and file.problem is FileProblem.TOO_LARGE
        failure = CrmError(
            _TOO_LARGE if is_too_large else f"{account.name} no longer has this file."
        )
    raise failure


def find_original(store: Store, key: UUID, addresses: tuple[str, ...]) -> OriginalMessage | None:
    """Asks no server. `addresses` are those on the message, for mail that came from a file."""
    message_id, holders = _holders(store, key)
    for account in holders:
        if account.provider == MICROSOFT_MAIL.key:
            return OriginalMessage("Outlook", message_id, account=account)
        if address := _gmail_address(account):
            return _in_gmail(address, message_id)
    mine = sorted(my_addresses(store).intersection(addresses)) if message_id else []
    return next((_in_gmail(a, message_id) for a in mine if a.endswith(_GMAIL_DOMAINS)), None)


def url_of(store: Store, original: OriginalMessage) -> str:
    if not original.account:
        return original.url
    with closing(open_fetcher(store, original.account)) as fetcher:
        url = fetcher.web_link(original.message_id)
    if not url.startswith("https://"):
        raise CrmError(f"{original.account.name} no longer has this message.")
    return url


def _holders(store: Store, key: UUID) -> tuple[str, list[Account]]:
    accounts = {account.id: account for account in list_accounts(store) if is_mail_account(account)}
    message_id, holders = origin_of(store, key, list(accounts))
    return message_id, [accounts[each] for each in holders]


def _gmail_address(account: Account) -> str:
    if account.provider == GOOGLE_MAIL.key:
        return str(account.settings["address"])
    return str(account.settings["user"]) if account.settings.get("host") in _GMAIL_HOSTS else ""


def _in_gmail(address: str, message_id: str) -> OriginalMessage:
    query, search = urlencode({"authuser": address}), quote(f"rfc822msgid:{message_id}", safe="")
    return OriginalMessage(
        "Gmail", message_id, f"https://mail.google.com/mail/?{query}#search/{search}"
    )

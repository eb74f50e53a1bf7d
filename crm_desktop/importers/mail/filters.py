"""Filters mail by its labels and headers: spam, trash, bulk, automatic, or left out by choice."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property, lru_cache

from crm_desktop.domain.addresses import domain_of, is_among, normalise_domain
from crm_desktop.importers.mail.mime import Headers
from crm_desktop.importers.mail.raw import RawMessage

MAX_LABEL = 225  # Gmail's own limit

# Thunderbird leaves deleted mail in the file, flagged, until the folder is compacted.
_DELETED_BITS = (("x-mozilla-status", 0x0008), ("x-mozilla-status2", 0x0020_0000))
_HEX = re.compile(r"[0-9a-fA-F]{1,8}")
_BULK_HEADERS = frozenset(
    {
        "list-id",
        "list-post",
        "list-unsubscribe",
        "mailing-list",
        "x-campaign",
        "x-campaign-id",
        "x-campaignid",
        "x-csa-complaints",
        "x-mailchimp-campaign",
        "x-marketoid",
        "x-sfmc-stack",
    }
)
_AUTO_REPLY_HEADERS = frozenset({"x-autoreply", "x-autorespond", "x-autoresponder"})
_AUTO_REPLY_SUBJECT = re.compile(
    r"(?:auto(?:matic|mated)?[- ]?(?:reply|response)|out of (?:the )?office(?: auto ?reply)?"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática"
    r"|risposta automatica|resposta automática|automatisch antwoord|autosvar|automatiskt svar"
    r"|odpowiedź automatyczna|автоматический ответ|自動応答|自动答复)\s*(?:[:：]|re:)",
    re.IGNORECASE,
)
_COMMENT = re.compile(r"\([^()]*\)")
_DMARC_FAIL = re.compile(r"(?:^|;)\s*dmarc\s*=\s*fail\b")


class LabelRole(StrEnum):
    SPAM = "spam"
    TRASH = "trash"
    DRAFT = "draft"
    CHAT = "chat"
    SENT = "sent"
    STATE = "state"  # inbox, read, starred: says nothing of what the mail is about


_NAMES = {
    LabelRole.SPAM: """spam, junk, junk e-mail, junk email, junk mail, bulk mail, junk-e-mail,
        spamverdacht, courrier indésirable, indésirables, pourriel, correo no deseado,
        posta indesiderata, lixo eletrônico, ongewenste e-mail, skräppost, søppelpost,
        uønsket mail, roskaposti, wiadomości-śmieci, спам, ανεπιθύμητα, ספאם, 迷惑メール,
        垃圾邮件, 垃圾郵件, 스팸함, 스팸, thư rác, จดหมายขยะ""",
    LabelRole.TRASH: """trash, bin, deleted, deleted items, deleted messages, papierkorb,
        gelöschte elemente, gelöschte objekte, gelöscht, corbeille, éléments supprimés, papelera,
        elementos eliminados, paperera, cestino, posta eliminata, lixeira, lixo, caixote do lixo,
        itens excluídos, prullenbak, verwijderde items, papperskorgen, papperskorg, papirkurv,
        roskakori, kosz, koš, kôš, kuka, coș de gunoi, çöp kutusu, корзина, удаленные, кошик,
        κάδος απορριμμάτων, אשפה, المهملات, ゴミ箱, 已删除邮件, 已删除, 垃圾桶, 휴지통, sampah,
        thùng rác, ถังขยะ""",
    LabelRole.DRAFT: """draft, drafts, unsent messages, outbox, entwurf, entwürfe, brouillon,
        brouillons, borrador, borradores, esborranys, bozza, bozze, rascunho, rascunhos,
        concepten, utkast, kladder, luonnokset, wersje robocze, koncepty, piszkozatok,
        taslaklar, черновики, чернетки, πρόχειρα, טיוטות, المسودات, 下書き, 草稿, 草稿箱,
        임시보관함, draf, thư nháp""",
    LabelRole.CHAT: "chat, chats, tchat, chatt, czat, чат, чаты, チャット, 聊天, 即時通訊, 채팅",
    LabelRole.SENT: """sent, sent mail, sent-mail, sent items, sent messages, gesendet,
        gesendete elemente, gesendete objekte, envoyé, envoyés, messages envoyés, éléments envoyés,
        enviado, enviados, enviadas, elementos enviados, itens enviados, e-mails enviados, enviats,
        inviati, posta inviata, verzonden, verzonden items, verzonden berichten, skickat, skickade,
        sendt, lähetetyt, wysłane, odeslané, elküldött, gönderilmiş postalar, gönderilenler,
        отправленные, надіслані, απεσταλμένα, נשלחו, المرسلة, 送信済み, 送信済みメール, 已发送,
        已发邮件, 寄件備份, 보낸편지함, terkirim, đã gửi""",
    LabelRole.STATE: """inbox, archive, archived, all mail, opened, unread, starred, important,
        posteingang, archiviert, geöffnet, ungelesen, markiert, wichtig, boîte de réception,
        archivé, archivés, ouvert, non lu, non lus, suivis, recibidos, archivado, abierto,
        no leídos, destacados, importante, importantes, posta in arrivo, archiviati, aperti,
        da leggere, speciali, importanti, caixa de entrada, arquivadas, aberto, não lida,
        com estrela, postvak in, gearchiveerd, geopend, ongelezen, met ster, belangrijk""",
}
_ROLES = {name.strip(): role for role, names in _NAMES.items() for name in names.split(",")}
_INBOX_NAMES = {"inbox", "posteingang", "boîte de réception", "bandeja de entrada", "recibidos"}
_INBOX_NAMES |= {"posta in arrivo", "caixa de entrada", "postvak in", "входящие", "受信トレイ"}
_IMAP_PREFIX = re.compile(r"^(?:\[(?:gmail|google mail|imap)\]|inbox)[/.]")
_LISTED_LABEL = re.compile(r'\s*(?:"((?:[^"\\]|\\.|"")*)"|([^,]+))')


@lru_cache(maxsize=4096)
def label_key(label: str) -> str:
    """The form in which labels are compared. macOS decomposes the accents in file names."""
    return unicodedata.normalize("NFC", label).strip().lower()


@lru_cache(maxsize=4096)
def role_of(label: str) -> LabelRole | None:
    """What a built-in label means, in any of the usual languages; None for the founder's own."""
    return _ROLES.get(_IMAP_PREFIX.sub("", label_key(label)))


def is_inbox(label: str) -> bool:
    return label_key(label) in _INBOX_NAMES


@lru_cache(maxsize=1024)
def split_labels(header: str) -> tuple[str, ...]:
    """The labels in a decoded X-Gmail-Labels header."""
    labels = (
        quoted.replace('""', '"').replace('\\"', '"') or bare
        for quoted, bare in _LISTED_LABEL.findall(header.replace("\0", ""))
    )
    return tuple(label.strip()[:MAX_LABEL] for label in labels if label.strip())


def labels_of(raw: RawMessage, headers: Headers) -> tuple[str, ...]:
    """The labels from a message's folder, from Gmail, and from a mail program's flags."""
    labels = raw.labels + split_labels(headers.get("x-gmail-labels", "")[:4000])
    if _is_deleted(headers):
        labels += ("Trash",)
    if headers.get("x-unsent") == "1":
        labels += ("Drafts",)
    return labels


def is_bulk(headers: Headers) -> bool:
    if not _BULK_HEADERS.isdisjoint(headers):
        return True
    return headers.get("precedence", "").strip().lower() in ("bulk", "list", "junk")


def is_report(headers: Headers) -> bool:
    """A bounce, or a delivery or read receipt."""
    return (
        "x-failed-recipients" in headers
        or headers.get("content-type", "")[:16].lower() == "multipart/report"
        or headers.get("from", "").lstrip('"<')[:14].lower() == "mailer-daemon@"
    )


def is_auto_reply(headers: Headers) -> bool:
    """Exchange marks its out-of-office replies as generated, so the subject counts too."""
    return (
        headers.get("auto-submitted", "").lower().startswith("auto-replied")
        or headers.get("precedence", "").lower() == "auto_reply"
        or not headers.keys().isdisjoint(_AUTO_REPLY_HEADERS)
        or bool(_AUTO_REPLY_SUBJECT.match(headers.get("subject", "")))
    )


def is_generated(headers: Headers) -> bool:
    return headers.get("auto-submitted", "").lower().startswith("auto-")


def failed_dmarc(headers: Headers) -> bool:
    """Only the topmost result is the founder's own server's; a sender can write the others."""
    results = headers.get("authentication-results", "").lower()
    return "fail" in results and bool(_DMARC_FAIL.search(_COMMENT.sub("", results)))


def _is_deleted(headers: Headers) -> bool:
    for name, bit in _DELETED_BITS:
        if name in headers and (flags := _HEX.match(headers[name])) and int(flags[0], 16) & bit:
            return True
    return "D" in headers.get("x-status", "")


@dataclass(frozen=True)
class MailFilter:
    """The founder's own addresses, and the labels, domains and dates to leave out."""

    own_addresses: frozenset[str]
    without_labels: frozenset[str] = frozenset()
    without_domains: frozenset[str] = frozenset()
    since: date | None = None

    def is_own(self, address: str) -> bool:
        return is_among(address, self.own_addresses)

    def leaves_out_label(self, label: str) -> bool:
        """Leaving out "Personal" also leaves out "Personal/Health"."""
        return f"{label_key(label)}/".startswith(self._label_prefixes)

    def leaves_out_address(self, address: str) -> bool:
        """Leaving out a domain also leaves out its subdomains, but never the founder."""
        return f".{domain_of(address)}".endswith(self._domain_suffixes) and not self.is_own(address)

    @cached_property
    def _label_prefixes(self) -> tuple[str, ...]:
        return tuple(f"{label_key(label)}/" for label in self.without_labels)

    @cached_property
    def _domain_suffixes(self) -> tuple[str, ...]:
        return tuple(f".{normalise_domain(domain) or domain}" for domain in self.without_domains)

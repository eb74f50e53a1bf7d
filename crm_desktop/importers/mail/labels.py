"""Gmail's labels and other programs' folders, and what the built-in ones mean."""

import re
import unicodedata
from enum import StrEnum
from functools import lru_cache

MAX_LABEL = 225  # Gmail's own limit


class Role(StrEnum):
    SPAM = "spam"
    TRASH = "trash"
    DRAFT = "draft"
    CHAT = "chat"
    SENT = "sent"
    STATE = "state"  # inbox, read, starred: says nothing of what the mail is about


_NAMES = {
    Role.SPAM: """spam, junk, junk e-mail, junk email, junk mail, bulk mail, junk-e-mail,
        spamverdacht, courrier indésirable, indésirables, pourriel, correo no deseado,
        posta indesiderata, lixo eletrônico, ongewenste e-mail, skräppost, søppelpost,
        uønsket mail, roskaposti, wiadomości-śmieci, спам, ανεπιθύμητα, ספאם, 迷惑メール,
        垃圾邮件, 垃圾郵件, 스팸함, 스팸, thư rác, จดหมายขยะ""",
    Role.TRASH: """trash, bin, deleted, deleted items, deleted messages, papierkorb,
        gelöschte elemente, gelöschte objekte, gelöscht, corbeille, éléments supprimés, papelera,
        elementos eliminados, paperera, cestino, posta eliminata, lixeira, lixo, caixote do lixo,
        itens excluídos, prullenbak, verwijderde items, papperskorgen, papperskorg, papirkurv,
        roskakori, kosz, koš, kôš, kuka, coș de gunoi, çöp kutusu, корзина, удаленные, кошик,
        κάδος απορριμμάτων, אשפה, المهملات, ゴミ箱, 已删除邮件, 已删除, 垃圾桶, 휴지통, sampah,
        thùng rác, ถังขยะ""",
    Role.DRAFT: """draft, drafts, unsent messages, outbox, entwurf, entwürfe, brouillon,
        brouillons, borrador, borradores, esborranys, bozza, bozze, rascunho, rascunhos,
        concepten, utkast, kladder, luonnokset, wersje robocze, koncepty, piszkozatok,
        taslaklar, черновики, чернетки, πρόχειρα, טיוטות, المسودات, 下書き, 草稿, 草稿箱,
        임시보관함, draf, thư nháp""",
    Role.CHAT: "chat, chats, tchat, chatt, czat, чат, чаты, チャット, 聊天, 即時通訊, 채팅",
    Role.SENT: """sent, sent mail, sent-mail, sent items, sent messages, gesendet,
        gesendete elemente, gesendete objekte, envoyé, envoyés, messages envoyés, éléments envoyés,
        enviado, enviados, enviadas, elementos enviados, itens enviados, e-mails enviados, enviats,
        inviati, posta inviata, verzonden, verzonden items, verzonden berichten, skickat, skickade,
        sendt, lähetetyt, wysłane, odeslané, elküldött, gönderilmiş postalar, gönderilenler,
        отправленные, надіслані, απεσταλμένα, נשלחו, المرسلة, 送信済み, 送信済みメール, 已发送,
        已发邮件, 寄件備份, 보낸편지함, terkirim, đã gửi""",
    Role.STATE: """inbox, archive, archived, all mail, opened, unread, starred, important,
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
def role_of(label: str) -> Role | None:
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

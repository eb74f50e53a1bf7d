"""Which tables of another system's whole export hold no records, going by the names around them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".json"}

_SALESFORCE_SIGNS = {"user", "organization", "recordtype", "opportunity", "account"}
_SALESFORCE_RECORDS = {"account", "contact", "lead", "opportunity", "opportunitycontactrole"}
_SALESFORCE_RECORDS |= {"note", "task", "event"}
_ZOHO_SIGNS = {"accounts_001", "contacts_001", "users_001", "potentials_001", "deals_001"}
_ZOHO_RECORDS = re.compile(
    r"(?:accounts|contacts|leads|deals|potentials|opportunities|notes(?:_[a-z]+)?|tasks|calls"
    r"|events|meetings)_\d+"
)
_TAKEOUT_CONTACTS = re.compile(r"/(?:[ck]onta[ck]?t\w*|контакты|連絡先)/", re.IGNORECASE)
_DRIVE_CLUTTER = {".zip", ".gz", ".tgz", ".7z", ".rar", ".db", ".sqlite", ".html", ".numbers"}
_OTHER_PRODUCT = "it belongs to another Google product"
_LINKEDIN_RECORDS = {"connections", "messages", "invitations"}
_LINKEDIN_OTHERS = re.compile(
    r"(?:profile(?: summary)?|positions|education|skills|languages|certifications|email addresses"
    r"|phonenumbers|whatsapp phone numbers|(?:company|member|hashtag)[ _]follows|registration"
    r"|endorsement[ _].+|recommendations[ _].+|rich[ _]media|ad[ _]targeting|ads clicked|learning.*"
    r"|(?:coach|guide)_messages|volunteering|honors|reactions|shares|logins|searchqueries"
    r"|security challenges|inferences_about_you|causes you care about|importedcontacts)(?:_\d+)?"
)
_ABOUT_YOU = "it is about your own LinkedIn account, not about your connections"
_SURELY_LINKEDIN = 3  # of its own tables, after which a table of an unknown name is its too


def tables_to_pass_over(names: Iterable[str]) -> dict[str, str]:
    """The reason for each, by its path."""
    folders: defaultdict[PurePosixPath, dict[str, str]] = defaultdict(dict)  # paths, by stem
    reasons: dict[str, str] = {}
    for name in names:
        path = PurePosixPath(name)
        if path.suffix.lower() in TABLE_SUFFIXES:
            folders[path.parent][path.stem.lower()] = name
        elif "Takeout" in path.parts and path.suffix.lower() in _DRIVE_CLUTTER:
            reasons[name] = _OTHER_PRODUCT
    for folder, tables in folders.items():
        reasons |= {tables[stem]: reason for stem, reason in _in_folder(tables)}
        if _is_linkedin_archive(folder, tables):
            inside = (each for at, each in folders.items() if folder in at.parents)
            others = [name for each in inside for name in each.values()]
            others += [name for stem, name in tables.items() if stem not in _LINKEDIN_RECORDS]
            reasons |= dict.fromkeys(others, _ABOUT_YOU)
    return reasons


def _in_folder(tables: dict[str, str]) -> Iterator[tuple[str, str]]:
    is_salesforce = len(tables.keys() & _SALESFORCE_SIGNS) > 1
    is_zoho = len(tables.keys() & _ZOHO_SIGNS) > 2
    for stem, name in tables.items():
        if is_salesforce and stem not in _SALESFORCE_RECORDS:
            yield stem, "it is Salesforce's own bookkeeping"
        elif is_zoho and not _ZOHO_RECORDS.fullmatch(stem):
            yield stem, "it is not one of Zoho's tables of people, companies, deals or activities"
        elif "/Takeout/" in f"/{name}" and not _TAKEOUT_CONTACTS.search(name):
            yield stem, _OTHER_PRODUCT
        elif f"{stem}_all" in tables:
            yield stem, "Notion has put all of its rows in the file that ends in _all"
        elif "connections" in tables and _LINKEDIN_OTHERS.fullmatch(stem):
            yield stem, _ABOUT_YOU


def _is_linkedin_archive(folder: PurePosixPath, tables: dict[str, str]) -> bool:
    own = sum(1 for stem in tables if _LINKEDIN_OTHERS.fullmatch(stem))
    is_named = "linkedindataexport" in folder.name.lower()
    return is_named or (
        own >= _SURELY_LINKEDIN and not {"connections", "profile"}.isdisjoint(tables)
    )

"""The CRMs and address books whose exports are recognised. Patterns match a `header_key`."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo

from crm_desktop.domain.records import RecordKind
from crm_desktop.importers.tables.cells import DecimalMark
from crm_desktop.importers.tables.headers import NOUNS, header_key
from crm_desktop.importers.tables.targets import FIELDS, RowKind, RowPart

CRM_ID = "CRM ID"


@dataclass(frozen=True)
class ExternalSystem:
    key: str  # begins its source ids
    name: str
    signs: tuple[tuple[str, ...], ...] = ()  # it is this system if all of one group are headers
    kinds: Mapping[RowKind, str] = field(default_factory=dict)  # the first with such a header
    # Where it differs from common wording: "deals.name", or "name" for the row's own. Of several
    # targets, the first that these rows have is taken.
    columns: Mapping[str, str] = field(default_factory=dict)
    bookkeeping: str = "(?!)"
    prefix: str = "(?!)"  # before a header as written; a group names the part that it is about
    decimal_mark: DecimalMark | None = None
    zone: tzinfo | None = None  # of times that state none
    id_length: int | None = None  # the rest is a checksum
    id_kinds: Mapping[str, RecordKind] = field(default_factory=dict)  # by how an id begins
    system_tags: str = "(?!)"
    has_digits_for_ticks: bool = False
    is_address_book: bool = False  # a card may have a company's name and no person's
    mixes_kinds: bool = False  # among deals, a row may hold just a person
    is_literal: bool = False  # no common wording, and "n/a" is text like any other
    ages: bool = False  # a row that does not say when it was modified is as old as its making
    is_snapshot: bool = False  # every row was current when the file was saved


_PERSON, _COMPANY, _DEAL = NOUNS[RowPart.CONTACTS], NOUNS[RowPart.COMPANIES], NOUNS[RowPart.DEALS]
_LINKS_BY_ID = {
    f"{_PERSON}ids?(?:primary)?": "contacts.id",
    f"{_COMPANY}ids?(?:primary)?": "companies.id",
    f"{_DEAL}ids?": "deals.id",
}
_MODIFIED = {"lastmodified(?:date)?|updatetime": "as_of"}
_HUBSPOT_ID = "recordid|iddere?gistro|iddoregistro|datensatzid|iddefichedinformations?"

PLAIN = ExternalSystem("", "Spreadsheet")
OWN = ExternalSystem(
    "crm",
    "CRM Desktop",
    signs=(("crmid",),),
    kinds={
        RowKind.CONTACTS: "seniority|employer",
        RowKind.DEALS: "instagesince|closedate",
        RowKind.COMPANIES: "domain",
        RowKind.ACTIVITIES: "body",
    },
    columns={
        "crmid": "id",
        "company": "companies.name",
        "companycrmid": "companies.id",
        "(?:people|contacts?)crmids?": "contacts.id",
        "dealcrmids?": "deals.id",
        "deals?": "deals.name",
        "people|contacts": "contacts.name",
        "kind": "activities.type",
        "body": "activities.body",
        "at": "activities.at",
    }
    | {
        header_key(field.label): field.key
        for fields in FIELDS.values()
        for field in fields.values()
        if field.key not in ("note", "as_of", "first_name", "middle_name", "last_name")
    },
    bookkeeping="lastcontact|firstcontact|nextmeeting|connection|theywrotelast|people|function"
    "|sender|thread|privatelinks",
    decimal_mark=DecimalMark.POINT,
    is_literal=True,
)
# The views' labels, as in "Name / First Name", and the API's names, as in "name.firstName".
_TWENTY_LINK = "(?:primary)?linkurl|secondarylinks"
TWENTY = ExternalSystem(
    "twenty",
    "Twenty",
    signs=(
        ("namefirstname", "namelastname"),
        (
            "id",
            f"emailsprimaryemail|domain(?:name)?(?:{_TWENTY_LINK})|(?:amount)?amountmicros"
            "|amountamount|pointofcontactid|bodyv?(?:blocknote|markdown)|createdbysource",
        ),
    ),
    kinds={
        RowKind.CONTACTS: "namefirstname|emailsprimaryemail",
        RowKind.DEALS: "amount.*|stage|pointofcontact.*|closedate",
        RowKind.TASKS: "due(?:date|at)|assignee.*",
        RowKind.NOTES: "body.*|title",
        RowKind.COMPANIES: "name",
    },
    columns={
        "id": "id",
        "namefirstname": "first_name",
        "namelastname": "last_name",
        "emails(?:primaryemail|additionalemails)": "email",
        "phones(?:primaryphonenumber|additionalphones)": "phone",
        f"domain(?:name)?(?:{_TWENTY_LINK})": "domain",
        "linkedin(?:link)?(?:primary)?linkurl": "linkedin_url links",
        f"(?:linkedin|x)(?:link)?(?:{_TWENTY_LINK})": "links",
        "address(?:address)?(?:city|state|country)": "location",
        "amountamount|(?:amount)?amountmicros": "amount",
        "amountcurrency(?:code)?": "currency",
        "iswon": "is_won",
        "pointofcontactid": "contacts.id",
        "pointofcontact(?:name)?": "contacts.name",
        "pointofcontactnamefirstname": "contacts.first_name",
        "pointofcontactnamelastname": "contacts.last_name",
        "bodyv?markdown": "body",
        "dueat": "due_on",
        "lastupdate|updatedat": "as_of",
        "deletedat": "archived_at",
        **_LINKS_BY_ID,
    },
    ages=True,
    bookkeeping="(?:created|updated)by.*|.*(?:owner|assignee)id|.*linklabel|.*blocknote|avatar.*"
    "|.*phone(?:country|calling)code|.*(?:latitude|longitude|addresslat|addresslng)|position"
    "|searchvector|typename|lastupdate|updatedat",
    decimal_mark=DecimalMark.POINT,
    zone=UTC,
)
# A link is two columns: "Account Name" has its name, and "Account Name.id" its id.
ZOHO = ExternalSystem(
    "zoho",
    "Zoho",
    signs=(
        (r" .*(?:owner|by|name|parent id|related to)\.id", "recordid|id|.+time"),
        ("recordid|.+owner(?:id)?", "modifiedtime", "createdtime"),
    ),
    kinds={
        RowKind.NOTES: "note(?:content|title|owner)|parentidid",
        RowKind.CALLS: "call(?:starttime|type|owner)",
        RowKind.TASKS: "taskowner(?:id)?",
        RowKind.MEETINGS: "host(?:id)?|(?:event|meeting)owner(?:id)?",
        RowKind.DEALS: "(?:deal|potential)name",
        RowKind.CONTACTS: "lastname|(?:contact|lead)owner(?:id)?",
        RowKind.COMPANIES: "accountowner(?:id)?",
    },
    columns={
        "recordid|id|(?:note|task|call|event)id": "id",
        "leadid|contactnameid": "contacts.id",
        "(?:account|company)nameid": "companies.id",
        "potentialid|(?:deal|potential)nameid": "deals.id",
        "potentialname": "deals.name",
        "parentidid|relatedtoid": "parent",
        "modifiedtime": "as_of",
        "from|callstarttime|startdatetime": "at",
        "to|enddatetime": "ends_at",
        "closedtime": "done_at",
        "venue|location": "location",
        "allday": "all_day",
        "description": "description body note",
        **_LINKS_BY_ID,
    },
    ages=True,
    bookkeeping=".*owner|host|.*(?:owner|by|layout|host|account|reportingto|vendorname|source)id|layout|locked"
    "|(?:created|modified)by|modifiedtime|parentid|relatedto|changelogtime|(?:last)?enrich.*"
    "|expectedrevenue|.*salescycleduration|overallsalesduration|exchangerate|.*image",
    decimal_mark=DecimalMark.POINT,
)
_ATTIO = ExternalSystem(
    "attio",
    "Attio",
    signs=(("(?:parent)?recordid|entryid", "(?:parent)?record"), ("parentrecord.+",)),
    kinds={
        RowKind.DEALS: "dealstage|dealvalue",
        RowKind.CONTACTS: "emailaddresses|jobtitle|phonenumbers|companyname",
        RowKind.COMPANIES: "domains|categories|foundationdate",
    },
    columns={
        "(?:parent)?recordid": "id",
        "(?:parent)?record": "name",
        "dealstagechangedat": "deals.stage_since",
        "(?:associated)?companyrecordid": "companies.id",
    },
    bookkeeping="entryid|.*owner|createdby|.*changedat"
    "|.*previousvalues|listentries|nextduetask.*|(?:logo|avatar)url|team.*|associateddeals.*",
    prefix=r"Parent Record > ",
    decimal_mark=DecimalMark.POINT,
)
_HUBSPOT = ExternalSystem(
    "hubspot",
    "HubSpot",
    signs=((_HUBSPOT_ID,), ("associated(?:company|contact|deal)ids?(?:primary)?",)),
    kinds={
        RowKind.NOTES: "notebody",
        RowKind.TASKS: "tasktitle",
        RowKind.CALLS: "calltitle|callnotes",
        RowKind.MEETINGS: "meeting(?:name|outcome)",
        RowKind.DEALS: "dealname|dealstage",
        RowKind.CONTACTS: "firstname|lastname|email|contactowner",
        RowKind.COMPANIES: "companyowner|companydomainname",
    },
    # On a contact, "Company Name" is free text, and the association is the link.
    columns={
        _HUBSPOT_ID: "id",
        **_LINKS_BY_ID,
        **_MODIFIED,
        "companyname": "employer name companies.name",
    },
    ages=True,
    bookkeeping=".*owner.*|propietario.*|lastmodified.*"
    "|marketingcontact.*|amountincompanycurrency|associated.*|numberof.*|hubspot.*|.*userid"
    "|(?:created|updated)by.*|record(?:source).*|weightedamount.*|(?:activity)?assignedto"
    "|mergedcontactids|isclosed(?:won|lost)|isdealclosed|daystoclose",
    decimal_mark=DecimalMark.POINT,
)
_PIPEDRIVE = ExternalSystem(
    "pipedrive",
    "Pipedrive",
    signs=(
        (" (?:person|organization|deal|activity|note) - .*",),
        ("id", "(?:person|organization|deal)created|currencyofvalue|markedasdonetime"),
    ),
    kinds={
        RowKind.ACTIVITIES: " activity - .*|markedasdonetime",
        RowKind.NOTES: " note - .*",
        RowKind.DEALS: " deal - .*|dealcreated|currencyofvalue",
        RowKind.CONTACTS: " person - .*|personcreated",
        RowKind.COMPANIES: " organization - .*|organizationcreated",
    },
    columns={"id": "id", **_LINKS_BY_ID, **_MODIFIED},
    ages=True,
    bookkeeping="owner.*|creator.*|user|assignedtouser|updatetime|visibleto|.*weightedvalue"
    "|nextactivity.*|lastactivityid|(?:total|done)activities|activitiestodo|(?:open|won|lost|closed)deals"
    "|emailmessagescount|profilepicture|people|pinned.*|laststagechange|.+ofaddress",
    prefix=r"(?i)(Person|Organization|Deal|Activity|Note) - ",
    mixes_kinds=True,
    decimal_mark=DecimalMark.POINT,
)
_SALESFORCE = ExternalSystem(
    "salesforce",
    "Salesforce",
    signs=(
        ("id", "isdeleted|systemmodstamp|ownerid|accountid|stagename|whoid|whatid"),
        ("opportunityid", "contactid", "role|isprimary"),
    ),
    kinds={
        RowKind.DEALS: "stagename",
        RowKind.MEETINGS: "startdatetime|activitydatetime",
        RowKind.ACTIVITIES: "whoid|whatid",
        RowKind.NOTES: "body",
        RowKind.CONTACTS: "lastname",
        RowKind.ROLES: "opportunityid",
        RowKind.COMPANIES: "name",
    },
    columns={
        "id": "id",
        "isdeleted": "deleted",
        "iswon": "is_won",
        "isclosed": "is_closed done",
        "whoid": "contacts.id",
        "whatid": "deals.id",
        "parentid": "deals.id",
        "activitydate": "due_on",
        "(?:start|activity)datetime": "at",
        "description": "description body note",
        **_LINKS_BY_ID,
        **_MODIFIED,
    },
    ages=True,
    bookkeeping=".+id|systemmodstamp|last(?:modified|viewed|referenced|cu|stage).*|is[a-z]+"
    "|has[a-z]+(?:item|activity|task)|fiscal.*|forecastcategory.*|jigsaw.*|photourl|emailbounced.*"
    "|.*(?:latitude|longitude|geocodeaccuracy)|cleanstatus|expectedrevenue|wh(?:o|at)count"
    "|recurrence.*|reminderdatetime|stagesortorder",
    decimal_mark=DecimalMark.POINT,
    zone=UTC,
    has_digits_for_ticks=True,
    id_length=15,
    id_kinds={
        "001": RecordKind.COMPANY,
        "003": RecordKind.CONTACT,
        "00Q": RecordKind.CONTACT,
        "006": RecordKind.DEAL,
    },
)
_SALESFORCE_REPORT = ExternalSystem(
    "salesforce",
    "Salesforce report",
    signs=(
        ("opportunityname", "accountname|opportunityowner"),
        ("accountname", "(?:account|contact)owner|(?:mailing|billing).+|(?:account|contact)id"),
    ),
    columns=_LINKS_BY_ID | _MODIFIED,
    ages=True,
    bookkeeping=".*owner.*|lastmodified.*|createdby|fiscal.*|age|expectedrevenue",
    id_length=15,
)
LINKEDIN = ExternalSystem(
    "linkedin",
    "LinkedIn",
    signs=(("firstname", "connectedon"),),
    kinds={RowKind.CONTACTS: ".*"},
    columns={"url": "linkedin_url"},
    is_snapshot=True,
)
_GOOGLE = ExternalSystem(
    "google",
    "Google Contacts",
    signs=(("groupmembership|phoneticfirstname|givennameyomi|(?:email|phone)value",),),
    kinds={RowKind.CONTACTS: ".*"},
    bookkeeping="(?!custom).+(?:label|type)|photo|fileas|.*yomi.*|phonetic.*|initials|directoryserver"
    "|priority|sensitivity",
    system_tags=r"\* .*|Imported on .*",
    is_address_book=True,
)
_OUTLOOK = ExternalSystem(
    "outlook",
    "Outlook",
    signs=(
        (
            "business(?:street|fax)|emaildisplayname|stra(?:ss|ß)egeschaftlich|emailangezeigtername"
            "|ruebureau|nomcompletdeladressedemessagerie|calledeltrabajo|werkadresstraat",
        ),
        ("middlename", "title", "suffix"),
    ),
    kinds={RowKind.CONTACTS: ".*"},
    is_address_book=True,
    # Where the address is an Exchange path, the real one may be in the display name.
    columns={"profession|titre": "title", "email(?:displayname|angezeigtername)": "addressee"},
    bookkeeping="emailtype?|(?:type|nomcomplet)de.*messagerie"
    "|(?:tipode|nombre(?:depantalla|paramostrar)de)correo.*|priority|prioritat|priorite|prioridad"
    "|privat|private|prive|privado|sensitivity|vertraulichkeit|criteredediffusion|confidencialidad"
    "|gender|geschlecht|sexe|sexo|initials|initialen|initiales|iniciales",
)

SYSTEMS = (
    OWN,
    TWENTY,
    ZOHO,
    _ATTIO,
    _HUBSPOT,
    _PIPEDRIVE,
    _SALESFORCE,
    _SALESFORCE_REPORT,
    LINKEDIN,
    _GOOGLE,
    _OUTLOOK,
    PLAIN,
)


def system_named(name: str) -> ExternalSystem:
    return next(system for system in SYSTEMS if system.name == name)


def detect_system(header: Collection[str]) -> ExternalSystem:
    for system in SYSTEMS:
        if any(all(has_column(header, sign) for sign in signs) for signs in system.signs):
            return system
    return PLAIN


def has_column(header: Collection[str], pattern: str) -> bool:
    """Matches each header's key, or its lower-case text for a pattern with a leading space."""
    return any(
        re.fullmatch(pattern, text)
        for name in header
        for text in (header_key(name), f" {name.lower()}")
    )

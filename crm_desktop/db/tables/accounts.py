"""Connected mail and calendar accounts. Their secrets are in the keyring or the environment."""

from sqlalchemy import Column, Integer, Text, Uuid, text
from sqlalchemy.dialects.postgresql import JSONB

from crm_desktop.db.tables.base import Instant, Key, declare, journalled
from crm_desktop.db.tables.behaviour import Behaviour, Storage

_EMPTY = text("'{}'")

# Its id is also the group of the change sets that it brings in.
accounts = journalled(
    "accounts",
    Column("provider", Text, nullable=False),
    Column("key", Key, nullable=False),  # the same for two sign-ins to one mailbox or calendar
    Column("name", Text, nullable=False),
    Column("settings", JSONB, nullable=False),
    Column("choices", JSONB, nullable=False),
    Column("secret_variable", Text),
    Column("signed_in_at", Instant, nullable=False),
    behaviour=Behaviour(exported=False),  # A file must not give leave to fetch mail.
)

# How far this database has come with each. No foreign key: another device may delete the account.
account_states = declare(
    "account_states",
    Storage.LOCAL,
    Column("account_id", Uuid, primary_key=True),
    Column("turn", Uuid),  # of the process that may move the cursor
    Column("cursor", JSONB, nullable=False, server_default=_EMPTY),
    Column("scope", JSONB, nullable=False, server_default=_EMPTY),  # what the cursor has left out
    Column("counts", JSONB, nullable=False, server_default=_EMPTY),
    Column("remaining", Integer, nullable=False, server_default=text("0")),
    Column("succeeded_at", Instant),
    Column("trouble", Text),
)

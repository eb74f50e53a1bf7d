import getpass
import os
import sys
from argparse import Namespace

from crm_desktop import CrmError
from crm_desktop.accounts.provider import Offer, Question
from crm_desktop.accounts.providers import read_url
from crm_desktop.accounts.sign_in import new_visit, sign_in
from crm_desktop.cli.console import show
from crm_desktop.cli.opening import open_store
from crm_desktop.domain.values import parse_address
from crm_desktop.services.crm.mail.own_address_edits import my_addresses
from crm_desktop.services.features.accounts.account import Choices
from crm_desktop.services.features.accounts.connecting import connect, require_keyring


def run(arguments: Namespace) -> None:
    provider, given = read_url(arguments.url)
    own = [parse_address(text) for text in ",".join(arguments.me).split(",") if text.strip()]
    variable = arguments.password_env
    if not variable:
        require_keyring("Or name a variable that holds it, with --password-env NAME.")
    unanswered = [q for q in provider.questions if q.secret and q.key not in given]
    answers = {**given, **{question.key: _secret(question, variable) for question in unanswered}}
    with open_store(arguments) as store:
        login, offer = sign_in(store, provider, answers, new_visit(store))
        own = own or list(offer.addresses)
        if not own and not my_addresses(store):
            raise CrmError("Say which address is yours with --me ADDRESS.")
        without = frozenset(_part(offer, name) for name in arguments.without)
        choices = Choices(without, arguments.since) if without or arguments.since else None
        account = connect(store, provider.key, login, choices, own, variable)
    yours = f" Your addresses include {', '.join(own)}." if own else ""
    show(f"Connected {account.name}.{yours} Fetch it with `crm-desktop account sync`.")


def _secret(question: Question, variable: str | None) -> str:
    if variable:
        if not os.environ.get(variable):
            # The name is not repeated, since it may be the password by mistake.
            raise CrmError("The variable named by --password-env is not set.")
        return os.environ[variable]
    if sys.stdin.isatty():
        return getpass.getpass(f"{question.caption}: ")
    return sys.stdin.readline().rstrip("\r\n")


def _part(offer: Offer, name: str) -> str:
    for part in offer.parts:
        if part.name.lower() == name.lower():
            return part.key
    there = ", ".join(part.name for part in offer.parts) or "none"
    raise CrmError(f"The account has no “{name}” to leave out. It has: {there}.")

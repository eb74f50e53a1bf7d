"""Signs in to an account and lists its folders or calendars. Nothing is saved."""

from contextlib import closing
from dataclasses import replace

from crm_desktop import CrmError
from crm_desktop.accounts.fetching import open_source
from crm_desktop.accounts.provider import Access, Answers, Offer, Provider, Visit
from crm_desktop.services.core.request_log import witness
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import Account, Login


def new_visit(store: Store) -> Visit:
    return Visit(witness(store, "Connect an account"))


def sign_in(
    store: Store, provider: Provider, answers: Answers, visit: Visit
) -> tuple[Login, Offer]:
    for question in provider.questions:
        if not question.optional and not answers.get(question.key, "").strip():
            raise CrmError(f"Fill in “{question.caption}”.")
    login = provider.sign_in(answers, visit)
    secrets = [login.secret]
    access = Access(store, login.settings, login.secret, visit.witness, secrets.append)
    with closing(provider.open(access)) as fetcher:
        offer = fetcher.offer()
    return replace(login, secret=secrets[-1]), offer


def offer_of(store: Store, account: Account) -> Offer:
    with closing(open_source(store, account)) as fetcher:
        return fetcher.offer()

"""Signs in to an account and lists its folders or calendars. Nothing is saved."""

from contextlib import closing
from dataclasses import replace

from crm_desktop import CrmError
from crm_desktop.accounts.fetching import open_fetcher
from crm_desktop.accounts.provider import (
    AccountOptions,
    AccountProvider,
    Answers,
    FetchContext,
    SignInContext,
)
from crm_desktop.services.core.request_log import request_recorder
from crm_desktop.services.core.store import Store
from crm_desktop.services.features.accounts.account import Account, AccountLogin


def new_sign_in_context(store: Store) -> SignInContext:
    return SignInContext(request_recorder(store, "Connect an account"))


def sign_in(
    store: Store, provider: AccountProvider, answers: Answers, visit: SignInContext
) -> tuple[AccountLogin, AccountOptions]:
    for question in provider.questions:
        if not question.optional and not answers.get(question.key, "").strip():
            raise CrmError(f"Fill in “{question.caption}”.")
    login = provider.sign_in(answers, visit)
    secrets = [login.secret]
    access = FetchContext(store, login.settings, login.secret, visit.log_request, secrets.append)
    with closing(provider.open(access)) as fetcher:
        offer = fetcher.offer()
    return replace(login, secret=secrets[-1]), offer


def offer_of(store: Store, account: Account) -> AccountOptions:
    with closing(open_fetcher(store, account)) as fetcher:
        return fetcher.offer()

"""Signing in and out, and one's own account."""

from typing import Annotated

from fastapi import APIRouter, Form, Response

from graphcore.clinic.staff import id_of
from graphcore.clinic.translations import Problem
from graphcore.model.clinic import Account
from graphcore.model.parse import Language
from graphcore.web.forms import Text
from graphcore.web.page import Page, ThePage

UNKNOWN = Account("", "?")
"""Logged in place of a name that has no account, because that name may be a mistyped password."""

routes = APIRouter()


@routes.get("/login")
def login_form(page: ThePage) -> Response:
    return page.show("login", has_accounts=bool(page.site.staff.accounts()))


@routes.post("/login")
def login(page: ThePage, name: Text, password: Text) -> Response:
    return _signed_in(page, _verified(page, name, password), page.go("/"))


@routes.post("/logout")
def logout(page: ThePage) -> Response:
    return signed_out(page, page.go("/login"))


@routes.get("/setup")
def setup_form(page: ThePage) -> Response:
    return page.show("setup", shortest=page.memory.settings.clinic.shortest_password)


@routes.post("/setup")
def setup(page: ThePage, name: Text, password: Text, again: Text, invitation: Text = "") -> Response:
    account = page.site.staff.accept(invitation, name, _repeated(password, again), page.language)
    page.memory.caseloads.log(account, "change", "password")
    return _signed_in(page, account, page.go("/"))


@routes.get("/account")
def own_account(page: ThePage) -> Response:
    shortest = page.memory.settings.clinic.shortest_password
    return page.show("account", tokens=page.site.staff.tokens(page.account), shortest=shortest)


@routes.post("/account/language")
def set_language(page: ThePage, language: Annotated[Language, Form()]) -> Response:
    page.site.staff.set_language(page.account, language)
    return page.with_cookie(page.go(), "language", language)


@routes.post("/account/password")
def set_password(page: ThePage, current: Text, password: Text, again: Text) -> Response:
    account = _verified(page, page.account.name, current)
    account = page.site.staff.set_password(account, _repeated(password, again))
    page.memory.caseloads.log(account, "change", "password")
    return _signed_in(page, account, page.go(done="password"))


@routes.post("/account/tokens")
def create_token(page: ThePage, label: Text) -> Response:
    token = page.site.staff.create_token(page.account, label)
    page.memory.caseloads.log(page.account, "change", "token")
    return page.show("secret", kind="token", secret=token, next=None)


@routes.post("/account/tokens/revoke")
def revoke_token(page: ThePage, key: Text) -> Response:
    page.site.staff.revoke_token(page.account, key)
    page.memory.caseloads.log(page.account, "change", "token/revoke")
    return page.go(done="revoked")


def signed_out(page: Page, response: Response) -> Response:
    """End this browser's staff session, if it has one."""
    if session := page.request.cookies.get(page.site.cookie_name("staff")):
        page.site.staff.close_session(session)
        return page.with_cookie(response, "staff", None)
    return response


def _verified(page: Page, name: str, password: str) -> Account:
    """The account, if the password is right. Wrong attempts are logged and limited."""
    who, client = id_of(name), page.request.client
    page.site.throttle.count(who, client.host if client else "")
    account = page.site.staff.verified(name, password)
    if account is None:
        # The gate logs the refusal if the user is signed in already.
        if page.request.state.account is None:
            page.memory.caseloads.log(page.site.staff.find(name) or UNKNOWN, "refused", "password")
        raise Problem("wrong_password", 401)
    page.site.throttle.forgive(who)
    return account


def _repeated(password: str, again: str) -> str:
    if password != again:
        raise Problem("passwords_differ")
    return password


def _signed_in(page: Page, account: Account, response: Response) -> Response:
    page.memory.caseloads.log(account, "sign_in", "workspace")
    page.with_cookie(response, "language", account.language)
    return page.with_cookie(response, "staff", page.site.staff.open_session(account))

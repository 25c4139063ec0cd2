"""Access control: the one place that decides who may call what.

It runs before a route is chosen or a body is read. A path needs a staff session unless a pattern here says
otherwise, so a new route is closed by default.
"""

import re
from collections.abc import Sequence

from fastapi import Request
from fastapi.routing import APIRoute
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from graphcore.actions.access import is_same_secret
from graphcore.actions.failures import log_failure
from graphcore.clinic.translations import Problem
from graphcore.errors import StoreError
from graphcore.model.clinic import Account, digest_of
from graphcore.web import action_endpoint
from graphcore.web.access_log import READS, access_for
from graphcore.web.errors import MessageBody, failure_response, is_unanswered, refusal_response
from graphcore.web.site import Site, patient_id_from_url, patient_of
from graphcore.web.size_limits import within_limits

# These reveal nothing about patients, and the action endpoint checks a secret of its own.
FOR_MACHINES = ("/health", "/ready", action_endpoint.PATH)
FOR_ANYONE = re.compile(r"/(login|setup|welcome|static/[\w.]+)")
FOR_A_PATIENT = re.compile(r"/chat(/.*)?", re.DOTALL)
CHAT_MESSAGE_PATH = "/chat/messages"
"""The route of chat messages. It checks the link itself, because it must answer while the store is down."""
FOR_A_TOKEN = re.compile(r"/api(/.*)?", re.DOTALL)
FOR_AN_ADMINISTRATOR = re.compile(r"/admin(/.*)?", re.DOTALL)
ABOUT_A_PATIENT = re.compile(r"(?:/api)?/patients/(?P<patient>[^/]+)")

CSRF_HEADER = "X-CSRF-Token"

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
TLS_HEADERS = {"Strict-Transport-Security": "max-age=31536000"}


class Gate:
    """Middleware that checks each request, logs it and adds the security headers.

    It puts `account`, `patient_id`, `access` and `csrf` in the request's state, where they apply.
    """

    def __init__(self, app: ASGIApp, site: Site, routes: Sequence[APIRoute]) -> None:
        self._app = app
        self._site = site
        self._routes = routes
        self._headers = HEADERS | (TLS_HEADERS if site.public_url else {})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] in FOR_MACHINES:
            await self._app(scope, receive, send)
            return
        if scope["type"] == "websocket":
            await send({"type": "websocket.close"})
            return
        started = False

        async def send_with_headers(message: Message) -> None:
            nonlocal started
            if message["type"] == "http.response.start":
                await self._log(request, message["status"])
                started = True
                MutableHeaders(scope=message).update(self._headers)
            await send(message)

        async def receive_while_admitted() -> Message:
            # A body can take hours to come, and the sender may be removed or the patient erased meanwhile.
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                await self._check(request, again=True)
            return message

        request = Request(scope)
        request.state.access = None
        body = (
            MessageBody(receive) if (scope["method"], scope["path"]) == ("POST", CHAT_MESSAGE_PATH) else None
        )
        receive = body or receive
        try:
            await self._check(request, again=False)
            await self._app(scope, within_limits(request, receive_while_admitted), send_with_headers)
        except Exception as error:
            # The server would log a traceback, which might quote a patient.
            if body and is_unanswered(error):
                response = await refusal_response(request, body, error)
            else:
                response = failure_response(request, error)
            if not started:
                try:
                    await self._log(request, response.status_code)
                except StoreError as fault:
                    log_failure("Writing the access log", fault)
                await response(scope, receive, send_with_headers)

    async def _log(self, request: Request, status: int) -> None:
        """Log a request by staff, once. If that fails, an error is sent in place of the response."""
        access, request.state.access = request.state.access, None
        if access:
            await run_in_threadpool(access.log, self._site.memory.caseloads, status)

    async def _check(self, request: Request, *, again: bool) -> None:
        """Run `_admit` in a thread, because it reads the store.

        The check of a chat message reads nothing and runs at once, so it never waits behind slow pages.
        """
        if request.scope["path"] == CHAT_MESSAGE_PATH:
            self._admit(request, again=again)
        else:
            await run_in_threadpool(self._admit, request, again=again)

    def _admit(self, request: Request, *, again: bool) -> None:
        """Raise a `Problem` unless the request is allowed.

        It is called `again` once the body has arrived. That second call is not counted.
        """
        site, state, path = self._site, request.state, request.scope["path"]
        state.account = state.patient_id = None
        if not site.answers_to(request.headers.get("Host", "")):
            raise Problem("other_host", 421)
        if FOR_ANYONE.fullmatch(path):
            self._check_sender(request, "")
        elif FOR_A_PATIENT.fullmatch(path):
            state.link = request.cookies.get(site.cookie_name("chat"), "")
            if not state.link:
                raise Problem("chat_closed", 401)
            if path != CHAT_MESSAGE_PATH:
                state.patient_id = patient_of(site.memory, state.link)
            self._check_sender(request, state.link)
        else:
            self._admit_staff(request, again=again)

    def _admit_staff(self, request: Request, *, again: bool) -> None:
        site, state, path = self._site, request.state, request.scope["path"]
        state.account = account = self._member_of_staff(request, again=again)
        about = ABOUT_A_PATIENT.match(path)
        patient_id = patient_id_from_url(about["patient"]) if about else None
        if not again:
            state.access = access_for(request, self._routes, account, patient_id)
        if not FOR_A_TOKEN.fullmatch(path):
            self._check_sender(request, request.cookies[site.cookie_name("staff")])
        if FOR_AN_ADMINISTRATOR.fullmatch(path) and not account.administrator:
            if state.access:
                state.access.what = "admin"
            raise Problem("not_administrator", 403)
        if patient_id and not site.memory.caseloads.is_assigned(account, patient_id):
            raise Problem("not_assigned", 403)
        state.patient_id = patient_id

    def _member_of_staff(self, request: Request, *, again: bool) -> Account:
        """The account that makes the request. The API takes only a token, and the pages only a cookie."""
        if FOR_A_TOKEN.fullmatch(request.scope["path"]):
            scheme, _, token = request.headers.get("Authorization", "").partition(" ")
            if scheme.lower() == "bearer" and (account := self._site.staff.holder("token", token.strip())):
                if not again:
                    self._site.rates.count(token.strip())
                return account
            raise Problem("bad_token", 401)
        session = request.cookies.get(self._site.cookie_name("staff"), "")
        if account := self._site.staff.holder("session", session):
            return account
        raise Problem("signed_out", 401)

    def _check_sender(self, request: Request, cookie: str) -> None:
        """Protect against cross-site request forgery: a write needs our origin and the page's CSRF token.

        The token is derived from the cookie, so another site cannot work it out.
        """
        request.state.csrf = token = digest_of(f"csrf {cookie}")
        if request.method not in READS:
            origin = self._site.origin(request)
            if request.headers.get("Origin", origin) != origin:
                raise Problem("other_origin", 403, origin=origin)
            if not is_same_secret(request.headers.get(CSRF_HEADER, ""), token):
                raise Problem("stale_page", 403)

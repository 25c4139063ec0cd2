"""Turns errors into responses: JSON for programs and forms, and a page for a browser.

No response repeats the request, which may hold a patient's words. A chat message that is refused is still
screened for risk, and the response gives the emergency numbers.
"""

import re
from urllib.parse import parse_qs

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from graphcore.actions import workers
from graphcore.actions.admission import Reason, RefusedError
from graphcore.actions.failures import failure_text, log_failure
from graphcore.actions.fallback import Locale
from graphcore.clinic.confirmation import ConfirmationNeeded
from graphcore.clinic.translations import Problem, explained, words
from graphcore.errors import ConflictError, InputError, LifeweaveError, NotFoundError
from graphcore.model.clinic import digest_of
from graphcore.model.parse import LANGUAGES
from graphcore.web.page import Page
from graphcore.web.size_limits import LARGEST_REQUEST_MB, MB

FIELD_NAME = re.compile(r"[A-Za-z_]{1,30}")
STATUSES = {
    ConfirmationNeeded: 409,
    InputError: 400,
    NotFoundError: 404,
    ConflictError: 409,
    LifeweaveError: 503,
}

LOOK_UP_SECONDS = 2
REASONS: dict[str, Reason] = {
    "bad_link": "unknown",
    "chat_closed": "unknown",
    "no_consent": "no_consent",
    "stale_page": "stale_page",
    "other_origin": "stale_page",
    "other_host": "stale_page",
    "too_large": "too_long",
}
"""The reason that a chat user is given, by the key of the `Problem`. Any other key means "malformed"."""


def failure_response(request: Request, error: Exception) -> Response:
    """The response for an error, in the form and the language that the caller expects."""
    page, path = Page(request), request.scope["path"]
    for_program = path.startswith("/api/")
    error = _expected(error)
    if isinstance(error, ConfirmationNeeded) and not for_program:
        return page.show("questions", 409, unanswered=error.questions)
    status = status_of(error)
    # The library's own message names the store's file or address, which is for staff to see.
    is_detailed = status >= 500 and request.state.account is not None and not isinstance(error, Problem)
    if status >= 500 and path.startswith(("/chat", "/welcome")):
        message = failure_text()
    elif for_program and (status < 500 or is_detailed):
        message = str(error)
    else:
        message = explained(error, "en" if for_program else page.language)
    more = {"detail": str(error)} if is_detailed and not for_program else {}
    if "field" in error.values and not for_program:
        more["field"] = str(error.values["field"])
    if error.key == "signed_out":
        more["sign_in"] = words(page.language)["login"]["title"]
    if for_program or request.method != "GET":
        headers = {"WWW-Authenticate": "Bearer"} if for_program and status == 401 else {}
        if isinstance(error, Problem) and error.key == "too_fast":
            headers["Retry-After"] = str(error.values["seconds"])
        return JSONResponse({"error": message, **more}, status, headers)
    if isinstance(error, Problem) and error.key == "other_host":
        return PlainTextResponse(message, status)
    if isinstance(error, Problem) and error.key == "signed_out":
        return RedirectResponse("/login", 303)
    if error.key == "chat_closed":
        return page.show("welcome", status, has_link=False)
    return page.show("failure", status, message=message, detail=more.get("detail"))


def status_of(error: LifeweaveError) -> int:
    if isinstance(error, Problem):
        return error.status
    return next(status for kind, status in STATUSES.items() if isinstance(error, kind))


def _expected(error: Exception) -> LifeweaveError:
    """The error as a `LifeweaveError`, whose message is safe to show. Failures of ours are logged."""
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        # The name of an unknown field is the sender's, and may be anything.
        field = next(str(one) for one in reversed(fault["loc"]) if FIELD_NAME.fullmatch(str(one)))
        problem = Problem("bad_field", 422, field=field, reason=fault["msg"])
        # Pydantic's reason is English, and the field's name is not its label.
        if fault["type"] == "missing":
            return problem.shown_as("empty_field", field=field)
        return problem.shown_as("invalid_field", field=field)
    if isinstance(error, HTTPException) and isinstance(error.__cause__, LifeweaveError):
        # FastAPI wraps what the gate raises as the body arrives.
        return _expected(error.__cause__)
    if isinstance(error, HTTPException):
        return Problem("no_page" if error.status_code in (404, 405) else "bad_request", error.status_code)
    if not isinstance(error, InputError | NotFoundError):
        log_failure("A request", error)
    return error if isinstance(error, LifeweaveError) else Problem("unexpected", 500)


class MessageBody:
    """Passes a request's body on and keeps a copy, so that the message can be screened after a refusal."""

    def __init__(self, receive: Receive) -> None:
        self._receive = receive
        self._kept = bytearray()
        self._has_more = True

    async def __call__(self) -> Message:
        message = await self._receive()
        self._kept += message.get("body", b"")
        self._has_more = message.get("more_body", False)
        return message

    async def text(self) -> str:
        """The form's message, read no further than a request may be long."""
        while self._has_more and len(self._kept) < LARGEST_REQUEST_MB * MB:
            await self()
        written = self._kept[: LARGEST_REQUEST_MB * MB].decode(errors="replace")
        return parse_qs(written).get("message", [written])[0]


def with_locale(page: Page, response: Response, country: str | None) -> Response:
    """Store the patient's language and country in a cookie.

    They choose the emergency numbers if the patient writes after their link has ended.
    """
    return page.with_cookie(response, "locale", f"{page.language}-{country or ''}")


def is_unanswered(error: Exception) -> bool:
    """Whether a refused chat message still needs screening and a reply.

    A plain `InputError` comes from the channel, which has done both.
    """
    return type(error) is not InputError


async def refusal_response(request: Request, body: MessageBody, error: Exception) -> Response:
    """Screen a chat message that did not reach the agent, and tell the sender that it was not saved."""
    page = Page(request)
    conversations, cookie_name = page.site.conversations, page.site.cookie_name
    if isinstance(error, Problem):
        status, error = error.status, RefusedError(REASONS.get(error.key, "malformed"))
    elif isinstance(error, RefusedError):
        status = 401 if error.reason == "unknown" else 403
    else:
        status = 500
        log_failure("A message from the chat page", error)
    # With no link, the page's own token and address tell senders apart, so that a "yes" finds its question.
    stranger = f"{request.headers.get('X-CSRF-Token')} {request.client.host if request.client else ''}"
    link = request.cookies.get(cookie_name("chat"), "")
    if link:
        try:
            await workers.within(LOOK_UP_SECONDS, lambda: conversations.recognise(link))
        except Exception as fault:
            log_failure("Looking up the sender of a refused message", fault)
    language, _, country = request.cookies.get(cookie_name("locale"), "").partition("-")
    claimed = Locale(language if language in LANGUAGES else page.language, country or None)
    sender = digest_of(link or f"no link {stranger}")
    reply = await conversations.fallback.answer(sender, await body.text(), error, "maybe_unsaved", claimed)
    return JSONResponse({"error": reply.text}, status)

"""The patient's page. It passes each message to Rasa's channel with the patient's own token."""

from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from graphcore.actions import workers
from graphcore.actions.admission import SESSION_PREFIX
from graphcore.clinic.translations import Problem
from graphcore.dialogue.forgetting import confirmed_by, offered_by
from graphcore.errors import StoreError
from graphcore.memory import Memory
from graphcore.model.by_turn import ByTurn
from graphcore.model.clinic import digest_of
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile, Turn
from graphcore.safety.crisis import offline_reply, with_numbers
from graphcore.web.chat_client import relay
from graphcore.web.errors import with_locale
from graphcore.web.forms import Text, Ticked
from graphcore.web.page import ROWS, PatientPage, ThePage
from graphcore.web.pages.account import signed_out
from graphcore.web.site import TheSite, patient_of

CHECK_SECONDS = 2
KEPT_DAYS = 90
"""How long a patient's own device keeps their link after they last opened the chat."""

routes = APIRouter()


class ChatPage(PatientPage):
    """A page for the patient, shown in their language if it is known."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.profile = self.patient.view(lambda graph: graph.profile, [Profile])
        self.language = self.profile.language or self.language
        self.is_own_device = request.cookies.get(self.site.cookie_name("own")) == self._own_mark

    @property
    def _own_mark(self) -> str:
        """Tied to the link, so that one patient's choice does not hold for the next."""
        return digest_of(f"own {self.request.state.link}")

    def keeping_link(self, response: Response) -> Response:
        """Keep the link after the browser closes, so that a bookmark opens the chat."""
        self.with_cookie(response, "own", self._own_mark, KEPT_DAYS)
        return self.with_cookie(response, "chat", self.request.state.link, KEPT_DAYS)


TheChatPage = Annotated[ChatPage, Depends()]


@routes.get("/welcome")
def welcome(page: ThePage) -> Response:
    return page.show("welcome", has_link=page.site.cookie_name("chat") in page.request.cookies)


@routes.post("/welcome")
def open_link(page: ThePage, link: Text = "") -> Response:
    """Swap the link's token for a cookie.

    Any staff session is ended, because the device may be about to be handed to the patient.
    """
    patient_of(page.memory, link)
    return signed_out(page, page.with_cookie(page.go("/chat"), "chat", link))


@routes.get("/chat")
def chat(page: TheChatPage) -> Response:
    consents, safety = page.memory.consents, page.memory.settings.safety
    notice = consents.notice(page.language)
    page.memory.caseloads.log_link(page.patient.id)
    is_notice_new = consents.is_notice_new(page.patient.id, page.language)
    shown = page.show(
        "chat",
        consented=consents.state(page.patient.id) == "given" and not is_notice_new,
        is_notice_new=is_notice_new,
        is_own_device=page.is_own_device,
        notice=notice,
        notice_digest=digest_of(notice),
        turns=page.patient.view(_last_session, [Turn]),
        is_deleting=page.patient.view(_is_deleting, [Turn]),
        with_numbers=lambda text: with_numbers(text, page.language, page.profile.country, safety),
        failure=offline_reply(page.language, page.profile.country, safety),
    )
    if page.is_own_device:
        page.keeping_link(shown)
    return signed_out(page, with_locale(page, shown, page.profile.country))


@routes.post("/chat/consent")
def consent(page: TheChatPage, read: Text, own_device: Ticked = False) -> Response:
    """Record consent to the notice that was on the screen, whose digest is `read`.

    If the clinic has changed the notice since, the patient must reload the page.
    """
    notice = page.memory.consents.notice(page.language)
    if read != digest_of(notice):
        raise Problem("stale_page", 409)
    page.memory.consents.record(page.patient.id, "given", notice=notice)
    return page.keeping_link(page.go()) if own_device else page.go()


@routes.post("/chat/withdraw")
def withdraw(page: TheChatPage) -> Response:
    page.memory.consents.record(page.patient.id, "withdrawn")
    return page.go(done="withdrawn")


@routes.post("/chat/messages")
async def send(request: Request, site: TheSite, message: Text, message_id: Text = "") -> Response:
    """Pass a message to the agent and return its reply.

    If the store is down the check of consent is skipped, so that the patient still gets an answer. The
    channel checks the link and the consent again.
    """
    link, text = request.state.link, message.replace("\r\n", "\n")
    with suppress(StoreError, TimeoutError):
        await workers.within(CHECK_SECONDS, lambda: _check_consent(site.memory, link))
    answer = await relay(site.conversations, site.chat_url, link, text, message_id)
    return JSONResponse({"text": answer.text, "failed": answer.failed, "pending": answer.pending})


@routes.post("/chat/stored")
def stored(page: TheChatPage, ids: Text = "") -> Response:
    """Which of the page's messages, given one id a line, are stored, and which are offered for deletion.

    It also tells an open page that the notice has changed. Messages are still taken until the page is loaded
    again, because a refused disclosure would raise no flag.
    """

    def read(graph: Graph) -> dict[str, list[str]]:
        offered = (turn for last in _last_session(graph)[-1:] for turn in offered_by(graph, last))
        return {
            "stored": [turn_id for turn_id in ids.splitlines() if turn_id in graph.turns],
            "offered": [turn.id for turn in offered],
        }

    is_notice_new = page.memory.consents.is_notice_new(page.patient.id, page.language)
    return JSONResponse({**page.patient.view(read, [Turn]), "is_notice_new": is_notice_new})


@routes.post("/chat/leave")
def leave(page: TheChatPage, own_device: Ticked = False) -> Response:
    """Close the chat. Unless the device is the patient's own, the link is removed from it."""
    closed = page.go("/welcome")
    if own_device:
        return page.keeping_link(closed)
    return page.with_cookie(page.with_cookie(closed, "own", None), "chat", None)


def _check_consent(memory: Memory, link: str) -> None:
    if memory.consents.state(patient_of(memory, link)) != "given":
        raise Problem("no_consent", 403)


def _is_deleting(graph: Graph) -> bool:
    """Whether the last message confirmed a deletion that is still running.

    The page then polls for the reply.
    """
    return any(confirmed_by(graph, last) for last in _last_session(graph)[-1:])


def _last_session(graph: Graph) -> list[Turn]:
    """The last turns of the latest chat session.

    Imported transcripts and relatives' words are never shown.
    """
    chatted = [turn for turn in graph.index(ByTurn).turns if (turn.session or "").startswith(SESSION_PREFIX)]
    last = [turn for turn in chatted if turn.session == chatted[-1].session]
    return [turn for turn in last if turn.role in ("patient", "agent")][-ROWS:]

"""The patient's page. It passes each message to Rasa's channel with the patient's own token."""

from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from graphcore.actions.conversations import SESSION_PREFIX
from graphcore.actions.failures import failure_text, log_failure
from graphcore.arguments import LONGEST_TEXT
from graphcore.clinic.words import Problem
from graphcore.errors import ServiceError
from graphcore.model.by_turn import ByTurn
from graphcore.model.clinic import digest_of
from graphcore.model.graph import Graph
from graphcore.model.truth import Turn
from graphcore.safety.crisis import with_numbers
from graphcore.serving.client import Answer, ChatClient
from graphcore.web.forms import Text
from graphcore.web.page import ROWS, PatientPage, ThePage

routes = APIRouter()


class ChatPage(PatientPage):
    """In the patient's language, if it is known."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.profile = self.patient.view(lambda graph: graph.profile)
        self.language = self.profile.language or self.language


TheChatPage = Annotated[ChatPage, Depends()]


@routes.get("/welcome")
def welcome(page: ThePage) -> Response:
    return page.show("welcome")


@routes.post("/welcome")
def open_link(page: ThePage, link: Text = "") -> Response:
    if page.memory.patient_of_link(link) is None:
        raise Problem("bad_link", 401)
    return page.with_cookie(page.go("/chat"), "chat", link)


@routes.get("/chat")
def chat(page: TheChatPage) -> Response:
    consents, safety = page.memory.consents, page.memory.settings.safety
    notice = consents.notice(page.language)
    page.memory.caseloads.log_link(page.patient.id)
    return page.show(
        "chat",
        consented=consents.state(page.patient.id) == "given",
        notice=notice,
        notice_digest=digest_of(notice),
        turns=page.patient.view(_last_session),
        longest=LONGEST_TEXT,
        with_numbers=lambda text: with_numbers(text, page.language, page.profile.country, safety),
        failure=failure_text(page.language, page.profile.country, safety),
    )


@routes.post("/chat/consent")
def consent(page: TheChatPage, read: Text) -> Response:
    """`read` is the digest of the notice on the patient's screen, which the clinic may have changed since."""
    notice = page.memory.consents.notice(page.language)
    if read != digest_of(notice):
        raise Problem("stale_page", 409)
    page.memory.consents.record(page.patient.id, "given", notice=notice)
    return page.go()


@routes.post("/chat/withdraw")
def withdraw(page: TheChatPage) -> Response:
    page.memory.consents.record(page.patient.id, "withdrawn")
    return page.go(done="withdrawn")


@routes.post("/chat/messages")
def send(page: TheChatPage, message: Text, message_id: Text) -> Response:
    if page.memory.consents.state(page.patient.id) != "given":
        raise Problem("no_consent", 403)
    try:
        if page.site.chat_url is None:
            raise ServiceError("The agent is off.")
        with ChatClient(page.site.chat_url, page.request.state.link) as client:
            answer = client.say(message.replace("\r\n", "\n"), message_id)
    except ServiceError as error:
        log_failure("A message from the chat page", error)
        answer = Answer(failure_text(page.language, page.profile.country, page.memory.settings.safety), True)
    return JSONResponse({"text": answer.text, "failed": answer.failed})


@routes.post("/chat/leave")
def leave(page: TheChatPage) -> Response:
    return page.with_cookie(page.go("/welcome"), "chat", None)


def _last_session(graph: Graph) -> list[Turn]:
    """Only what was said in the chat: never a transcript, or what a relative told the clinic."""
    chatted = [turn for turn in graph.index(ByTurn).turns if (turn.session or "").startswith(SESSION_PREFIX)]
    last = [turn for turn in chatted if turn.session == chatted[-1].session]
    return [turn for turn in last if turn.role in ("patient", "agent")][-ROWS:]

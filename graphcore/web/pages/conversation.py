"""The pages that show what was said: search, and a single turn, which can be forgotten."""

from fastapi import APIRouter, Response

from graphcore.clinic.translations import Problem
from graphcore.clinical.note_quotes import notes_quoting
from graphcore.errors import InputError, ModelError
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.search.lookups import Links
from graphcore.search.results import Answer, Hit
from graphcore.search.views import people
from graphcore.story.views import event_view, in_order
from graphcore.web.forms import Text
from graphcore.web.page import Id, PatientPage, ThePatientPage
from graphcore.web.pages.sessions import turn_url

HITS = 20
EXCERPT_CHARACTERS = 400
TURNS_AROUND = 3

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/search")
def search(
    page: ThePatientPage,
    q: str = "",
    person: str = "",
    since: str = "",
    until: str = "",
    status: str = "",
    topic: str = "",
) -> Response:
    given = {"person": person, "since": since, "until": until, "status": status, "topic": topic}
    filters = {name: value for name, value in given.items() if value}
    hits = answer = no_answer = error = None
    try:
        hits = page.patient.search(q, HITS, now=None, **filters) if q.strip() or filters else None
        answer, no_answer = _answer(page, q, filters)
    except InputError as fault:
        error = fault

    def show(graph: Graph) -> Response:
        choices = {"people": people(graph), "topics": sorted(graph.topics.values(), key=in_order)}
        return page.show_with(
            graph,
            "search",
            q=q,
            given=given,
            error=error,
            hits=hits,
            answer=answer,
            no_answer=no_answer,
            excerpt=_excerpt,
            **choices,
        )

    response = page.patient.view(show)
    response.status_code = 400 if error else 200
    return response


@routes.get("/turn")
def exact_words(page: ThePatientPage, turn_id: Id, start: int = 0, end: int | None = None) -> Response:
    """Show one turn among its neighbours, with the characters from `start` to `end` highlighted."""

    def show(graph: Graph) -> Response:
        if turn_id not in graph.turns:
            raise Problem("gone", 404)
        turn, turns = graph.turns[turn_id], graph.index(ByTurn).turns
        place = turns.index(turn)
        in_session = {one.id for one in turns if turn.session and one.session == turn.session}
        quoting = notes_quoting(graph, in_session or [turn_id])
        first, last, _ = slice(start, end).indices(len(turn.text))
        return page.show_with(
            graph,
            "turn",
            turn=turn,
            marked=(first, max(first, last)),
            around=turns[max(0, place - TURNS_AROUND) : place + TURNS_AROUND + 1],
            in_its_session=turn_url(page, graph, turn),
            in_session=len(in_session),
            quoting_turn=notes_quoting(graph, [turn_id], among=quoting),
            quoting_session=quoting,
            events=[event_view(graph, event) for event in graph.index(Links).events(turn_id)],
        )

    return page.patient.view(show)


@routes.post("/forget")
def forget(page: ThePatientPage, turn: Text) -> Response:
    is_quoted = page.patient.forget(turn)
    return page.go(page.url("notes" if is_quoted else "sessions"), "forgotten")


@routes.post("/forget/session")
def forget_whole_session(page: ThePatientPage, session: Text) -> Response:
    page.patient.forget_session(session)
    return page.go(page.url("sessions"), "session_forgotten")


def _answer(page: PatientPage, question: str, filters: dict[str, str]) -> tuple[Answer | None, str | None]:
    """The answer if there is one, and the key of the text to show in its place if not."""
    try:
        answer = page.patient.answer(question, now=None, **filters) if question.strip() else None
    except ModelError:
        return None, "no_reader"
    return answer, "no_answer" if "?" in question else None


def _excerpt(hit: Hit) -> str:
    """The hit's text, cut to the words around the best match if it is long."""
    if len(hit.text) <= EXCERPT_CHARACTERS:
        return hit.text
    start = hit.text.rfind(" ", 0, max(0, hit.focus - EXCERPT_CHARACTERS // 3)) + 1
    end = hit.text.find(" ", start + EXCERPT_CHARACTERS)
    return hit.text[start : end if end > 0 else None]

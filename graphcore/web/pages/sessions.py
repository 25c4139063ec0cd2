"""The list of sessions, and the page of one: its notes or a draft of one, beside all that was said."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import RedirectResponse

from graphcore.clinical.note_draft import DraftForm
from graphcore.clinical.sessions import sessions, turns_of
from graphcore.model.graph import Graph
from graphcore.model.sessions import Sessions, session_of
from graphcore.model.truth import Turn
from graphcore.pipeline.notebook import listed_notes
from graphcore.web.page import Id, PageNumber, ThePatientPage, part_of

TURNS_A_PAGE = 400

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/sessions")
def list_sessions(page: ThePatientPage, day: date | None = None, number: PageNumber = 1) -> Response:
    """List the sessions, the latest first. With a `day`, open its session, or list those nearest to it."""

    def show(graph: Graph) -> Response:
        listed, firsts = sessions(graph), _first_turns_near(graph, day) if day else {}
        is_nearest = any(graph.local_day(turn.said_at) != day for turn in firsts.values())
        if firsts:
            listed = [one for one in listed if one.id in firsts]
        if len(firsts) == 1 and not is_nearest:
            [found] = listed
            at_start, at_day = page.url("session", id=found.id), turn_url(page, graph, firsts[found.id])
            return RedirectResponse(at_start if found.day == day else at_day, 303)
        return page.show_with(graph, "sessions", part=part_of(listed, number), day=day, is_nearest=is_nearest)

    return page.patient.view(show)


@routes.get("/session")
def session(
    page: ThePatientPage,
    name: Id,
    form: Annotated[DraftForm | None, Query()] = None,
    number: PageNumber = 1,
) -> Response:
    """A session with no note yet shows the draft, in the form that this clinician last used."""

    def show(graph: Graph) -> Response:
        turns, listed = turns_of(graph, name), sessions(graph)
        place = next(place for place, one in enumerate(listed) if one.id == name)
        notes = listed_notes(graph, session=name)
        is_written = any(note.form != "free" for note in notes)
        needs_draft = page.account.reads_notes and (
            form or not (is_written or listed[place].kind == "stories")
        )
        draft = (
            page.patient.draft_note(name, form=form or _usual_form(page, graph), language=page.language)
            if needs_draft
            else None
        )
        return page.show_with(
            graph,
            "session",
            session=listed[place],
            earlier=listed[place + 1] if place + 1 < len(listed) else None,
            later=listed[place - 1] if place else None,
            notes=notes,
            draft=draft,
            part=part_of(turns, number, TURNS_A_PAGE),
        )

    return page.patient.view(show)


def turn_url(page: ThePatientPage, graph: Graph, turn: Turn) -> str:
    """The address of the turn on its session's page."""
    name = session_of(graph, turn)
    number = turns_of(graph, name).index(turn) // TURNS_A_PAGE + 1
    return f"{page.url('session', id=name, page=number)}#said-{turn.arrival}"


def _first_turns_near(graph: Graph, day: date) -> dict[str, Turn]:
    """Each session's first turn on that day or, if nothing was said then, on the nearest day either side."""
    by_day: dict[date, dict[str, Turn]] = {}
    for name, turns in graph.index(Sessions).by_name.items():
        for turn in turns:
            by_day.setdefault(graph.local_day(turn.said_at), {}).setdefault(name, turn)
    before = max((one for one in by_day if one <= day), default=day)
    after = min((one for one in by_day if one >= day), default=day)
    return by_day.get(after, {}) | by_day.get(before, {})


def _usual_form(page: ThePatientPage, graph: Graph) -> DraftForm:
    own = (note.form for note in listed_notes(graph) if note.by == page.account.name)
    return "dap" if next((form for form in own if form != "free"), None) == "dap" else "soap"

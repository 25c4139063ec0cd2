"""The list of notes, the page on which one is written, and the routes that save, sign and download it."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Form, Query, Request, Response
from fastapi.responses import JSONResponse

from graphcore.clinic.translations import Problem, words
from graphcore.clinical.sessions import turns_of
from graphcore.errors import NotFoundError
from graphcore.exporters.notes import WORD_TYPE, note_as_word
from graphcore.model.entries import SECTIONS, Note
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.model.sessions import Sessions
from graphcore.patient import Patient
from graphcore.pipeline.notebook import listed_notes, new_note_id, open_alerts, person_of, stored_note
from graphcore.web.forms import Text
from graphcore.web.page import Id, PageNumber, PatientPage, ThePatientPage, part_of
from graphcore.web.pages.sessions import TURNS_A_PAGE

NOTES_A_PAGE = 10

WrittenForm = Literal["soap", "dap", "free"]
Revision = Annotated[int, Form()]


def check_reads_notes(request: Request) -> None:
    if not request.state.account.reads_notes:
        raise Problem("no_notes", 403)


routes = APIRouter(prefix="/patients/{patient_id}", dependencies=[Depends(check_reads_notes)])


@routes.get("/notes")
def notes(page: ThePatientPage, number: PageNumber = 1) -> Response:
    """List the notes: first those with an alert, and then the latest."""

    def show(graph: Graph) -> Response:
        alerted = {graph.notes[one.note_id].addendum_to or one.note_id for one in open_alerts(graph)}
        listed = sorted(listed_notes(graph), key=lambda note: note.id not in alerted)
        return page.show_with(graph, "notes", part=part_of(listed, number, NOTES_A_PAGE))

    return page.patient.view(show)


@routes.get("/note")
def editor(
    page: ThePatientPage,
    note_id: Annotated[str | None, Query(alias="id")] = None,
    form: WrittenForm = "free",
    session: str | None = None,
    person: str | None = None,
) -> Response:
    """Edit a stored note, or begin one. A SOAP or DAP note on a session begins as its draft."""

    def show(graph: Graph) -> Response:
        note = stored_note(graph, note_id) if note_id else None
        about = (note.session, person_of(graph, note)) if note else (session, person)
        if note:
            sections = note.sections
        elif session and form != "free":
            sections = page.patient.draft_note(session, form=form, language=page.language).sections
        else:
            sections = dict.fromkeys(SECTIONS[form], "")
        if person and person not in graph.entities:
            raise Problem("gone", 404)
        turns = turns_of(graph, session) if session else graph.index(Sessions).by_name.get(about[0] or "", [])
        return page.show_with(
            graph,
            "note",
            note=note and graph.notes[note.addendum_to or note.id],
            note_id=note_id or new_note_id(),
            form=note.form if note else form,
            sections=sections,
            session=about[0],
            person=about[1],
            turns=turns[:TURNS_A_PAGE],
            has_more=len(turns) > TURNS_A_PAGE,
            back=_home(page, graph, *about),
        )

    return page.patient.view(show)


async def _typed(request: Request) -> dict[str, str]:
    """The sections in the form. Browsers send a line break as CR LF."""
    given, names = await request.form(), {name for names in SECTIONS.values() for name in names}
    return {name: str(given[name]).replace("\r\n", "\n") for name in names if name in given}


Typed = Annotated[dict[str, str], Depends(_typed)]


@routes.post("/note")
def save(
    page: ThePatientPage, note: Text, revision: Revision, typed: Typed, session: Text = "", person: Text = ""
) -> Response:
    """Save what is typed. static/notes.js calls this as the clinician writes, and for the button."""
    return _saved(page, *_keep(page, note, revision, typed, session, person), "note_saved")


@routes.post("/note/sign")
def sign(
    page: ThePatientPage, note: Text, revision: Revision, typed: Typed, session: Text = "", person: Text = ""
) -> Response:
    kept, is_apart = _keep(page, note, revision, typed, session, person)
    if not is_apart:
        kept = page.patient.notes.sign(kept.id, by=page.account.name, revision=kept.revision)
    return _saved(page, kept, is_apart, "note_signed")


@routes.post("/note/addendum")
def add_addendum(page: ThePatientPage, note: Text, addendum: Text, typed: Typed) -> Response:
    page.patient.notes.add_addendum(note, typed.get("text", ""), by=page.account.name, addendum_id=addendum)
    return page.go(done="addendum_added")


@routes.post("/note/remove")
def delete(page: ThePatientPage, note: Text, revision: Revision) -> Response:
    page.patient.notes.delete(note, revision=revision)
    return page.go(done="note_deleted")


@routes.post("/note/acknowledge")
def acknowledge(page: ThePatientPage, alert: Text) -> Response:
    page.patient.notes.acknowledge(alert, by=page.account.name)
    return page.go(done="saved")


@routes.get("/note/word")
def word_file(page: ThePatientPage, note_id: Id) -> Response:
    return word_download(page.patient, note_id, page.language)


def word_download(patient: Patient, note_id: str, language: Language) -> Response:
    """The file's name has the day but not the patient, as it stays in the browser's list of downloads."""
    note = patient.notes.get(note_id)
    name = f"note-{note.day or note.made_at.date()}.docx"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(note_as_word(patient, note_id, language), headers=headers, media_type=WORD_TYPE)


def _keep(
    page: PatientPage, note_id: str, revision: int, typed: dict[str, str], session: str, person: str
) -> tuple[Note, bool]:
    """Store the text whatever has happened meanwhile, and say whether it had to be kept apart.

    If the note was saved, signed or deleted elsewhere, the text becomes a note of its own. If its session or
    its person has gone, it becomes one on the patient.
    """
    notes, by, about = page.patient.notes, page.account.name, (session or None, person or None)
    try:
        if revision:
            return notes.edit(note_id, typed, by=by, revision=revision), False
        return notes.write(typed, by=by, session=about[0], person=about[1], note_id=note_id), False
    except (Problem, NotFoundError) as error:
        if isinstance(error, Problem) and error.status != 409:
            raise
    with suppress(NotFoundError):
        return notes.write(typed, by=by, session=about[0], person=about[1]), True
    return notes.write(typed, by=by), True


def _saved(page: PatientPage, note: Note, is_apart: bool, done: str) -> Response:
    home = page.patient.view(lambda graph: _home(page, graph, note.session, person_of(graph, note)))
    return JSONResponse(
        {
            "go": home,
            "done": words(page.language)["done"]["note_kept_apart" if is_apart else done],
            "apart": is_apart,
            "note": note.id,
            "revision": note.revision,
            "address": page.url("note", id=note.id),
        }
    )


def _home(page: PatientPage, graph: Graph, session: str | None, person: str | None) -> str:
    """The page that shows the notes on that session or person."""
    if session in graph.index(Sessions).by_name:
        return page.url("session", id=session)
    return page.url("person", id=person) if person else page.url("notes")

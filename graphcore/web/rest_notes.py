"""The REST routes of sessions and notes. A note is written and signed in the name of the token's account."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import PlainTextResponse

from graphcore.clinical.note_draft import DraftForm, NoteDraft
from graphcore.clinical.sessions import Session
from graphcore.exporters.notes import note_as_text
from graphcore.model.entries import Note, NoteAlert
from graphcore.model.parse import Language
from graphcore.model.truth import Turn
from graphcore.web.openapi import returning
from graphcore.web.pages.notes import word_download
from graphcore.web.rest import PATIENT, ThePatient, _Arguments, _json

NOTE = f"{PATIENT}/notes/{{note_id}}"

routes = APIRouter(prefix="/api", generate_unique_id_function=lambda route: route.name)


class NewNote(_Arguments):
    text: str | dict[str, str]
    """A free text, or the sections of a SOAP or DAP note by their names."""
    session: str | None = None
    person: str | None = None
    note_id: str | None = None


class NoteEdit(_Arguments):
    text: str | dict[str, str]
    revision: int


class Addendum(_Arguments):
    text: str
    addendum_id: str | None = None


def _name(request: Request) -> str:
    return str(request.state.account.name)


Name = Annotated[str, Depends(_name)]


@routes.get(f"{PATIENT}/sessions", responses=returning(list[Session]))
def sessions(patient: ThePatient) -> Response:
    """The latest first."""
    return _json(patient.sessions())


@routes.get(f"{PATIENT}/sessions/{{session:path}}", responses=returning(list[Turn]))
def session(patient: ThePatient, session: str) -> Response:
    return _json(patient.session(session))


@routes.get(f"{PATIENT}/draft_note", responses=returning(NoteDraft))
def draft_note(
    patient: ThePatient, session: str | None = None, form: DraftForm = "soap", language: Language = "en"
) -> Response:
    """What was reported in a session, by default the latest, as the start of a note. Nothing is stored."""
    return _json(patient.draft_note(session, form=form, language=language))


@routes.get(f"{PATIENT}/notes", responses=returning(list[Note]))
def notes(patient: ThePatient, session: str | None = None, person: str | None = None) -> Response:
    """The latest first, each followed by its addenda."""
    return _json(patient.notes.all(session=session, person=person))


@routes.post(f"{PATIENT}/notes", responses=returning(Note))
def write_note(patient: ThePatient, by: Name, note: NewNote) -> Response:
    return _json(patient.notes.write(**note.given(), by=by))


@routes.get(NOTE, responses=returning(Note))
def note(
    patient: ThePatient,
    note_id: str,
    chosen: Annotated[Literal["json", "txt", "docx"], Query(alias="format")] = "json",
    language: Language = "en",
) -> Response:
    """The record or, as `txt` or `docx`, the note with its addenda."""
    if chosen == "json":
        return _json(patient.notes.get(note_id))
    if chosen == "txt":
        return PlainTextResponse(note_as_text(patient, note_id, language))
    return word_download(patient, note_id, language)


@routes.patch(NOTE, responses=returning(Note))
def edit_note(patient: ThePatient, by: Name, note_id: str, edit: NoteEdit) -> Response:
    """Status 409 if the note has been saved or signed since that revision."""
    return _json(patient.notes.edit(note_id, edit.text, by=by, revision=edit.revision))


@routes.delete(NOTE, responses=returning(None))
def delete_note(patient: ThePatient, note_id: str, revision: int) -> None:
    patient.notes.delete(note_id, revision=revision)


@routes.post(f"{NOTE}/sign", responses=returning(Note))
def sign_note(patient: ThePatient, by: Name, note_id: str, revision: int) -> Response:
    return _json(patient.notes.sign(note_id, by=by, revision=revision))


@routes.post(f"{NOTE}/addenda", responses=returning(Note))
def add_addendum(patient: ThePatient, by: Name, note_id: str, addendum: Addendum) -> Response:
    return _json(patient.notes.add_addendum(note_id, **addendum.given(), by=by))


@routes.get(f"{PATIENT}/note_alerts", responses=returning(list[NoteAlert]))
def note_alerts(patient: ThePatient) -> Response:
    """Which notes quote words that have been forgotten since."""
    return _json(patient.notes.alerts())


@routes.post(f"{PATIENT}/note_alerts/{{alert_id}}", responses=returning(NoteAlert))
def acknowledge_note_alert(patient: ThePatient, by: Name, alert_id: str) -> Response:
    return _json(patient.notes.acknowledge(alert_id, by=by))

"""The REST API: a route for each method of `Patient`. web/gate.py checks the token and the assignment."""

from datetime import date, datetime
from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Body, Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, StrictInt

from graphcore.book.about_me import AboutMe
from graphcore.book.next_questions import NextQuestion
from graphcore.book.records import Arrangement, Book, HeldBack
from graphcore.clinic.confirmation import Versions
from graphcore.clinical.brief import Brief
from graphcore.clinical.face_sheet import FaceSheet
from graphcore.clinical.genogram.records import Genogram
from graphcore.clinical.goals import Goal
from graphcore.clinical.progress import Progress
from graphcore.clinical.review import ReviewItem
from graphcore.exporters.documents import DocumentFormat, about_me_file, book_file
from graphcore.exporters.formats import FormatName
from graphcore.model.claims import Field
from graphcore.model.entries import Instrument, Note, Score
from graphcore.model.parse import Language
from graphcore.model.personal import Status
from graphcore.model.truth import Correction, CorrectionKind, Flag, Profile, Role
from graphcore.patient import Patient
from graphcore.safety.helplines import Helplines, missing_numbers_warning, read_helplines
from graphcore.search.results import Answer, Hit
from graphcore.search.views import Added, Person, RelationView
from graphcore.story.views import EventView, Tree
from graphcore.web.openapi import document, returning
from graphcore.web.page import attachment, download
from graphcore.web.pages.genogram import svg_file
from graphcore.web.site import TheSite

PATIENT = "/patients/{patient_id}"

routes = APIRouter(prefix="/api", generate_unique_id_function=lambda route: route.name)


class _Arguments(BaseModel):
    model_config = ConfigDict(extra="forbid")

    def given(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class Details(_Arguments):
    language: Language | None = None
    timezone: str | None = None
    country: str | None = None
    born: date | None = None
    allow_future: bool = False
    """Says that a date of birth in the future is meant."""


class NewPatient(Details):
    id: str
    new_patient: bool = False
    """Says that the id is meant, though another differs from it only in case or accents."""


class PatientDetails(msgspec.Struct, omit_defaults=True):
    id: str
    language: Language | None
    timezone: str
    country: str | None
    born: date | None
    warning: str | None = None
    """Present if the patient has no country, or one with no emergency and helpline numbers."""


class NewTurn(_Arguments):
    text: str
    said_at: datetime | None = None
    turn_id: str | None = None
    session: str | None = None
    speaker: str | None = None
    role: Role = "patient"


class NewCorrection(_Arguments):
    kind: CorrectionKind
    targets: list[str] = []
    name: str | None = None
    first: date | None = None
    last: date | None = None
    field: Field | None = None
    amount: str | None = None
    word: str | None = None


class ScoreChange(_Arguments):
    total: StrictInt | None = None
    day: date | None = None


class NewScore(ScoreChange):
    instrument: Instrument
    total: StrictInt


class Filtered(_Arguments):
    query: str = ""
    now: datetime | None = None
    person: str | None = None
    since: date | None = None
    until: date | None = None
    status: Status | None = None
    topic: str | None = None
    roles: list[Role] | None = None


class Searched(Filtered):
    k: int = 10


class Chapters(_Arguments):
    chapters: Arrangement
    order: list[str] = []
    """Ids of the book's chapters."""


class Restoring(_Arguments):
    same_person: bool = False
    versions: Versions | None = None
    bring_back: bool = False
    allow_future: bool = False


def _patient(request: Request, site: TheSite, patient_id: str) -> Patient:
    """The patient for whom the gate admitted the request. `patient_id` is only for the OpenAPI document."""
    return site.patient_for(request)


ThePatient = Annotated[Patient, Depends(_patient)]
Now = datetime | None


def _json(result: object) -> Response:
    return Response(msgspec.json.encode(result), media_type="application/json")


@routes.get("/openapi.json", include_in_schema=False)
def openapi(request: Request) -> Response:
    return _json(document(request.app.state.api_routes))


@routes.get("/helplines", responses=returning(dict[str, Helplines]))
def helplines(site: TheSite) -> Response:
    """The countries that have emergency numbers and helplines, the clinic's own included."""
    return _json(read_helplines(site.memory.settings.safety.helplines))


@routes.get("/patients", responses=returning(list[str]))
def patients(request: Request, site: TheSite) -> Response:
    """The ids of the patients assigned to the token's account."""
    site.memory.caseloads.log(request.state.account, "read", "patients")
    return _json(site.memory.caseloads.patients_of(request.state.account))


@routes.post("/patients", responses=returning(PatientDetails))
def add_patient(request: Request, site: TheSite, new: NewPatient) -> Response:
    """The patient is assigned to the token's account."""
    details = new.given()
    return profile(site.add_patient(request.state.account, details.pop("id"), **details), site)


@routes.get(PATIENT, responses=returning(PatientDetails))
def profile(patient: ThePatient, site: TheSite) -> Response:
    stored = patient.view(lambda graph: graph.profile, [Profile])
    details = msgspec.convert(stored, PatientDetails, from_attributes=True)
    details.warning = missing_numbers_warning(stored.country, site.memory.settings.safety.helplines)
    return _json(details)


@routes.patch(PATIENT, responses=returning(PatientDetails))
def save(patient: ThePatient, site: TheSite, details: Details) -> Response:
    """A field that is left out stays as it is. Null clears the language, the country or the date of birth."""
    cleared: dict[str, Any] = {
        name: "" for name in details.model_fields_set if getattr(details, name) is None
    }
    site.memory.patient(patient.id, **details.given() | cleared).save()
    return profile(patient, site)


@routes.delete(PATIENT, responses=returning(None))
def erase(patient: ThePatient) -> None:
    patient.erase()


@routes.post(f"{PATIENT}/turns", responses=returning(Added))
def add(patient: ThePatient, turn: NewTurn) -> Response:
    """Store, screen and read one turn. The same id and text again changes nothing."""
    return _json(patient.add(**turn.given()))


@routes.post(f"{PATIENT}/turns/batch", responses=returning(list[Added]))
def add_many(patient: ThePatient, turns: list[NewTurn], consolidate: bool = False) -> Response:
    """Add all the turns, or none if one is refused."""
    return _json(patient.add_many([turn.given() for turn in turns], consolidate=consolidate))


@routes.delete(f"{PATIENT}/turns/{{turn_id:path}}", responses=returning(list[Note]))
def forget(patient: ThePatient, turn_id: str) -> Response:
    """The result lists the notes that quote the turn, and so still have its words."""
    return _json(patient.forget(turn_id))


@routes.get(f"{PATIENT}/search", responses=returning(list[Hit]))
def search(patient: ThePatient, asked: Annotated[Searched, Query()]) -> Response:
    return _json(patient.search(**asked.given()))


@routes.get(f"{PATIENT}/answer", responses=returning(Answer | None))
def answer(patient: ThePatient, asked: Annotated[Filtered, Query()]) -> Response:
    """The answer to a question in a few words, with the quotes; null if none is sure enough."""
    arguments = asked.given()
    return _json(patient.answer(arguments.pop("query"), **arguments))


@routes.post(f"{PATIENT}/rank", responses=returning(list[float]))
def rank(patient: ThePatient, candidates: list[str], now: Now = None) -> Response:
    """One score for each candidate reply: higher is better."""
    return _json(patient.rank(candidates, now=now))


@routes.get(f"{PATIENT}/context", responses=returning(str))
def context(patient: ThePatient, query: str | None = None, now: Now = None) -> Response:
    """A short text with sources, for an agent's prompt."""
    return _json(patient.context(query, now=now))


@routes.get(f"{PATIENT}/recent", responses=returning(list[RelationView]))
def recent(patient: ThePatient, k: int = 5, now: Now = None) -> Response:
    return _json(patient.recent(k, now=now))


@routes.get(f"{PATIENT}/relations", responses=returning(list[RelationView]))
def relations(patient: ThePatient, now: Now = None) -> Response:
    return _json(patient.relations(now=now))


@routes.get(f"{PATIENT}/people", responses=returning(list[Person]))
def people(patient: ThePatient) -> Response:
    return _json(patient.people())


@routes.get(f"{PATIENT}/brief", responses=returning(Brief))
def brief(patient: ThePatient, now: Now = None) -> Response:
    return _json(patient.brief(now=now))


@routes.get(f"{PATIENT}/face_sheet", responses=returning(FaceSheet))
def face_sheet(patient: ThePatient, now: Now = None) -> Response:
    """Standing facts such as home, work and medicines, each with its words and its history."""
    return _json(patient.face_sheet(now=now))


@routes.get(f"{PATIENT}/genogram", responses=returning(Genogram))
def genogram(
    patient: ThePatient, now: Now = None, language: Language | None = None, plain: bool = False
) -> Response:
    """The family's members and ties, each with its words. `plain` leaves out all that is clinical."""
    return _json(patient.genogram(now=now, language=language, plain=plain))


@routes.get(f"{PATIENT}/genogram/svg", responses=returning(None) | {200: {"content": {"image/svg+xml": {}}}})
def genogram_svg(
    patient: ThePatient, now: Now = None, language: Language | None = None, plain: bool = False
) -> Response:
    """The genogram as a drawing, with its legend."""
    return svg_file(patient.genogram(now=now, language=language, plain=plain))


@routes.get(f"{PATIENT}/goals", responses=returning(list[Goal]))
def goals(patient: ThePatient, now: Now = None) -> Response:
    """Goals, homework and plans, each as set, done or dropped. A `progress` correction sets the state."""
    return _json(patient.goals(now=now))


@routes.get(f"{PATIENT}/progress", responses=returning(Progress))
def progress(
    patient: ThePatient, now: Now = None, since: date | None = None, language: Language = "en"
) -> Response:
    """Scores and told amounts over time, with changes of medicine and life events."""
    return _json(patient.progress(now=now, since=since, language=language))


@routes.post(f"{PATIENT}/scores", responses=returning(Score))
def add_score(request: Request, patient: ThePatient, score: NewScore) -> Response:
    """The same total on the same day again changes nothing."""
    return _json(patient.add_score(**score.given(), by=request.state.account.name))


@routes.patch(f"{PATIENT}/scores/{{score_id}}", responses=returning(Score))
def correct_score(request: Request, patient: ThePatient, score_id: str, change: ScoreChange) -> Response:
    return _json(patient.correct_score(score_id, **change.given(), by=request.state.account.name))


@routes.delete(f"{PATIENT}/scores/{{score_id}}", responses=returning(None))
def remove_score(patient: ThePatient, score_id: str) -> None:
    patient.remove_score(score_id)


@routes.get(f"{PATIENT}/tree", responses=returning(Tree))
def tree(patient: ThePatient) -> Response:
    return _json(patient.tree())


@routes.get(f"{PATIENT}/timeline", responses=returning(list[EventView]))
def timeline(patient: ThePatient) -> Response:
    return _json(patient.timeline())


@routes.get(f"{PATIENT}/review", responses=returning(list[ReviewItem]))
def review(patient: ThePatient) -> Response:
    return _json(patient.review())


@routes.post(f"{PATIENT}/corrections", responses=returning(Correction))
def correct(request: Request, patient: ThePatient, correction: NewCorrection) -> Response:
    return _json(patient.correct(correction.given() | {"by": request.state.account.name}))


@routes.delete(f"{PATIENT}/corrections/{{correction_id:path}}", responses=returning(None))
def undo(patient: ThePatient, correction_id: str) -> None:
    patient.undo(correction_id)


@routes.get(f"{PATIENT}/flags", responses=returning(list[Flag]))
def flags(patient: ThePatient) -> Response:
    return _json(patient.flags())


@routes.post(f"{PATIENT}/acknowledge/{{flag_id:path}}", responses=returning(Flag))
def acknowledge(request: Request, patient: ThePatient, flag_id: str, false_alarm: bool = False) -> Response:
    """Close a flag. A false alarm gives back what the flag withheld from replies, context and the book."""
    return _json(patient.acknowledge(flag_id, by=request.state.account.name, false_alarm=false_alarm))


@routes.post(f"{PATIENT}/consolidate", responses=returning(None))
def consolidate(patient: ThePatient) -> None:
    patient.consolidate()


@routes.post(f"{PATIENT}/rebuild", responses=returning(None))
def rebuild(patient: ThePatient) -> None:
    patient.rebuild()


@routes.get(f"{PATIENT}/export", responses=returning(dict[str, Any]))
def export(
    patient: ThePatient, chosen: Annotated[FormatName, Query(alias="format")] = "json", notes: bool = True
) -> Response:
    """For a copy that goes to the patient, leave out the clinicians' `notes`."""
    return download(patient if notes else patient.without_notes(), chosen)


@routes.post(f"{PATIENT}/restore", responses=returning(list[Added]))
def restore(
    patient: ThePatient, exported: Annotated[dict[str, Any], Body()], meant: Annotated[Restoring, Query()]
) -> Response:
    """Take in an export. What is stored stays, and the header Lifeweave-Forgotten counts turns left out."""
    imported = patient.restore(exported, **meant.given())
    response = _json(list(imported))
    response.headers["Lifeweave-Forgotten"] = str(imported.counts["forgotten"])
    return response


@routes.post(f"{PATIENT}/links", responses=returning(str))
def create_link(request: Request, site: TheSite, patient: ThePatient) -> Response:
    """The address of the patient's chat page. It cannot be read back."""
    return _json(site.chat_link(request, patient.id))


@routes.delete(f"{PATIENT}/links", responses=returning(None))
def revoke_links(site: TheSite, patient: ThePatient) -> None:
    site.memory.caseloads.revoke_links(patient.id)


@routes.get(f"{PATIENT}/book", responses=returning(Book))
def book(patient: ThePatient, exact: bool = False) -> Response:
    """The chapters, and what is held back. With `exact`, speech keeps its fillers and false starts."""
    return _json(patient.book(exact=exact))


@routes.get(f"{PATIENT}/book/file", response_class=Response)
def save_book(
    patient: ThePatient, chosen: Annotated[DocumentFormat, Query(alias="format")] = "pdf", exact: bool = False
) -> Response:
    """The book as a file that is named after the person."""
    return attachment(book_file(patient, chosen, exact=exact))


@routes.post(f"{PATIENT}/book/chapters", responses=returning(Correction))
def arrange_book(request: Request, patient: ThePatient, chosen: Chapters) -> Response:
    return _json(patient.arrange_book(chosen.chapters, chosen.order, by=request.state.account.name))


@routes.get(f"{PATIENT}/held_back", responses=returning(list[HeldBack]))
def held_back(patient: ThePatient) -> Response:
    """What the book leaves out, and why. An `include` correction of a passage's id puts it in."""
    return _json(patient.held_back())


@routes.get(f"{PATIENT}/about_me", responses=returning(AboutMe))
def about_me(patient: ThePatient, now: Now = None) -> Response:
    return _json(patient.about_me(now=now))


@routes.get(f"{PATIENT}/about_me/file", response_class=Response)
def save_about_me(
    patient: ThePatient, chosen: Annotated[DocumentFormat, Query(alias="format")] = "pdf", now: Now = None
) -> Response:
    return attachment(about_me_file(patient, chosen, now=now))


@routes.get(f"{PATIENT}/ask_next", responses=returning(list[NextQuestion]))
def ask_next(patient: ThePatient, language: Language | None = None, now: Now = None) -> Response:
    """Questions about the gaps in the life. `language` is that of the reasons."""
    return _json(patient.ask_next(language=language, now=now))

"""The page that adds or edits a story, and the routes that show and arrange photos and videos."""

import uuid
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, File, Form, Query, Response, UploadFile
from fastapi.responses import FileResponse

from graphcore.clinic.media import checked_medium, content_type
from graphcore.clinic.translations import Problem
from graphcore.extract.lexicon.people import converses, term_for
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.story.stories import Story, story_turns
from graphcore.story.views import in_order
from graphcore.web.forms import Period, Text, period, turn_text
from graphcore.web.page import PatientPage, ThePatientPage

routes = APIRouter(prefix="/patients/{patient_id}")

Uploads = Annotated[list[UploadFile] | None, File()]


@routes.get("/story")
def story_form(page: ThePatientPage, story_id: Annotated[str, Query(alias="id")] = "") -> Response:
    """Show the form, empty or with a story. It carries a turn's id, so it can safely be sent twice."""
    story = page.patient.story(story_id) if story_id else None

    def show(graph: Graph) -> Response:
        tellers = {turn.speaker for turn in story_turns(graph) if turn.role == "companion" and turn.speaker}
        return page.show_with(
            graph,
            "story",
            story=story,
            date=_date_fields(story.first, story.last) if story else {},
            topics=sorted(graph.topics.values(), key=in_order),
            tellers=sorted(tellers),
            relationships=_relationships(story, page.language),
            turn_id=story.turn_id if story else uuid.uuid4().hex,
        )

    return page.patient.view(show)


@routes.post("/story")
def add_story(
    page: ThePatientPage,
    turn_id: Text,
    text: Text,
    days: Period,
    companion: Text = "",
    relationship: Text = "",
    calls: Text = "",
    topic: Text = "",
    theme: Text = "",
    files: Uploads = None,
) -> Response:
    story = page.patient.add_story(
        turn_text(text),
        when=days,
        theme=theme.strip() or topic,
        teller=companion,
        relationship=relationship or None,
        calls=calls.strip() or None,
        photos=_checked_media(files),
        story_id=turn_id,
        by=page.account.name,
    )
    return _saved(page, story)


@routes.post("/story/edit")
def edit_story(
    page: ThePatientPage,
    turn_id: Text,
    text: Text,
    days: Period,
    companion: Text = "",
    relationship: Text = "",
    calls: Text = "",
    topic: Text = "",
    shown_topic: Text = "",
    theme: Text = "",
) -> Response:
    """Store what was changed. A form that shows words which a colleague has since edited is refused."""
    if not page.patient.view(lambda graph: turn_id in graph.turns):
        raise Problem("stale_page", 409)
    old = page.patient.story(turn_id)
    story = page.patient.edit_story(
        turn_id,
        turn_text(text),
        when=None if days == period(**_date_fields(old.first, old.last)) else days or "",
        theme=theme.strip() or (None if topic == shown_topic else topic),
        teller=companion,
        relationship=relationship,
        calls=calls,
        by=page.account.name,
    )
    return _saved(page, story)


@routes.get("/media")
def medium(page: ThePatientPage, turn: str, name: str) -> Response:
    file = page.patient.album.file(turn, name)
    return FileResponse(file, media_type=content_type(file))


@routes.post("/media")
def add_media(
    page: ThePatientPage,
    turn: Text,
    offset: Annotated[int | None, Form(ge=0, le=10**6)] = None,
    files: Uploads = None,
) -> Response:
    if not (media := _checked_media(files)):
        raise Problem("no_file")
    for data in media:
        page.patient.album.add(turn, data, offset=offset)
    return page.go(done="saved")


@routes.post("/media/caption")
def set_caption(page: ThePatientPage, turn: Text, name: Text, caption: Text = "") -> Response:
    page.patient.album.set_caption(turn, name, caption)
    return page.go(done="saved")


@routes.post("/media/move")
def move_medium(
    page: ThePatientPage,
    turn: Text,
    name: Text,
    event: Text,
    way: Annotated[Literal["earlier", "later"], Form()],
) -> Response:
    """Move a photo by one place among those of its event."""
    order = [(photo.turn_id, photo.name) for photo in page.patient.photos(event)]
    if (turn, name) not in order:
        raise Problem("gone", 404)
    place = order.index((turn, name))
    order.insert(max(0, place - 1) if way == "earlier" else place + 1, order.pop(place))
    page.patient.album.reorder(order)
    return page.go(done="saved")


@routes.post("/media/remove")
def remove_medium(page: ThePatientPage, turn: Text, name: Text) -> Response:
    page.patient.album.remove(turn, name)
    return page.go(done="removed")


def _saved(page: PatientPage, story: Story) -> Response:
    """Go to the story's event, which asks about its date and about the earlier events that it may retell."""
    if story.event is None:
        return page.go(page.url("turn", id=story.turn_id), "story")
    return page.go(page.url("event", id=story.event.id, saved=story.id), "story")


def _date_fields(first: date | None, last: date | None) -> dict[str, int]:
    """The values of the form's fields that show these days, as nearly as they can."""
    first, last = first or last, last or first
    if first is None or last is None:
        return {}
    if first == last:
        return {"year": first.year, "month": first.month, "day": first.day}
    if (first.year, first.month) == (last.year, last.month):
        return {"year": first.year, "month": first.month}
    return {"year": first.year} | ({"until": last.year} if last.year > first.year else {})


def _relationships(story: Story | None, language: Language) -> dict[str, str]:
    """The words for what a teller may be, by concept. A story may have been given another by a program."""
    concepts = [*converses(), *filter(None, [story.relationship if story else None])]
    forms = {
        one: dict.fromkeys(term_for(one, language, gender) or one for gender in ("Fem", "Masc"))
        for one in concepts
    }
    return {concept: " / ".join(words) for concept, words in forms.items()}


def _checked_media(files: list[UploadFile] | None) -> list[bytes]:
    """The content of the uploaded files. All are checked here, before anything is stored."""
    return [checked_medium(file.filename, file.file.read()) for file in files or () if file.filename]

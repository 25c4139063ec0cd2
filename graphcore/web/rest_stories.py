"""The REST routes of entered stories, and of photos and videos."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response, UploadFile
from fastapi.responses import FileResponse

from graphcore.clinic.media import content_type
from graphcore.story.stories import PhotoView, Story, photo_view
from graphcore.web.openapi import returning
from graphcore.web.rest import PATIENT, ThePatient, _Arguments, _json

routes = APIRouter(prefix="/api", generate_unique_id_function=lambda route: route.name)

STORY = f"{PATIENT}/stories/{{story_id:path}}"
PHOTOS = f"{PATIENT}/photos"


class StoryDetails(_Arguments):
    when: int | str | None = None
    """As 1960, "1960-06", "1960-06-14" or "1960/1963"."""
    theme: str | None = None
    teller: str | None = None
    relationship: str | None = None
    calls: str | None = None


class NewStory(StoryDetails):
    text: str
    story_id: str | None = None


class StoryEdit(StoryDetails):
    text: str | None = None


class OnePhoto(_Arguments):
    turn_id: str
    name: str


class Captioned(OnePhoto):
    caption: str


@routes.get(f"{PATIENT}/stories", responses=returning(list[Story]))
def stories(patient: ThePatient) -> Response:
    return _json(patient.stories())


@routes.post(f"{PATIENT}/stories", responses=returning(Story))
def add_story(request: Request, patient: ThePatient, new: NewStory) -> Response:
    """Enter a story. Answer each of `similar` with a merge or a split correction of the two events."""
    return _json(patient.add_story(**new.given(), by=request.state.account.name))


@routes.get(STORY, responses=returning(Story))
def story(patient: ThePatient, story_id: str) -> Response:
    return _json(patient.story(story_id))


@routes.patch(STORY, responses=returning(Story))
def edit_story(request: Request, patient: ThePatient, story_id: str, edit: StoryEdit) -> Response:
    """A field that is left out stays as it is. Null clears the date, the theme or the teller."""
    cleared = dict.fromkeys(edit.model_fields_set, "")
    return _json(patient.edit_story(story_id, **cleared | edit.given(), by=request.state.account.name))


@routes.get(PHOTOS, responses=returning(list[PhotoView]))
def photos(patient: ThePatient, event: str | None = None) -> Response:
    """The photos and videos of one event, or all of them, in their order."""
    return _json(list(map(photo_view, patient.photos(event))))


@routes.post(PHOTOS, responses=returning(str))
def add_photo(
    patient: ThePatient,
    turn_id: Annotated[str, Form()],
    file: UploadFile,
    caption: Annotated[str, Form()] = "",
) -> Response:
    """Give a story or another turn a photo or video, and return its name."""
    return _json(patient.album.add(turn_id, file.file.read(), caption))


@routes.patch(PHOTOS, responses=returning(None))
def set_caption(patient: ThePatient, photo: Captioned) -> None:
    patient.album.set_caption(photo.turn_id, photo.name, photo.caption)


@routes.delete(PHOTOS, responses=returning(None))
def remove_photo(patient: ThePatient, turn_id: str, name: str) -> None:
    patient.album.remove(turn_id, name)


@routes.get(f"{PHOTOS}/file", responses=returning(bytes))
def photo_file(patient: ThePatient, turn_id: str, name: str) -> Response:
    file = patient.album.file(turn_id, name)
    return FileResponse(file, media_type=content_type(file))


@routes.post(f"{PHOTOS}/order", responses=returning(None))
def reorder_photos(patient: ThePatient, order: list[OnePhoto]) -> None:
    """Put these photos in this order. Others stay in place."""
    patient.album.reorder([(photo.turn_id, photo.name) for photo in order])

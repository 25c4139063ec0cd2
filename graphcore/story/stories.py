"""The entered stories as a carer reads them: each with its words, teller, event and photos."""

from collections.abc import Iterable, Sequence
from datetime import date, datetime

from msgspec import Struct

from graphcore.clinic.album import Photo
from graphcore.errors import InputError, NotFoundError
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.sessions import is_story
from graphcore.model.truth import Turn
from graphcore.model.validation import checked_name, shown
from graphcore.story.corrections import story_telling
from graphcore.story.entered import NOTHING_ENTERED, entered_for
from graphcore.story.photos import photos_by_event
from graphcore.story.views import EventView, event_ids, event_view


class PhotoView(Struct, frozen=True):
    turn_id: str
    name: str
    caption: str


class Story(Struct, frozen=True):
    id: str
    turn_id: str
    """The turn that holds its words. An edit of the words or the teller makes a new one."""
    text: str
    entered_at: datetime
    first: date | None
    last: date | None
    """With `first`, the date that it was given, if any. `event` has the date that is shown."""
    theme: str | None
    """The name of the theme that it was given, if any."""
    teller: str | None
    relationship: str | None
    calls: str | None
    event: EventView | None
    """None only while the language model is failing, or if all of the story is marked as false."""
    photos: list[PhotoView]
    """Those of its event, in order."""
    date_doubt: str | None = None
    """Why its date should be checked, if it should."""
    similar: Sequence[EventView] = ()
    """The earlier events that it may retell, likeliest first. Not given in a list of stories."""


def photo_view(photo: Photo) -> PhotoView:
    return PhotoView(photo.turn_id, photo.name, photo.caption)


def story_turns(graph: Graph) -> list[Turn]:
    """The turns of the entered stories, in the order entered."""
    return list(filter(is_story, graph.index(ByTurn).turns))


def find_story(graph: Graph, story_id: str) -> Turn | None:
    """The turn that now holds a story, by the story's id or its own."""
    versions = (turn for turn in graph.turns.values() if turn.story_id == story_id)
    return graph.turns.get(story_id) or next(versions, None)


def stored_story(graph: Graph, story_id: str) -> Turn:
    turn = find_story(graph, checked_name("The story's id", story_id))
    if turn is None:
        raise NotFoundError(
            f"This patient has no story {shown(story_id)}: it may have been forgotten."
        ).shown_as("gone")
    if not is_story(turn):
        raise InputError(
            f"Turn {shown(story_id)} was not entered as a story, so it stays as it was said."
        ).shown_as("not_a_story")
    return turn


def story_views(graph: Graph, turns: Iterable[Turn], photos: Sequence[Photo]) -> list[Story]:
    by_event = photos_by_event(graph, photos)
    doubts = {one.event_ids[0]: one.reason for one in graph.doubts.values() if one.kind == "date"}
    stories = []
    for turn in turns:
        event = next((graph.events[one] for one in event_ids(graph, turn.id)), None)
        telling = story_telling(graph, turn.id)
        entered = entered_for(graph, telling.id) if telling else NOTHING_ENTERED
        own = by_event.get(event.id, []) if event else [one for one in photos if one.turn_id == turn.id]
        stories.append(
            Story(
                id=turn.story_id or turn.id,
                turn_id=turn.id,
                text=turn.text,
                entered_at=turn.said_at,
                first=entered.when.first if entered.when else None,
                last=entered.when.last if entered.when else None,
                theme=graph.topics[event.topic_id].name if event and entered.theme else None,
                teller=turn.speaker,
                relationship=turn.relationship,
                calls=turn.calls,
                event=event_view(graph, event) if event else None,
                photos=list(map(photo_view, own)),
                date_doubt=doubts.get(event.id) if event else None,
            )
        )
    return stories

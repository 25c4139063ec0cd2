"""The life-story book: large print, in the teller's own words."""

import os
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from graphcore.clinic.album import Album
from graphcore.clinic.media import content_type
from graphcore.clinic.photos import redrawn
from graphcore.exporters.templating import template_environment
from graphcore.extract.event_types import SMALL_TALK
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph
from graphcore.model.in_order import spoken_language
from graphcore.model.parse import Language
from graphcore.model.sessions import session_of
from graphcore.model.story import Event
from graphcore.model.truth import Turn
from graphcore.patient import Patient
from graphcore.search.discretion import flagged_turns, is_do_not_raise, may_quote, tells_trauma
from graphcore.story.topics import topic_name
from graphcore.story.views import EventView, TellingView, event_ids, event_view, in_order

STATIC = Path(__file__).parent / "static"
TELLINGS_PRINTED = 3
PHOTO_PIXELS = 1400


@dataclass(frozen=True)
class Story:
    """An event as the book prints it."""

    event: EventView
    title: str | None
    """The title that a clinician gave the event, if any."""
    tellings: list[TellingView]
    media: list[tuple[str, Path]]
    """Its photos and videos, each with its turn's id."""


@dataclass(frozen=True)
class Contents:
    """The values that templates/book.html is rendered with."""

    name: str
    language: Language
    chapters: list[tuple[str, list[Story]]]
    left_out: list[EventView]
    """The events that have no telling that may be printed."""
    album: list[tuple[Turn, list[Path]]]
    """The photos and videos of turns that tell of no event."""


def book(patient: Patient) -> str:
    """The book as one self-contained HTML file. Photos are resized and embedded."""
    styles = Markup((STATIC / "book.css").read_text(encoding="utf-8"))
    whole = patient.view(lambda graph: contents(graph, in_book_order(graph), patient.album, is_last=True))
    printed = [one for _, told in whole.chapters for story in told for one in story.media]
    printed += [(turn.id, file) for turn, loose in whole.album for file in loose]
    patient.album.check({turn_id for turn_id, _ in printed})
    files = [file for _, file in printed]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        embedded = dict(zip(files, pool.map(_embedded, files), strict=True))
    template = template_environment(whole.language).get_template("book.html")
    return template.render(vars(whole), source=lambda _, file: embedded[file], styles=styles)


def in_book_order(graph: Graph) -> list[Event]:
    return sorted(
        graph.events.values(), key=lambda event: (in_order(graph.topics[event.topic_id]), in_order(event))
    )


def contents(graph: Graph, events: Sequence[Event], album: Album, *, is_last: bool) -> Contents:
    """The contents of a volume with these events. Only the last volume has the photos that have no event."""
    media = album.by_turn(graph.turns)
    loose = [graph.turns[one] for one in media if is_last and media[one] and not event_ids(graph, one)]
    stories = _stories(graph, events, dict(media))
    printed = defaultdict(list)
    for story in stories:
        if story.tellings:
            printed[story.event.topic_id].append(story)
    return Contents(
        graph.patient_id,
        spoken_language(graph) or "en",
        [(_heading(graph, topic_id, told), told) for topic_id, told in printed.items()],
        [story.event for story in stories if not story.tellings],
        [(turn, media[turn.id]) for turn in sorted(loose, key=in_time) if _may_print(graph, None, turn)],
    )


def _heading(graph: Graph, topic_id: str, stories: Sequence[Story]) -> str:
    """A chapter's title: the name that a clinician gave the topic, or one made from the printed stories.

    The topic's automatic name is not used, because it may come from words that are left out.
    """
    topic = graph.topics[topic_id]
    if topic.named:
        return topic.name
    return topic_name([graph.tellings[one.id] for story in stories for one in story.tellings])


def _stories(graph: Graph, events: Sequence[Event], media: dict[str, list[Path]]) -> list[Story]:
    """The events that happened, have a photo or are pinned, each with the tellings that may be printed."""
    titles = {(edit.name or "").strip() for edit in graph.corrections.values() if edit.kind == "rename"}
    stories = []
    for event in events:
        view = event_view(graph, event)
        tellings = [one for one in view.tellings if _may_print(graph, event, graph.turns[one.turn_id])]
        files = [(one.turn_id, file) for one in tellings for file in media.pop(one.turn_id, ())]
        if (event.status == "happened" and event.event_type != SMALL_TALK) or event.pinned or files:
            distinct = list({one.text: one for one in tellings}.values())[:TELLINGS_PRINTED]
            stories.append(Story(view, event.summary if event.summary in titles else None, distinct, files))
    return stories


def _may_print(graph: Graph, event: Event | None, turn: Turn) -> bool:
    """Whether the turn's words may be printed. A book is passed round, so it must hold nothing private.

    It has what the agent may bring up, pinned events, and relatives' words that are not about a trauma or
    from a flagged session. What is marked do-not-raise is never printed.
    """
    if may_quote(graph, turn.id):
        return True
    if is_do_not_raise(graph, turn.id):
        return False
    flagged = {session_of(graph, one) for one in flagged_turns(graph)}
    is_private = session_of(graph, turn) in flagged or tells_trauma(graph, turn.id)
    return bool(event and event.pinned) or (turn.role == "companion" and not is_private)


def _embedded(file: Path) -> str:
    """The file as a data URL. A photo is re-encoded, to shrink it and drop where and when it was taken."""
    kind, data = content_type(file), file.read_bytes()
    if kind.startswith("image"):
        kind, data = "image/jpeg", redrawn(data, PHOTO_PIXELS)
    return f"data:{kind};base64,{b64encode(data).decode()}"

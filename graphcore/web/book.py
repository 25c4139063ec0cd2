"""The life-story book: large print, in the teller's own words."""

import io
from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup
from PIL import Image, ImageOps

from graphcore.clinic.media import Album, content_type
from graphcore.extract.event_types import EVENT_TYPES, SMALL_TALK
from graphcore.intake import spoken_language
from graphcore.model.graph import Graph
from graphcore.model.story import Event
from graphcore.model.truth import Turn
from graphcore.patient import Patient
from graphcore.recall.discretion import is_marked, may_quote
from graphcore.recall.links import sitting
from graphcore.story.labels import topic_name
from graphcore.story.views import EventView, TellingView, event_view, in_order
from graphcore.web.templating import STATIC, templates

TELLINGS_PRINTED = 3
PHOTO_PIXELS = (1400, 1400)


@dataclass(frozen=True)
class Story:
    event: EventView
    title: str | None
    """A clinician's, if one was given."""
    tellings: list[TellingView]
    media: list[tuple[str, Path]]
    """Each with its turn's id."""


def book(patient: Patient) -> str:
    """One HTML file that needs no other."""
    styles = Markup((STATIC / "book.css").read_text(encoding="utf-8"))
    return patient.view(
        lambda graph: written(
            graph, in_book_order(graph), patient.album, _embedded, styles=styles, tools=None
        )
    )


def in_book_order(graph: Graph) -> list[Event]:
    return sorted(
        graph.events.values(), key=lambda event: (in_order(graph.topics[event.topic_id]), in_order(event))
    )


def written(
    graph: Graph, events: Sequence[Event], album: Album, source: Callable[[str, Path], str], **values: object
) -> str:
    """In the patient's language. `source` gives the address of a turn's photo or video."""
    template = templates(spoken_language(graph) or "en").get_template("book.html")
    stories = _stories(graph, events, album)
    printed = defaultdict(list)
    for story in stories:
        if story.tellings:
            printed[story.event.topic_id].append(story)
    return template.render(
        name=graph.patient_id,
        chapters=[(_heading(graph, topic_id, told), told) for topic_id, told in printed.items()],
        left_out=[story.event for story in stories if not story.tellings],
        source=source,
        **values,
    )


def _heading(graph: Graph, topic_id: str, stories: Sequence[Story]) -> str:
    """From the printed words alone: a topic's own name may come from those that are left out."""
    topic = graph.topics[topic_id]
    if topic.named:
        return topic.name
    return topic_name([graph.tellings[one.id] for story in stories for one in story.tellings])


def _stories(graph: Graph, events: Sequence[Event], album: Album) -> list[Story]:
    """What happened, and whatever has a photo or is pinned; each with the tellings that may be printed."""
    media = album.by_turn(graph.turns)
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


def _may_print(graph: Graph, event: Event, turn: Turn) -> bool:
    """A book is passed round, so it holds what the agent may bring up, and what a clinician has pinned."""
    if may_quote(graph, turn.id):
        return True
    if is_marked(graph, turn.id):
        return False
    flagged = {sitting(graph, graph.turns[flag.turn_id]) for flag in graph.flags.values()}
    is_private = sitting(graph, turn) in flagged or EVENT_TYPES[event.event_type].trauma
    return event.pinned or (turn.role == "companion" and not is_private)


def _embedded(_: str, file: Path) -> str:
    """A photo is drawn again, which makes it small and drops where and when it was taken."""
    kind, data = content_type(file), file.read_bytes()
    if kind.startswith("image"):
        with Image.open(io.BytesIO(data)) as original:
            # Damaged metadata fails in many ways, and none is a reason to lose the book.
            with suppress(Exception):
                ImageOps.exif_transpose(original, in_place=True)
            photo = original.convert("RGBA")
        photo.thumbnail(PHOTO_PIXELS)
        sheet, drawn = Image.new("RGB", photo.size, "white"), io.BytesIO()
        sheet.paste(photo, mask=photo)
        sheet.save(drawn, "JPEG", quality=85)
        kind, data = "image/jpeg", drawn.getvalue()
    return f"data:{kind};base64,{b64encode(data).decode()}"

"""The book as plain data, which the pages and each kind of file lay out."""

from typing import Literal

from msgspec import Struct

from graphcore.model.parse import Language

Arrangement = Literal["mixed", "stage", "theme", "told"]
"""The chapters are the stages of life, the themes, or the occasions on which the stories were told.

"mixed" has the themes that someone named, and stages of life for the rest.
"""

Reason = Literal["flagged", "do_not_raise", "marked_false", "safety_question", "private", "left_out", "chat"]
"""Why a passage is held back. Where several apply, the first is given."""


class Paragraph(Struct, frozen=True):
    text: str
    is_question: bool = False
    """These are the interviewer's words."""
    speaker: str | None = None
    """Who is speaking, if that is a relative or a friend and the story has more than one voice."""


class Picture(Struct, frozen=True):
    """A photo or a video. `Patient.album.file(turn_id, name)` gives its file."""

    turn_id: str
    name: str
    caption: str


class PrintedStory(Struct, frozen=True):
    """The tellings of one event, or a stretch of an interview."""

    ids: list[str]
    """The targets of a `leave_out` correction: one for each of its turns."""
    event_id: str | None
    """The event whose date or theme decides its place. None for speech, which tells of many."""
    time: str
    """As `EventView.time`. Empty unless the date was stated."""
    title: str
    """Empty unless someone gave the event a title."""
    paragraphs: list[Paragraph]
    told_by: str | None
    """The relative or friend who told all of it."""
    pictures: list[Picture]


class Chapter(Struct, frozen=True):
    id: str
    title: str
    years: str
    """The years of its stage of life, or the day of its interview, as `EventView.time`. It may be empty."""
    story_count: int
    stories: list[PrintedStory]
    """Where one volume was asked for, only those in that volume."""


class Milestone(Struct, frozen=True):
    time: str
    words: str


class FamilyTree(Struct, frozen=True):
    svg: str
    width: float
    height: float
    is_wide: bool
    """It needs a page that lies on its side."""
    people: list[str]
    """A line for each person, in place of the drawing."""


class HeldBack(Struct, frozen=True):
    """Words that are not printed. An `include` correction of `id` puts them in."""

    id: str
    reason: Reason
    words: str
    turn_id: str
    pictures: int = 0
    """How many photos and videos are held back with them."""


class Book(Struct, frozen=True):
    name: str
    language: Language
    arrangement: Arrangement
    chapters: list[Chapter]
    milestones: list[Milestone]
    family: FamilyTree | None
    held_back: list[HeldBack]
    """In the order told, except that everyday chat comes last. No saved file has this list."""
    has_speech: bool
    """Some of it was spoken, so the exact words may differ from the printed ones."""
    exact: bool
    volumes: int
    """In how many volumes the pages show it."""

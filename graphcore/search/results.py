"""The arguments and results of search and direct answers."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from graphcore.model.lead_in import LeadIn
from graphcore.model.personal import Status
from graphcore.model.truth import SOURCES_OF_FACT, Role

QuestionType = Literal["who", "when", "how_often"]


class Filters(Struct, frozen=True, forbid_unknown_fields=True):
    """Restricts a search. A turn must pass every filter that is set."""

    person: str | None = None
    """A name, a kin term in any language, or an entity's id: the turn is about them, or said by them."""
    since: date | None = None
    """With `until`, a period in which the turn was said, or of which it tells."""
    until: date | None = None
    status: Status | None = None
    topic: str | None = None
    """A topic's id, or part of its label."""
    roles: tuple[Role, ...] = SOURCES_OF_FACT


class EventName(Struct, frozen=True):
    id: str
    summary: str


class Hit(Struct, frozen=True):
    """A turn that a search found."""

    turn_id: str
    text: str
    said_at: datetime
    session: str | None
    speaker: str | None
    role: Role
    score: float
    """Orders the hits of one query, and means nothing beyond it."""
    events: tuple[EventName, ...]
    focus: int = 0
    """The character offset at which the query matches best, for showing part of a long turn."""
    unread_languages: tuple[str, ...] = ()
    """As in `Turn`."""
    lead_in: LeadIn | None = None


class Quote(Struct, frozen=True):
    """Words as they were said, with their source."""

    turn_id: str
    day: date
    """When they were said, in the patient's zone."""
    words: str
    role: Role
    speaker: str | None
    lead_in: LeadIn | None = None


class Answer(Struct, frozen=True):
    """A direct answer to a question, with the quotations that support it."""

    kind: QuestionType | Literal["yes_no", "what"]
    """`what` stands for every other question: which, where, why, how, how much."""
    text: str
    """The answer alone, in twelve words at most. What was said stays in its own language."""
    quotes: tuple[Quote, ...]
    entity_ids: tuple[str, ...] = ()
    """For a who question: the people found."""
    first: date | None = None
    """For a when question: the first day of the dates found. `last` is the last."""
    last: date | None = None
    count: int | None = None
    """For a how-often question: the separate occasions. None for a habit, or a number that was said."""

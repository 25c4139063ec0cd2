"""Which turns belong to one session.

A turn's `session` is whatever name its caller gave, and may be None. `session_of` is the one rule for the
session that such a turn is in. `can_answer` asks something else: whether two turns in a row are one exchange.
"""

from bisect import bisect_left, insort
from collections.abc import Sequence
from datetime import date, datetime, timedelta

from graphcore.model.graph import Graph, Record
from graphcore.model.story import STORIES
from graphcore.model.truth import SOURCES_OF_FACT, Turn

LONG_SILENCE = timedelta(seconds=90)
CHARACTERS_A_SECOND = 10
"""Slow speech. A turn's time is that of its start."""


def session_of(graph: Graph, turn: Turn) -> str:
    """The name of the turn's session. Turns that were given none make one session a day."""
    return turn.session or graph.local_day(turn.said_at).isoformat()


def same_session(graph: Graph, one: Turn, other: Turn) -> bool:
    return session_of(graph, one) == session_of(graph, other)


def same_named_session(one: Turn, other: Turn) -> bool:
    """Whether the caller put both turns in one session, for evidence that must not rest on a guess."""
    return one.session is not None and one.session == other.session


def can_answer(question: Turn, answer: Turn) -> bool:
    """Whether two turns in a row belong to one exchange, so that the second may answer the first.

    Unlike `same_session`, midnight does not part turns that have no session: a "yes" to a question about
    suicide must be flagged whenever it comes.
    """
    return question.session == answer.session


def starts_afresh(earlier: Turn, turn: Turn) -> bool:
    """Whether the speaker took up again after a long silence, with no word from anyone in between."""
    speaking = timedelta(seconds=len(earlier.text) / CHARACTERS_A_SECOND)
    return same_speaker(earlier, turn) and turn.said_at - earlier.said_at - speaking > LONG_SILENCE


def same_speaker(one: Turn, other: Turn) -> bool:
    return one.role == other.role and (one.role == "patient" or one.speaker == other.speaker)


def todays_stories() -> str:
    """The session for stories typed in today. Each of its turns is an event, even a photo's bare caption."""
    return f"{STORIES} {date.today()}"


def is_story(turn: Turn) -> bool:
    """Whether the turn was entered as a story. It is then one event, with all its words."""
    return turn.role in SOURCES_OF_FACT and (turn.session or "").partition(" ")[0] == STORIES


class ExchangeOrder:
    """An index of the turns that `can_answer` each other, in the order said."""

    def __init__(self, graph: Graph) -> None:
        self._places: dict[str | None, list[tuple[datetime, int, str]]] = {}
        self._attended: set[str] = set()

    def update(self, records: Sequence[Record]) -> None:
        for turn in records:
            if isinstance(turn, Turn):
                insort(self._places.setdefault(turn.session, []), (turn.said_at, turn.arrival, turn.id))
                if turn.session and turn.role in ("clinician", "unknown"):
                    self._attended.add(turn.session)

    def is_attended(self, turn: Turn) -> bool:
        """Whether a clinician, or a speaker who may be one, has spoken in the turn's named session."""
        return turn.session in self._attended

    def before(self, turn: Turn) -> str | None:
        """The id of the last earlier turn that this one can answer."""
        places = self._places.get(turn.session, [])
        place = bisect_left(places, (turn.said_at, turn.arrival, turn.id))
        return places[place - 1][2] if place else None

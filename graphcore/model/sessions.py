"""Which turns belong to one session.

A turn's `session` is whatever name its caller gave, and may be None. `session_of` is the one rule for the
session that such a turn is in. `can_answer` asks something else: whether two turns in a row are one exchange.
"""

from bisect import bisect_left, insort
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from graphcore.model.by_turn import in_time
from graphcore.model.forgotten import is_imported
from graphcore.model.graph import Graph, Record
from graphcore.model.story import STORIES
from graphcore.model.truth import SOURCES_OF_FACT, Profile, Turn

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


def has_clock(graph: Graph, turn: Turn) -> bool:
    """Whether the turn's time of day is known. If not, show only its day.

    A day alone is stored as its midnight or, by an import, its noon. If the patient's zone was changed
    afterwards, such a session's turns still share one moment, on a quarter of an hour.
    """
    clock = graph.local_time(turn.said_at).time()
    if not is_imported(turn.session) or clock != time(clock.hour, clock.minute // 15 * 15):
        return clock != time(0)
    turns = graph.index(Sessions).by_name.get(turn.session or "", [turn])
    is_one_moment = len(turns) > 1 and turns[0].said_at == turns[-1].said_at
    return not (is_one_moment or clock in (time(0), time(12)))


def todays_stories() -> str:
    """The session for stories typed in today. Each of its turns is an event, even a photo's bare caption."""
    return f"{STORIES} {date.today()}"


def is_story(turn: Turn) -> bool:
    """Whether the turn was entered as a story. It is then one event, with all its words."""
    return turn.role in SOURCES_OF_FACT and (turn.session or "").partition(" ")[0] == STORIES


class Sessions:
    """An index of each session's turns. It is built again at the first use after a turn has changed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_name: dict[str, list[Turn]] | None = None

    def update(self, records: Sequence[Record]) -> None:
        if any(isinstance(record, Turn | Profile) for record in records):
            self._by_name = None

    @property
    def by_name(self) -> dict[str, list[Turn]]:
        """The sessions in the order in which they began, each with its turns in order."""
        if self._by_name is None:
            by_name: dict[str, list[Turn]] = {}
            for turn in sorted(self._graph.turns.values(), key=in_time):
                by_name.setdefault(session_of(self._graph, turn), []).append(turn)
            self._by_name = by_name
        return self._by_name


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

"""Search's index: one row a turn. It grows as records arrive, and is never rebuilt for a query."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation, Status
from graphcore.model.recall import Passage
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.model.truth import Role, Turn
from graphcore.model.vectors import WIDTH, unpack
from graphcore.recall.links import sitting
from graphcore.recall.terms import EVENT_TYPE, concept_key

ROLES: tuple[Role, ...] = get_args(Role)
STATUSES: tuple[Status, ...] = get_args(Status)
NO_ROW = -1

_WHOLE_NUMBERS = ("arrival", "day", "sitting", "speaker", "role", "length", "first_words", "before", "after")
TURN_COLUMNS = np.dtype([("second", "f8"), *((name, "i8") for name in _WHOLE_NUMBERS)])
"""`first_words` counts the keys that no earlier turn has. `before` and `after` are rows in its session."""
RELATION_COLUMNS = np.dtype([(name, "i8") for name in ("row", "status", "first", "last")])
"""`first` and `last` are ordinals of days; a relation with no time has `first` > `last`."""
TELLING_COLUMNS = np.dtype([("row", "i8"), ("type", "i8")])
_TYPE_NUMBERS = {concept_key(EVENT_TYPE, name): number for number, name in enumerate(EVENT_TYPES)}


class Rows:
    """An array with one row an id, which doubles its room when it is full."""

    def __init__(self, columns: DTypeLike) -> None:
        self.row_of: dict[str, int] = {}
        self._room: NDArray[Any] = np.zeros(16, columns)

    @property
    def all(self) -> NDArray[Any]:
        return self._room[: len(self.row_of)]

    def put(self, record_id: str, values: object) -> int:
        row = self.row_of.setdefault(record_id, len(self.row_of))
        if row == len(self._room):
            self._room = np.concatenate([self._room, np.zeros_like(self._room)])
        self._room[row] = values
        return row


class SearchIndex:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.turns = Rows(TURN_COLUMNS)
        self.vectors = Rows((np.float32, WIDTH))
        self.relations = Rows(RELATION_COLUMNS)
        self._tellings = Rows(TELLING_COLUMNS)
        self.turn_ids: list[str] = []
        self.passages: list[Passage] = []
        """A turn that awaits its analysis has an empty one."""
        self.postings: dict[str, dict[int, int]] = defaultdict(dict)
        """By key, its count in each row."""
        self.speakers: dict[str, int] = {}
        self._first_with_key: dict[str, int] = {}
        self._sittings: dict[str, tuple[int, list[Turn]]] = {}

    def update(self, records: Sequence[Record]) -> None:
        for turn in records:
            if isinstance(turn, Turn) and turn.id not in self.turns.row_of:
                self._add_turn(turn)
        for record in records:
            if isinstance(record, Passage):
                self._put_passage(record)
            elif isinstance(record, Relation):
                self._put_relation(record)
            elif isinstance(record, Telling):
                number = _TYPE_NUMBERS[concept_key(EVENT_TYPE, record.event_type)]
                self._tellings.put(record.id, (self.turns.row_of[record.turn_id], number))

    def of_type(self, keys: Iterable[str]) -> NDArray[np.bool_]:
        """The turns that tell of an event of a type that one of these keys names."""
        chosen, tellings = np.zeros(len(self.turn_ids), np.bool_), self._tellings.all
        for key in _TYPE_NUMBERS.keys() & keys:
            chosen[tellings["row"][tellings["type"] == _TYPE_NUMBERS[key]]] = True
        return chosen

    def mask(self, turn_ids: Iterable[str]) -> NDArray[np.bool_]:
        chosen = np.zeros(len(self.turn_ids), np.bool_)
        chosen[[self.turns.row_of[turn_id] for turn_id in turn_ids]] = True
        return chosen

    def _add_turn(self, turn: Turn) -> None:
        number, in_order = self._sittings.setdefault(sitting(self._graph, turn), (len(self._sittings), []))
        place = bisect(in_order, in_time(turn), key=in_time)
        before = self.turns.row_of[in_order[place - 1].id] if place else NO_ROW
        after = self.turns.row_of[in_order[place].id] if place < len(in_order) else NO_ROW
        in_order.insert(place, turn)

        day = self._graph.local_day(turn.said_at).toordinal()
        speaker = self.speakers.setdefault(fold(turn.speaker or ""), len(self.speakers))
        values = (turn.said_at.timestamp(), turn.arrival, day, number, speaker, ROLES.index(turn.role), 0, 0)
        row = self.turns.put(turn.id, (*values, before, after))
        if before != NO_ROW:
            self.turns.all["after"][before] = row
        if after != NO_ROW:
            self.turns.all["before"][after] = row
        self.vectors.put(turn.id, 0)
        self.turn_ids.append(turn.id)
        self.passages.append(Passage(turn.id, (), b""))

    def _put_passage(self, passage: Passage) -> None:
        row = self.vectors.put(passage.id, unpack(passage.vector)[0])
        for key in _keys(self.passages[row]):
            del self.postings[key][row]
            if self._first_with_key[key] == row:
                self._move_first(key, min(self.postings[key], key=self._time, default=NO_ROW))
        for key, count in _keys(passage).items():
            self.postings[key][row] = count
            first = self._first_with_key.get(key, NO_ROW)
            if first == NO_ROW or self._time(row) < self._time(first):
                self._move_first(key, row)
        self.passages[row] = passage
        self.turns.all["length"][row] = len(passage.terms)

    def _time(self, row: int) -> tuple[datetime, int]:
        return in_time(self._graph.turns[self.turn_ids[row]])

    def _move_first(self, key: str, row: int) -> None:
        for changed, step in ((self._first_with_key.get(key, NO_ROW), -1), (row, 1)):
            if changed != NO_ROW:
                self.turns.all["first_words"][changed] += step
        self._first_with_key[key] = row

    def _put_relation(self, relation: Relation) -> None:
        days = relation.when.days if relation.when else None
        first, last = ordinals(*days) if days else (1, 0)
        row = self.turns.row_of[relation.turn_id]
        self.relations.put(relation.id, (row, STATUSES.index(relation.status), first, last))


def ordinals(first: date | None, last: date | None) -> tuple[int, int]:
    return (first or date.min).toordinal(), (last or date.max).toordinal()


def _keys(passage: Passage) -> Counter[str]:
    return Counter(" ".join(passage.terms).split())

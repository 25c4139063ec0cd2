"""The search index, which has one row for each turn, and the filters that select its rows.

The index is held in numpy arrays and updated as records arrive. It is never stored, and never rebuilt for a
query.
"""

from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date, datetime
from itertools import chain, pairwise
from typing import Any, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from graphcore.errors import InputError
from graphcore.extract.milestones import TYPE_NUMBERS
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph, Record
from graphcore.model.parse import LANGUAGES
from graphcore.model.personal import Relation, Status
from graphcore.model.recall import Passage
from graphcore.model.sessions import session_of
from graphcore.model.story import Event, Telling
from graphcore.model.text import fold
from graphcore.model.truth import Role, Turn
from graphcore.model.vectors import WIDTH, Vectors, unpack
from graphcore.search.lookups import Links, PeopleIndex
from graphcore.search.passages import EVENT_TYPE, concept_key
from graphcore.search.results import Filters
from graphcore.story.numeric.arrays import blocks

GROWTH = 1.25
"""A full array is enlarged by this factor."""
INT8_MAX = 127
ROLES: tuple[Role, ...] = get_args(Role)
STATUSES: tuple[Status, ...] = get_args(Status)
NO_ROW = -1

_WHOLE_NUMBERS = ("arrival", "day", "session", "speaker", "role", "length", "first_words", "before", "after")
TURN_COLUMNS = np.dtype(
    [("second", "f8"), *((name, "i4") for name in _WHOLE_NUMBERS), ("first_person", "?")], align=True
)
"""`length` counts the turn's terms, and `first_words` the keys that no earlier turn has. `before` and `after`
are the rows of its neighbours in its session.
"""
RELATION_COLUMNS = np.dtype(
    [*((name, "i4") for name in ("row", "status", "first", "last")), ("importance", "f8")], align=True
)
"""`row` is the turn's. `first` and `last` are day ordinals; an undated relation has `first` > `last`."""
TELLING_COLUMNS = np.dtype([(name, "i4") for name in ("row", "type", "topic")])
"""`row` is the turn's. Topics are numbered from 1, so 0 means none."""
_TYPE_OF_KEY = {concept_key(EVENT_TYPE, name): number for name, number in TYPE_NUMBERS.items()}
_INDEXED = (Turn, Passage, Relation, Telling, Event)

Mask = NDArray[np.bool_]
Scores = NDArray[np.float64]
RowNumbers = NDArray[np.intp]


class Rows:
    """A growing table with one row for each record id, in the order of arrival."""

    def __init__(self, columns: DTypeLike) -> None:
        self.row_of: dict[str, int] = {}
        self._buffer: NDArray[Any] = np.zeros(0, columns)

    @property
    def all(self) -> NDArray[Any]:
        return self._buffer[: len(self.row_of)]

    def rows(self, ids: Sequence[str]) -> list[int]:
        """The row numbers of these ids. A new id gets a row of zeros."""
        rows = [self.row_of.setdefault(record_id, len(self.row_of)) for record_id in ids]
        self._buffer = _grown(self._buffer, len(self.row_of))
        return rows

    def put(self, values: dict[str, tuple[float, ...]]) -> None:
        if values:
            rows = self.rows(list(values))
            self._buffer[rows] = np.array(list(values.values()), self._buffer.dtype)


class VectorRows:
    """A growing table of vectors at one byte a dimension, which changes a cosine by about 0.0005."""

    def __init__(self) -> None:
        self._bytes = np.zeros((0, WIDTH), np.int8)
        self._scales = np.zeros(0, np.float32)
        self._count = 0

    def grow_to(self, count: int) -> None:
        self._bytes, self._scales = _grown(self._bytes, count), _grown(self._scales, count)
        self._count = count

    def put(self, rows: Sequence[int], packed: Sequence[bytes]) -> None:
        for block in blocks(len(rows)):
            vectors = unpack(b"".join(packed[block]))
            scales = np.abs(vectors).max(axis=1, initial=1e-9) / INT8_MAX
            self._bytes[rows[block]], self._scales[rows[block]] = np.rint(vectors / scales[:, None]), scales

    def products(self, vectors: Vectors) -> Vectors:
        """The dot product of each of `vectors` (a row) with each stored vector (a column)."""
        held = self._bytes[: self._count]
        floats = (held[block].astype(np.float32) for block in blocks(len(held)))
        # For so few vectors, a product for each is faster than one product of matrices.
        products = np.concatenate([[block @ vector for vector in vectors] for block in floats], axis=1)
        scaled: Vectors = products * self._scales[: self._count]
        return scaled


def _grown(rows: NDArray[Any], count: int) -> NDArray[Any]:
    """The array itself if it has `count` rows, or else a larger copy."""
    if count <= len(rows):
        return rows
    room = np.zeros((max(count, int(GROWTH * len(rows))), *rows.shape[1:]), rows.dtype)
    room[: len(rows)] = rows
    return room


class SearchIndex:
    """An inverted index of keys, the turns' vectors, and the columns that filters and signals read."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.turns = Rows(TURN_COLUMNS)
        self.vectors = VectorRows()
        self.relations = Rows(RELATION_COLUMNS)
        self._tellings = Rows(TELLING_COLUMNS)
        self.turn_ids: list[str] = []
        self.passages: list[Passage] = []
        """By row. A turn that has not been parsed yet has an empty passage."""
        self.postings: dict[str, array[int]] = {}
        """For each key, a row number for each of its occurrences. The earliest turn's comes first."""
        self.speakers: dict[str, int] = {}
        self._topics: dict[str, int] = {}
        self._sessions: dict[str, tuple[int, list[Turn]]] = {}

    def update(self, records: Sequence[Record]) -> None:
        by_kind: dict[type[Record], dict[str, Any]] = {kind: {} for kind in _INDEXED}
        for record in records:
            if type(record) in by_kind:
                by_kind[type(record)][record.id] = record
        if turns := [turn for turn in by_kind[Turn].values() if turn.id not in self.turns.row_of]:
            self._add_turns(turns)
        if passages := by_kind[Passage]:
            self._put_passages(passages.values())
        self.relations.put({key: self._columns_of(one) for key, one in by_kind[Relation].items()})
        if tellings := by_kind[Telling]:
            self._put_tellings(tellings.values())
        if events := by_kind[Event]:
            self._put_events(events.values())

    def of_type(self, keys: Iterable[str]) -> Mask:
        """The turns that tell of an event whose type one of these keys names."""
        return self._turns_with_telling("type", [_TYPE_OF_KEY[key] for key in keys if key in _TYPE_OF_KEY])

    def on_topics(self, topic_ids: Iterable[str]) -> Mask:
        return self._turns_with_telling(
            "topic", [self._topics[key] for key in topic_ids if key in self._topics]
        )

    def mask(self, turn_ids: Iterable[str]) -> Mask:
        chosen = np.zeros(len(self.turn_ids), np.bool_)
        chosen[np.fromiter(map(self.turns.row_of.__getitem__, turn_ids), np.intp)] = True
        return chosen

    def _turns_with_telling(self, column: str, numbers: Sequence[int]) -> Mask:
        chosen, tellings = np.zeros(len(self.turn_ids), np.bool_), self._tellings.all
        if numbers:
            chosen[tellings["row"][np.isin(tellings[column], numbers)]] = True
        return chosen

    def _add_turns(self, turns: Sequence[Turn]) -> None:
        values: dict[str, tuple[float, ...]] = {}
        neighbours: list[tuple[Turn, Turn]] = []
        for turn in turns:
            number, in_session = self._sessions.setdefault(
                session_of(self._graph, turn), (len(self._sessions), [])
            )
            place = bisect(in_session, in_time(turn), key=in_time)
            in_session.insert(place, turn)
            neighbours += pairwise(in_session[max(0, place - 1) : place + 2])
            day, role = self._graph.local_day(turn.said_at).toordinal(), ROLES.index(turn.role)
            speaker = self.speakers.setdefault(fold(turn.speaker or ""), len(self.speakers))
            second = turn.said_at.timestamp()
            values[turn.id] = (second, turn.arrival, day, number, speaker, role, 0, 0, NO_ROW, NO_ROW, False)
        self.turns.put(values)
        before, after, row_of = self.turns.all["before"], self.turns.all["after"], self.turns.row_of
        for earlier, later in neighbours:
            before[row_of[later.id]], after[row_of[earlier.id]] = row_of[earlier.id], row_of[later.id]
        self.turn_ids += values
        self.passages += [Passage(turn_id, (), b"") for turn_id in values]
        self.vectors.grow_to(len(self.turn_ids))

    def _put_passages(self, passages: Collection[Passage]) -> None:
        rows = [self.turns.row_of[passage.id] for passage in passages]
        self.vectors.put(rows, [passage.vector for passage in passages])
        self.turns.all["length"][rows] = [len(passage.terms) for passage in passages]
        self.turns.all["first_person"][rows] = [passage.first_person for passage in passages]
        uses: dict[str, list[int]] = defaultdict(list)
        for row, passage in sorted(zip(rows, passages, strict=True), key=lambda pair: self._time(pair[0])):
            for key in set(_keys(self.passages[row])):
                self._add_postings(
                    key, sorted((kept for kept in self._pop_postings(key) if kept != row), key=self._time)
                )
            self.passages[row] = passage
            for key in _keys(passage):
                uses[key].append(row)
        for key, in_order in uses.items():
            self._add_postings(key, in_order)

    def _add_postings(self, key: str, rows: Sequence[int]) -> None:
        """Add occurrences of a key, the earliest first, and keep `first_words` up to date."""
        known = self.postings.get(key)
        if rows and known and self._time(known[0]) <= self._time(rows[0]):
            known.extend(rows)
        elif rows:
            self.postings[key] = array("i", rows) + self._pop_postings(key)
            self.turns.all["first_words"][rows[0]] += 1

    def _pop_postings(self, key: str) -> "array[int]":
        if key not in self.postings:
            return array("i")
        self.turns.all["first_words"][self.postings[key][0]] -= 1
        return self.postings.pop(key)

    def _time(self, row: int) -> tuple[datetime, int]:
        return in_time(self._graph.turns[self.turn_ids[row]])

    def _columns_of(self, relation: Relation) -> tuple[float, ...]:
        days = relation.when.days if relation.when else None
        first, last = ordinals(*days) if days else (1, 0)
        row, status = self.turns.row_of[relation.turn_id], STATUSES.index(relation.status)
        return row, status, first, last, relation.importance

    def _put_tellings(self, tellings: Collection[Telling]) -> None:
        rows = self._tellings.rows([telling.id for telling in tellings])
        self._tellings.all["row"][rows] = [self.turns.row_of[telling.turn_id] for telling in tellings]
        self._tellings.all["type"][rows] = [TYPE_NUMBERS[telling.event_type] for telling in tellings]

    def _put_events(self, events: Collection[Event]) -> None:
        topics = {
            telling_id: self._topics.setdefault(event.topic_id, 1 + len(self._topics))
            for event in events
            for telling_id in event.telling_ids
        }
        rows = self._tellings.rows(list(topics))
        self._tellings.all["topic"][rows] = list(topics.values())


def ordinals(first: date | None, last: date | None) -> tuple[int, int]:
    """A period as day ordinals. An open end becomes the first or the last day possible."""
    return (first or date.min).toordinal(), (last or date.max).toordinal()


def _keys(passage: Passage) -> list[str]:
    return " ".join(passage.terms).split()


def filter_mask(graph: Graph, filters: Filters) -> Mask:
    """Which turns pass all the filters."""
    index = graph.index(SearchIndex)
    turns, relations = index.turns.all, index.relations.all
    passes: Mask = np.array([role in filters.roles for role in ROLES]).take(turns["role"])
    if filters.person is not None:
        passes &= _person_mask(graph, filters.person)
    if filters.since or filters.until:
        first, last = ordinals(filters.since, filters.until)
        if first > last:
            raise InputError(
                f"The period begins on {filters.since}, after its end on {filters.until}. Swap the two dates."
            ).shown_as("days_swapped")
        passes &= ((first <= turns["day"]) & (turns["day"] <= last)) | (
            period_overlap(index, first, last) > 0
        )
    if filters.status is not None:
        rows = relations["row"][relations["status"] == STATUSES.index(filters.status)]
        passes &= np.bincount(rows, minlength=len(turns)) > 0
    if filters.topic is not None:
        passes &= _topic_mask(graph, filters.topic)
    return passes


def turns_mentioning(graph: Graph, entity_ids: set[str]) -> Mask:
    links = graph.index(Links)
    return graph.index(SearchIndex).mask(chain.from_iterable(map(links.turns, entity_ids)))


def period_overlap(index: SearchIndex, first: int, last: int) -> NDArray[np.float64]:
    """For each turn, the largest share of a time that it mentions that lies within the period."""
    relations = index.relations.all
    is_dated = relations["first"] <= relations["last"]
    relations = relations[is_dated & (relations["first"] <= last) & (first <= relations["last"])]
    common = np.minimum(relations["last"], last) - np.maximum(relations["first"], first) + 1
    share = np.zeros(len(index.turn_ids))
    np.maximum.at(share, relations["row"], common / (relations["last"] - relations["first"] + 1))
    return share


def _person_mask(graph: Graph, person: str) -> Mask:
    """The turns that mention the person, or that the person spoke."""
    index = graph.index(SearchIndex)
    if person in graph.entities:
        return turns_mentioning(graph, {person})
    called = (graph.index(PeopleIndex).find(person, person, language) for language in LANGUAGES)
    spoken: Mask = index.turns.all["speaker"] == index.speakers.get(fold(person.strip()) or " ", -1)
    return spoken | turns_mentioning(graph, {entity.id for entities in called for entity in entities})


def _topic_mask(graph: Graph, topic: str) -> Mask:
    """The turns on the topic with that id, or else on any topic whose label contains those words."""
    words = fold(topic)
    labelled = (found.id for found in graph.topics.values() if words in fold(found.label))
    return graph.index(SearchIndex).on_topics([topic] if topic in graph.topics else labelled)

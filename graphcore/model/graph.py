"""One patient's records in memory, with the indexes that the stages keep over them."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from typing import Any, Protocol, TypeVar, cast, get_args
from zoneinfo import ZoneInfo

from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.recall import Passage
from graphcore.model.story import Doubt, Event, Telling, Topic
from graphcore.model.truth import Correction, Flag, Profile, Turn

Truth = Profile | Turn | Flag | Correction
Derived = Unit | Entity | Relation | Telling | Topic | Event | Doubt | Passage
Record = Truth | Derived

Batch = tuple[Record, ...]

KINDS: tuple[type[Record], ...] = get_args(Record)


class Index(Protocol):
    """A stage's look-up structure. It is a function of the records, and is never stored."""

    def __init__(self, graph: "Graph") -> None:
        """Start empty: `update` follows with all that the graph holds."""

    def update(self, records: Sequence[Record]) -> None:
        """Take in records that are new or replace one of the same id. None is ever removed."""


SomeIndex = TypeVar("SomeIndex", bound=Index)


class Graph:
    """Records are only added or replaced: whatever removes one builds a new graph."""

    def __init__(self, profile: Profile, records: Iterable[Record] = ()) -> None:
        self._tables: dict[type[Record], dict[str, Any]] = {kind: {} for kind in KINDS}
        self._indexes: dict[type[Index], Index] = {}
        self.patient_id = profile.id
        self.history: list[Batch] = []
        """What each `put` was given, so that an earlier state can be made again."""
        self.records_put = 0
        self.characters = 0
        self.turns: dict[str, Turn] = self._tables[Turn]
        self.flags: dict[str, Flag] = self._tables[Flag]
        self.corrections: dict[str, Correction] = self._tables[Correction]
        self.units: dict[str, Unit] = self._tables[Unit]
        self.entities: dict[str, Entity] = self._tables[Entity]
        self.relations: dict[str, Relation] = self._tables[Relation]
        self.tellings: dict[str, Telling] = self._tables[Telling]
        self.topics: dict[str, Topic] = self._tables[Topic]
        self.events: dict[str, Event] = self._tables[Event]
        self.doubts: dict[str, Doubt] = self._tables[Doubt]
        self.passages: dict[str, Passage] = self._tables[Passage]
        self.put([profile, *records])

    @property
    def profile(self) -> Profile:
        return cast(Profile, self._tables[Profile][self.patient_id])

    def local_day(self, moment: datetime) -> date:
        return moment.astimezone(ZoneInfo(self.profile.timezone)).date()

    def __iter__(self) -> Iterator[Record]:
        for table in self._tables.values():
            yield from table.values()

    def get(self, kind: type[Record], record_id: str) -> Record | None:
        return self._tables[kind].get(record_id)

    def put(self, records: Sequence[Record]) -> None:
        if not records:
            return
        self.history.append(tuple(records))
        self.records_put += len(records)
        for record in records:
            self._tables[type(record)][record.id] = record
            if type(record) is Turn:
                self.characters += len(record.text)
        for index in list(self._indexes.values()):
            index.update(records)

    def index(self, kind: type[SomeIndex]) -> SomeIndex:
        """The index of that class, built at first use and kept up to date from then on."""
        if kind not in self._indexes:
            index = kind(self)
            index.update(list(self))
            self._indexes[kind] = index
        return cast(SomeIndex, self._indexes[kind])

    def index_like(self, other: "Graph") -> None:
        """Build now the indexes that the other has come to need."""
        for kind in list(other._indexes):
            self.index(kind)

    def drop_indexes(self) -> None:
        """They point back at the graph, which would keep it in memory until a full garbage collection."""
        self._indexes = {}

    def copy(self) -> "Graph":
        """With no indexes. The records are shared, as none ever changes."""
        copy = Graph(self.profile)
        for kind, table in self._tables.items():
            copy._tables[kind].update(table)
        copy.history, copy.records_put, copy.characters = self.history[:], self.records_put, self.characters
        return copy

    def as_it_was(self, puts: int) -> "Graph":
        """After so many batches of its history."""
        earlier = Graph(self.profile)
        for batch in self.history[:puts]:
            earlier.put(batch)
        return earlier

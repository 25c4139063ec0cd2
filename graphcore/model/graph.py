"""One patient's records in memory, with the indexes that the stages keep over them."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy as shallow_copy
from datetime import date, datetime
from itertools import chain
from typing import Any, Protocol, TypeVar, cast, get_args
from zoneinfo import ZoneInfo

from graphcore.model.claims import Claim
from graphcore.model.entries import Entry, Note, NoteAlert, Score
from graphcore.model.forgotten import Forgotten
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.recall import Passage
from graphcore.model.revision import Lookups, Revision
from graphcore.model.story import Doubt, Event, StoryBasis, Telling, Topic
from graphcore.model.truth import Correction, Flag, Profile, Turn

Truth = Profile | Turn | Flag | Correction | Forgotten | Entry
Derived = Unit | Entity | Relation | Claim | Telling | Topic | Event | Doubt | Passage
Bookkeeping = Revision | Lookups | StoryBasis
"""Derived too, but only to make corrections and forgetting quick. Nothing that is shown needs them."""
Record = Truth | Derived | Bookkeeping

Key = tuple[type[Record], str]

KINDS: tuple[type[Record], ...] = get_args(Record)


class Index(Protocol):
    """A stage's look-up structure. It is a function of the records, and is never stored."""

    def __init__(self, graph: "Graph") -> None:
        """Start empty: `update` follows with all that the graph holds."""

    def update(self, records: Sequence[Record]) -> None:
        """Take in records that are new or replace one of the same id. Removals drop the whole index."""


SomeIndex = TypeVar("SomeIndex", bound=Index)


class Graph:
    """One patient's records, by kind and id. Several threads may read it, or one change it."""

    def __init__(self, profile: Profile, records: Iterable[Record] = ()) -> None:
        self._tables: dict[type[Record], dict[str, Any]] = {kind: {} for kind in KINDS}
        self._indexes: dict[type[Index], Index] = {}
        self.journal: dict[Key, Record | None] | None = None
        """During a transaction: each changed record as it was before, or None if it is new."""
        self.patient_id = profile.id
        self.characters = 0
        """The length of all its turns' texts, roughly."""
        self.turns: dict[str, Turn] = self._tables[Turn]
        self.flags: dict[str, Flag] = self._tables[Flag]
        self.corrections: dict[str, Correction] = self._tables[Correction]
        self.marks: dict[str, Forgotten] = self._tables[Forgotten]
        self.notes: dict[str, Note] = self._tables[Note]
        self.note_alerts: dict[str, NoteAlert] = self._tables[NoteAlert]
        self.scores: dict[str, Score] = self._tables[Score]
        self.units: dict[str, Unit] = self._tables[Unit]
        self.entities: dict[str, Entity] = self._tables[Entity]
        self.relations: dict[str, Relation] = self._tables[Relation]
        self.claims: dict[str, Claim] = self._tables[Claim]
        self.tellings: dict[str, Telling] = self._tables[Telling]
        self.topics: dict[str, Topic] = self._tables[Topic]
        self.events: dict[str, Event] = self._tables[Event]
        self.doubts: dict[str, Doubt] = self._tables[Doubt]
        self.passages: dict[str, Passage] = self._tables[Passage]
        self.revisions: dict[str, Revision] = self._tables[Revision]
        self.lookups: dict[str, Lookups] = self._tables[Lookups]
        self.story_bases: dict[str, StoryBasis] = self._tables[StoryBasis]
        self.put([profile, *records])

    @property
    def profile(self) -> Profile:
        return cast(Profile, self._tables[Profile][self.patient_id])

    @property
    def entries(self) -> list[Entry]:
        """What clinicians entered, apart from corrections."""
        return [*self.notes.values(), *self.note_alerts.values(), *self.scores.values()]

    def local_time(self, moment: datetime) -> datetime:
        return moment.astimezone(ZoneInfo(self.profile.timezone))

    def local_day(self, moment: datetime) -> date:
        return self.local_time(moment).date()

    def __iter__(self) -> Iterator[Record]:
        return chain.from_iterable(table.values() for table in self._tables.values())

    @property
    def record_count(self) -> int:
        return sum(map(len, self._tables.values()))

    def get(self, kind: type[Record], record_id: str) -> Record | None:
        return self._tables[kind].get(record_id)

    def put(self, records: Sequence[Record]) -> None:
        if not records:
            return
        self._note_in_journal(records)
        for record in records:
            self._tables[type(record)][record.id] = record
            if type(record) is Turn:
                self.characters += len(record.text)
        for index in list(self._indexes.values()):
            index.update(records)

    def remove(self, records: Sequence[Record]) -> None:
        """Remove records, and drop the indexes, which cannot follow a removal."""
        self._note_in_journal(records)
        for record in records:
            self._tables[type(record)].pop(record.id, None)
        self.drop_indexes()

    def index(self, kind: type[SomeIndex]) -> SomeIndex:
        """The index of that class, built at first use and kept up to date from then on."""
        if kind not in self._indexes:
            index = kind(self)
            index.update(list(self))
            self._indexes[kind] = index
        return cast(SomeIndex, self._indexes[kind])

    @property
    def index_kinds(self) -> list[type[Index]]:
        """The classes of the indexes that have been built so far."""
        return list(self._indexes)

    def drop_indexes(self) -> None:
        """Forget the indexes. Call this on a discarded graph too, to break their reference cycles."""
        self._indexes = {}

    def copy(self) -> "Graph":
        """A copy with no indexes. The records are shared, since they are immutable."""
        copy = Graph(self.profile)
        for kind, table in self._tables.items():
            copy._tables[kind].update(table)
        copy.characters = self.characters
        return copy

    def without_notes(self) -> "Graph":
        """The same graph, for reading only, in which `notes` and `note_alerts` are empty."""
        hiding = shallow_copy(self)
        hiding.notes, hiding.note_alerts = {}, {}
        return hiding

    def start_journal(self) -> None:
        self.journal = {}

    def end_journal(self) -> None:
        self.journal = None

    def roll_back(self) -> None:
        """Undo the changes made since `start_journal`, and build the indexes again."""
        if self.journal:
            in_use = self.index_kinds
            self.drop_indexes()
            self._restore(self.journal)
            for kind in in_use:
                self.index(kind)

    def committed_copy(self) -> "Graph":
        """A copy without the changes made since `start_journal`. Another thread may be making more.

        That is safe because a record enters the journal before it changes, and the journal is read last.
        """
        copy = self.copy()
        copy._restore((self.journal or {}).copy())
        return copy

    def _note_in_journal(self, records: Sequence[Record]) -> None:
        if self.journal is not None:
            for record in records:
                self.journal.setdefault((type(record), record.id), self.get(type(record), record.id))

    def _restore(self, journal: dict[Key, Record | None]) -> None:
        for (kind, record_id), old in journal.items():
            if old is None:
                self._tables[kind].pop(record_id, None)
            else:
                self._tables[kind][record_id] = old

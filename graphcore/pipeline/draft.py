"""A change to one patient, made in memory before it is committed."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from graphcore.errors import ModelError
from graphcore.extract.settings import CONTEXT_TURNS
from graphcore.model.graph import Graph, Record
from graphcore.model.parse import Parse
from graphcore.model.truth import Flag, Profile, Turn, stated_fields
from graphcore.store.interface import Changes, GraphStore

PARSES_A_FETCH = 200


class Draft:
    """The graph that a transaction is changing, with what must be done when it commits."""

    def __init__(self, graph: Graph, store: GraphStore, recent_parses: Mapping[str, Parse]) -> None:
        self.graph = graph
        """It may be replaced by a new one, but committing then compares all their records."""
        self.new_parses: dict[str, Parse] = {}
        self.raised: list[Flag] = []
        """The new flags, to announce after the commit."""
        self.forgotten: set[str] = set()
        """The ids of removed turns. Deleting their photos writes to the store: use a long transaction."""
        self.new_versions: dict[str, str] = {}
        """The id of each turn that an import replaces, and that of the turn in its place."""
        self.imported_sessions: set[str] = set()
        """The sessions that an import makes or changes."""
        self.makes_patient = False
        self.failure: ModelError | None = None
        """The error of a model, if turns were stored and screened but could not be read."""
        self._store = store
        self._recent_parses = recent_parses

    def put(self, records: Sequence[Record]) -> None:
        self.graph.put(records)

    def remove(self, records: Sequence[Record]) -> None:
        if records:
            self.graph.remove(records)
            self.invalidate_indexes()

    def invalidate_indexes(self) -> None:
        """Have every process build its indexes again, after a change that `Index.update` cannot follow."""
        self.graph.drop_indexes()
        self.set_profile(reworks=self.graph.profile.reworks + 1)

    def set_profile(self, **fields: object) -> None:
        old = self.graph.profile
        if (new := replace(old, **fields)) != old:
            self.put([new])

    def parse(self, turn_id: str) -> Parse | None:
        at_hand = self.new_parses.get(turn_id) or self._recent_parses.get(turn_id)
        return at_hand or self._store.parses(self.graph.patient_id, [turn_id]).get(turn_id)

    def parses(self, turns: Sequence[Turn]) -> "Parses":
        return Parses(self._store, self.graph.patient_id, [turn.id for turn in turns], self.new_parses)

    def changes_in_journal(self) -> Changes:
        """The changes to a graph that was edited in place. Only the touched records are looked at."""
        touched = [(old, self.graph.get(*key)) for key, old in (self.graph.journal or {}).items()]
        put = [new for _, new in touched if new is not None]
        return self._changes(put, [old for old, new in touched if old is not None and new is None])

    def difference_from(self, stored: Graph | None) -> Changes:
        """The changes that turn the stored graph into this one, found by comparing every record."""
        graph = self.graph
        if stored is None:
            return self._changes(list(graph), [])
        put = [one for one in graph if stored.get(type(one), one.id) != one and type(one) is not Profile]
        remove = [one for one in stored if graph.get(type(one), one.id) is None]
        is_rework = put or remove or stated_fields(graph.profile) != stated_fields(stored.profile)
        self.set_profile(reworks=stored.profile.reworks + (1 if is_rework else 0))
        if graph.profile != stored.profile:
            put.append(graph.profile)
        return self._changes(put, remove)

    def _changes(self, put: list[Record], remove: list[Record]) -> Changes:
        turns = self.graph.turns
        parses = {turn_id: parse for turn_id, parse in self.new_parses.items() if turn_id in turns}
        return Changes(
            put, remove, parses, {old: new for old, new in self.new_versions.items() if new in turns}
        )


class Parses(Mapping[str, Parse]):
    """Some turns' parses by id. They are large, so they are fetched a stretch at a time: ask in order."""

    def __init__(
        self, store: GraphStore, patient_id: str, turn_ids: list[str], at_hand: Mapping[str, Parse]
    ) -> None:
        self._store = store
        self._patient_id = patient_id
        self._turn_ids = turn_ids
        self._places = {turn_id: place for place, turn_id in enumerate(turn_ids)}
        self._at_hand = at_hand
        self._stretch: dict[str, Parse | None] = {}

    def __getitem__(self, turn_id: str) -> Parse:
        if turn_id in self._at_hand:
            return self._at_hand[turn_id]
        if turn_id not in self._stretch:
            # A turn is read with the few before it.
            first = max(0, self._places[turn_id] - CONTEXT_TURNS)
            wanted = [
                one for one in self._turn_ids[first : first + PARSES_A_FETCH] if one not in self._at_hand
            ]
            self._stretch = {**dict.fromkeys(wanted), **self._store.parses(self._patient_id, wanted)}
        if parse := self._stretch[turn_id]:
            return parse
        raise KeyError(turn_id)

    def __iter__(self) -> Iterator[str]:
        return (turn_id for turn_id in self._turn_ids if turn_id in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

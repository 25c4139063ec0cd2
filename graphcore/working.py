"""A process's copy of one patient's graph, kept in step with the store by its version."""

import random
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import TypeVar

from graphcore.errors import ConflictError, NotFoundError
from graphcore.model.graph import KINDS, Graph, Record
from graphcore.model.parse import Parse
from graphcore.model.truth import Profile
from graphcore.store.interface import Changes, GraphStore, Version

WRITE_ATTEMPTS = 60
LONGEST_PAUSE_SECONDS = 0.5

Result = TypeVar("Result")


class Draft:
    """A graph being changed, and what must be committed to make the store match it."""

    def __init__(self, graph: Graph, store: GraphStore) -> None:
        self.graph = graph
        self.new_parses: dict[str, Parse] = {}
        self._store = store
        self._put: dict[tuple[type[Record], str], Record] = {}
        self._removed: list[Record] = []

    def put(self, records: Sequence[Record]) -> None:
        self.graph.put(records)
        self._put.update(((type(record), record.id), record) for record in records)

    def become(self, graph: Graph) -> None:
        for record in self.graph:
            if graph.get(type(record), record.id) is None:
                self._put.pop((type(record), record.id), None)
                self._removed.append(record)
        for record in graph:
            if self.graph.get(type(record), record.id) != record:
                self._put[type(record), record.id] = record
        self.graph = graph

    def parse(self, turn_id: str) -> Parse | None:
        new = self.new_parses.get(turn_id)
        return new or self._store.parses(self.graph.patient_id, [turn_id]).get(turn_id)

    def all_parses(self) -> dict[str, Parse]:
        return self._store.parses(self.graph.patient_id) | self.new_parses

    def changes(self) -> Changes:
        return Changes(list(self._put.values()), self._removed, self.new_parses)


class WorkingSet:
    def __init__(self, patient_id: str, store: GraphStore) -> None:
        self.patient_id = patient_id
        self._store = store
        self._lock = RLock()
        self._graph: Graph | None = None
        self._version: Version | None = None
        self._kinds: set[type[Record]] = {Profile}

    @contextmanager
    def reading(self, kinds: Collection[type[Record]] = KINDS) -> Iterator[Graph]:
        """The stored graph with at least those kinds of record, unchanging while it is held."""
        with self._lock:
            graph = self._refresh(kinds)
            if graph is None:
                raise self._unknown()
            yield graph

    def write(self, change: Callable[[Draft], Result], first: Profile | None = None) -> Result:
        """Commit what `change` drafts, trying again if another process wrote meanwhile.

        An unknown patient is made from `first`, or is an error without it.
        """
        for attempt in range(WRITE_ATTEMPTS):
            try:
                with self._lock:
                    return self._try_write(change, first)
            except ConflictError:
                time.sleep(random.uniform(0, min(0.01 * 2**attempt, LONGEST_PAUSE_SECONDS)))
        raise ConflictError(f"Other writers kept changing patient {self.patient_id!r}; try again.")

    def erase(self) -> None:
        with self.reading([Profile]):
            self._graph = self._version = None
            self._store.erase(self.patient_id)

    def _try_write(self, change: Callable[[Draft], Result], first: Profile | None) -> Result:
        graph = self._refresh(KINDS)
        if graph is not None:
            draft = Draft(graph, self._store)
        elif first is not None:
            draft = Draft(Graph(first), self._store)
            draft.put([first])
        else:
            raise self._unknown()
        # Until the commit succeeds, the graph in memory may be ahead of the store.
        version, self._graph, self._version = self._version, None, None
        result = change(draft)
        changes = draft.changes()
        if changes.put or changes.remove or changes.parses:
            version = self._store.commit(self.patient_id, version, changes)
        self._graph, self._version = draft.graph, version
        return result

    def _refresh(self, kinds: Collection[type[Record]]) -> Graph | None:
        if not self._kinds.issuperset(kinds):
            self._kinds.update(kinds)
            self._graph = self._version = None
        snapshot = self._store.read(self.patient_id, self._kinds, self._version)
        graph, self._graph, self._version = self._graph, None, None
        if snapshot is None:
            return None
        if graph is None or snapshot.whole:
            profile = next(record for record in snapshot.records if isinstance(record, Profile))
            graph = Graph(profile, snapshot.records)
        elif snapshot.records:
            graph.put(snapshot.records)
        self._graph, self._version = graph, snapshot.version
        return graph

    def _unknown(self) -> NotFoundError:
        return NotFoundError(f"There is no patient {self.patient_id!r} in this store; add a turn first.")

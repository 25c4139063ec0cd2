"""The patients' graphs that a process keeps in memory, and the snapshots that it gives to readers.

A graph's indexes are updated in place, so one graph cannot be read and changed at once, and copying it for
every call would make a turn slower as the history grows. So a patient has a few replicas of their graph:
readers share one, and a writer takes one that nobody is reading. A second replica is made only when a read
and a write overlap, and each catches up from the store when it is next used.
"""

from collections import OrderedDict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from threading import Lock, get_ident
from weakref import WeakValueDictionary

from graphcore.errors import NotFoundError
from graphcore.extract.settings import CONTEXT_TURNS
from graphcore.model.graph import KINDS, Graph, Record
from graphcore.model.parse import Parse
from graphcore.model.truth import Profile
from graphcore.settings import Settings
from graphcore.store.interface import GraphStore, Snapshot, Version

MOST_REPLICAS = 3
"""One for a writer, one for readers, and one for a slow reader that began before the last write."""
LONGEST_LAG = 200
"""A replica that has missed more commits than this is no longer needed, and is dropped."""
RECENT_PARSES = CONTEXT_TURNS + 1
RECORD_BYTES, CHARACTER_BYTES = 1100, 40
"""What a graph takes with all its indexes, fitted to the resident size of one of 5,000 turns."""

Kinds = Collection[type[Record]]


class Replica:
    """One copy of a patient's graph, holding some kinds of record as the store had them at one version."""

    def __init__(self, graph: Graph, version: Version, kinds: Kinds = KINDS) -> None:
        self.graph = graph
        self.version = version
        self.kinds = frozenset(kinds)
        self.readers = 0

    def __del__(self) -> None:
        self.graph.drop_indexes()

    @property
    def has_writer(self) -> bool:
        return self.graph.journal is not None

    @property
    def is_idle(self) -> bool:
        return not (self.readers or self.has_writer)

    def can_catch_up_with(self, other: "Replica") -> bool:
        """Whether putting the records committed since its version would make it equal to the other."""
        return (
            self.kinds == other.kinds
            and self.version.epoch == other.version.epoch
            and self.graph.profile.reworks == other.graph.profile.reworks
            and other.version.number - self.version.number <= LONGEST_LAG
        )


class CachedPatient:
    """One patient's replicas. Every use asks the store for the version, so other processes' writes show."""

    def __init__(self, patient_id: str, store: GraphStore, cache: "PatientCache") -> None:
        self.id = patient_id
        self.store = store
        self.write_lock = Lock()
        """Puts this process's commits for the patient in order. Readers never take it."""
        self.retry_lock = Lock()
        """Held by a long write that had to start again, so that no other long write overtakes it twice."""
        self.contended_until = 0.0
        """Until this `time.monotonic()`, another process is taken to be writing the patient too."""
        self.recent_parses: Mapping[str, Parse] = {}
        """Those of the last turns, which the next turn and its reply are about to need."""
        self._cache = cache
        self._lock = Lock()
        """Guards the fields below. It is held to choose and update a replica, and never while one is used."""
        self._replicas: list[Replica] = []
        self._frozen: Replica | None = None
        self._snapshots: dict[int, Replica] = {}
        """The snapshot that each thread is reading."""

    @property
    def size(self) -> int:
        """In bytes, roughly. Replicas share their records, so with several this is too high."""
        graphs = [replica.graph for replica in self._replicas]
        return sum(RECORD_BYTES * graph.record_count + CHARACTER_BYTES * graph.characters for graph in graphs)

    def not_found(self) -> NotFoundError:
        return NotFoundError(
            f"There is no patient {self.id!r} in this store. Check the spelling, or add a turn first."
        ).shown_as("not_assigned")

    def parse(self, turn_id: str) -> Parse | None:
        return self.recent_parses.get(turn_id) or self.store.parses(self.id, [turn_id]).get(turn_id)

    @contextmanager
    def snapshot(self, kinds: Kinds = KINDS) -> Iterator[Replica]:
        """Lend the stored graph, with at least those kinds of record. It does not change while it is held.

        A snapshot taken within another is the same one, so that a page made of several reads is consistent.
        Only if it needs kinds of record that the other lacks may it be newer.
        """
        outer = self._snapshots.get(get_ident())
        if outer and outer.kinds.issuperset(kinds):
            yield outer
            return
        with self.reading(kinds) as replica:
            if replica is None:
                raise self.not_found()
            self._snapshots[get_ident()] = replica
            try:
                yield replica
            finally:
                # The outer one holds again, unless a write has ended this thread's snapshots.
                if self._snapshots.pop(get_ident(), None) and outer:
                    self._snapshots[get_ident()] = outer

    @contextmanager
    def reading(self, kinds: Kinds = KINDS) -> Iterator[Replica | None]:
        """Lend an up-to-date replica, which other readers may share. None for a patient who is not stored."""
        with self._lock:
            replica = self._frozen or self._up_to_date(kinds, can_share=True)
            if replica:
                replica.readers += 1
        try:
            yield replica
        finally:
            if replica:
                with self._lock:
                    replica.readers -= 1
            self._cache.note_use(self)

    @contextmanager
    def frozen(self) -> Iterator[Replica | None]:
        """`reading`, for a writer that holds the patient in the store.

        Nobody else can commit meanwhile, so readers get this replica without asking the store, where on
        Neo4j they would wait for a large commit to finish.
        """
        with self.reading() as replica:
            self._frozen = replica
            try:
                yield replica
            finally:
                self._frozen = None

    @contextmanager
    def editing(self, just_seen: Version | None) -> Iterator[Replica | None]:
        """Lend an up-to-date replica to one writer. Its changes are undone unless they are `publish`ed.

        A replica at the version `just_seen` by the caller is lent without asking the store again.
        """
        with self._lock:
            replica = self._up_to_date(KINDS, can_share=False, just_seen=just_seen)
            if replica:
                replica.graph.start_journal()
        try:
            yield replica
        finally:
            if replica and replica.has_writer:
                replica.graph.roll_back()
                with self._lock:
                    replica.graph.end_journal()

    def publish(self, replica: Replica, version: Version, new_parses: Mapping[str, Parse]) -> None:
        """Make a replica whose graph was just committed the one that readers and writers get next."""
        with self._lock:
            replica.version = version
            replica.graph.end_journal()
            self._keep(replica)
            self.recent_parses = dict([*{**self.recent_parses, **new_parses}.items()][-RECENT_PARSES:])
        self._cache.note_use(self)

    def end_snapshot(self) -> None:
        """Let this thread's next read see its own write, even if it wrote from within a snapshot."""
        self._snapshots.pop(get_ident(), None)

    def erase(self) -> None:
        """Remove the patient from store and cache. An unknown patient's links and consents go too."""
        with self.write_lock:
            is_known = self.store.read(self.id, [Profile]) is not None
            try:
                self.store.erase(self.id)
            finally:
                with self._lock:
                    self._clear()
                self.end_snapshot()
                self._cache.note_use(self)
        if not is_known:
            raise self.not_found()

    def _up_to_date(
        self, kinds: Kinds, *, can_share: bool, just_seen: Version | None = None
    ) -> Replica | None:
        """Get a replica at the store's version, with no writer and, unless `can_share`, no reader."""
        if not self._replicas:
            return self._load({Profile, *kinds})
        newest = max(self._replicas, key=_version_number)
        if not newest.kinds.issuperset(kinds):
            return self._widen(newest, kinds)
        if newest.version == just_seen:
            news: Snapshot | None = Snapshot(newest.version, [], whole=False)
        else:
            news = self.store.read(self.id, newest.kinds, newest.version)
        if can_share and news:
            for replica in self._replicas:
                if replica.readers and replica.version == news.version:
                    return replica
        free = max((one for one in self._replicas if one.is_idle), key=_version_number, default=None)
        if free is None:
            free = Replica(newest.graph.committed_copy(), newest.version, newest.kinds)
        elif free.version != newest.version:
            news = self.store.read(self.id, free.kinds, free.version)
        return self._catch_up(free, news)

    def _catch_up(self, replica: Replica, news: Snapshot | None) -> Replica | None:
        """Put in an idle replica what the store has committed since its version."""
        if news is None or news.whole:
            return self._start_from(news, replica.kinds)
        graph = replica.graph
        if any(type(one) is Profile and one.reworks != graph.profile.reworks for one in news.records):
            graph = graph.copy()
            graph.put(news.records)
            return self._keep(Replica(Graph(graph.profile, graph), news.version, replica.kinds))
        # It is off the list meanwhile, so that an interruption cannot leave half an update in use.
        self._replicas = [other for other in self._replicas if other is not replica]
        graph.put(news.records)
        replica.version = news.version
        return self._keep(replica)

    def _widen(self, replica: Replica, kinds: Kinds) -> Replica | None:
        """Read the kinds of record that the replica lacks, or everything if the patient has changed since."""
        all_kinds = replica.kinds.union(kinds)
        more = self.store.read(self.id, all_kinds - replica.kinds, None)
        if more is None or more.version != replica.version:
            return self._load(all_kinds)
        graph = Graph(replica.graph.profile, [*replica.graph, *more.records])
        return self._keep(Replica(graph, more.version, all_kinds))

    def _load(self, kinds: Kinds) -> Replica | None:
        self._clear()
        return self._start_from(self.store.read(self.id, kinds, None), kinds)

    def _start_from(self, whole: Snapshot | None, kinds: Kinds) -> Replica | None:
        self._clear()
        if whole is None:
            return None
        return self._keep(Replica(Graph(Profile(self.id), whole.records), whole.version, kinds))

    def _keep(self, replica: Replica) -> Replica:
        """Put the replica first, and drop those that cannot catch up, which may hold forgotten words."""
        others = [other for other in self._replicas if other is not replica]
        usable = [other for other in others if other.can_catch_up_with(replica)]
        if len(usable) < len(others):
            self.recent_parses = {}
        self._replicas = [replica, *usable][:MOST_REPLICAS]
        return replica

    def _clear(self) -> None:
        self._replicas, self.recent_parses = [], {}


def _version_number(replica: Replica) -> int:
    return replica.version.number


class PatientCache:
    """Keeps the patients who were used last, up to a count and a size."""

    def __init__(self, store: GraphStore, settings: Settings) -> None:
        self._store = store
        self._most_patients = settings.cached_patients
        self._most_bytes = settings.cached_megabytes * 2**20
        self._lock = Lock()
        self._alive: WeakValueDictionary[str, CachedPatient] = WeakValueDictionary()
        """Includes those evicted while in use, so that all threads share one set of locks for a patient."""
        self._kept: OrderedDict[CachedPatient, int] = OrderedDict()
        """Each with its size when it was last used, the latest last."""
        self._bytes = 0

    def patient(self, patient_id: str) -> CachedPatient:
        with self._lock:
            patient = self._alive.get(patient_id)
            if patient is None:
                patient = self._alive[patient_id] = CachedPatient(patient_id, self._store, self)
            return patient

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self._bytes = 0

    def note_use(self, patient: CachedPatient) -> None:
        """Make the patient the latest used, and evict the earliest while the cache is too large."""
        # Freeing a graph takes time, so this list keeps the evicted ones until the lock is released.
        evicted = []
        with self._lock:
            self._bytes -= self._kept.pop(patient, 0)
            if size := patient.size:
                self._kept[patient] = size
                self._bytes += size
            while len(self._kept) > 1 and (
                len(self._kept) > self._most_patients or self._bytes > self._most_bytes
            ):
                evicted.append(self._kept.popitem(last=False))
                self._bytes -= evicted[-1][1]

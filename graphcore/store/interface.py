"""The interface of a store. A store keeps records and guards each patient's version, and holds no logic."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol, TypeVar

from graphcore.model.clinic import ClinicRecord, LogEntry
from graphcore.model.entries import Note, Score
from graphcore.model.graph import Record
from graphcore.model.parse import Parse
from graphcore.model.truth import Correction, Flag, Link, Profile, Turn

Kept = TypeVar("Kept", bound=ClinicRecord)

Purpose = Literal["use", "source", "destination"]
"""Why a store is opened: for use, or as the source or the destination of a copy.

A source is never created or changed. Only a destination may hold a copy that was cut short.
"""


class Version(NamedTuple):
    epoch: str
    """A random name that changes at every removal. Within one, a reader catches up by additions alone."""
    number: int
    """Counts the patient's commits."""


@dataclass(frozen=True)
class Changes:
    put: Sequence[Record] = ()
    """New records, and replacements of stored ones. No two have the same kind and id."""
    remove: Sequence[Record] = ()
    """Removing a turn removes its parse too, and replaces each `Attachment` of it with a `FileDeletion`."""
    parses: Mapping[str, Parse] = field(default_factory=dict)
    """By turn id."""
    new_versions: Mapping[str, str] = field(default_factory=dict)
    """For each removed turn that is replaced, the id of the turn that takes over its attachments."""

    @property
    def erases(self) -> bool:
        """Whether words that someone said or typed are removed. The store then clears every copy of them."""
        return any(
            isinstance(record, Turn | Flag | Note | Score)
            or (isinstance(record, Correction) and (record.name or record.before or record.illness))
            for record in self.remove
        )


@dataclass(frozen=True)
class Snapshot:
    version: Version
    records: list[Record]
    """In no promised order."""
    whole: bool
    """False when `records` holds only what was put since the version that the reader gave."""


class Held(NamedTuple):
    """`GraphStore.commit` for whoever holds a patient. It is called at most once, and last."""

    commit: Callable[[str, Version | None, Changes], Version]


class GraphStore(Protocol):
    """Keeps patients' graphs. It is safe across threads and processes, and fails with a `StoreError`."""

    def read(
        self, patient_id: str, kinds: Collection[type[Record]], since: Version | None = None
    ) -> Snapshot | None:
        """Read those kinds of record consistently, or only those put `since` a version.

        Returns None for an unknown patient. It is cheap when nothing has changed.
        """

    def parses(self, patient_id: str, turn_ids: Collection[str] | None = None) -> dict[str, Parse]:
        """The stored parses of those turns, or of all."""

    def commit(self, patient_id: str, expected: Version | None, changes: Changes) -> Version:
        """Store all of the changes or none, durably. Raises `ConflictError` unless the version is `expected`.

        An `expected` of None means a new patient. After any other error the changes may or may not be stored.
        """

    def holding(self, patient_id: str) -> AbstractContextManager[Held]:
        """Make the patient's other writers wait, and in SQLite every patient's. Readers never wait."""

    def erase(self, patient_id: str) -> None:
        """Remove all of the patient, their links, consents and assignments too, and their id from the log.

        Each `Attachment` of theirs is replaced with a `FileDeletion`.
        """


class ClinicStore(Protocol):
    """Keeps what is not part of a graph: chat links, accounts, consents and the access log."""

    def patient_ids(self) -> list[str]:
        """The ids of all patients, sorted."""

    def has_patient(self, patient_id: str) -> bool: ...

    def add_link(self, link: Link) -> None: ...

    def find_link(self, digest: str) -> Link | None: ...

    def links(self, patient_id: str | None = None) -> list[Link]:
        """One patient's links, or everyone's, sorted by digest."""

    def remove_link(self, digest: str) -> None: ...

    def remove_links(self, patient_id: str) -> None: ...

    def add_record(self, record: ClinicRecord) -> bool:
        """Store a record unless its kind and id are taken. Of racing callers, only one gets True."""

    def put_record(self, record: ClinicRecord) -> None:
        """Store a record, replacing any of the same kind and id."""

    def find_record(self, kind: type[Kept], record_id: str) -> Kept | None: ...

    def records(self, kind: type[Kept], patient_id: str | None = None) -> list[Kept]:
        """The records of a kind, of one patient or of all, sorted by id."""

    def remove_record(self, kind: type[ClinicRecord], record_id: str) -> bool:
        """Remove a record and tell whether it was there. Of racing callers, only one gets True."""

    def unless_locked(self) -> AbstractContextManager[None]:
        """Surround writes that a read makes in passing: the block is left if one would wait for a writer."""

    def add_log_entry(self, *entries: LogEntry) -> None:
        """Store the entries durably, without waiting for any writer."""

    def log_entries(self, patient_id: str | None, skip: int, limit: int) -> list[LogEntry]:
        """A page of the access log, about one patient or all, the latest first."""

    def waiting_flags(self, patient_ids: Collection[str]) -> dict[str, list[Flag]]:
        """Each patient's flags that are open or not yet upgraded, without reading the rest of the graph."""

    def profiles(self, patient_ids: Collection[str]) -> list[Profile]:
        """The profiles of those of the patients who are stored, without reading the rest of their graphs."""


class Store(GraphStore, ClinicStore, Protocol):
    def first_format(self) -> int:
        """The format that the store had when it was made."""

    def remove_log(self) -> None:
        """Empty the access log. It is used only to restart a copy that was cut short."""

    def close(self) -> None: ...

"""What a store does. No logic lives in one: it keeps records and guards a version."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from graphcore.model.clinic import ClinicRecord, LogEntry
from graphcore.model.graph import Record
from graphcore.model.parse import Parse
from graphcore.model.truth import Flag, Link

Kept = TypeVar("Kept", bound=ClinicRecord)


class Version(NamedTuple):
    epoch: str
    """Random, and new after every removal: within one epoch a reader catches up by additions alone."""
    number: int
    """Counts the patient's commits."""


@dataclass(frozen=True)
class Changes:
    put: Sequence[Record] = ()
    """New records, and replacements of stored ones. No two have the same kind and id."""
    remove: Sequence[Record] = ()
    """Removing a turn removes its parse too."""
    parses: Mapping[str, Parse] = field(default_factory=dict)
    """By turn id."""


@dataclass(frozen=True)
class Snapshot:
    version: Version
    records: list[Record]
    """In no promised order."""
    whole: bool
    """False when `records` holds only what was put since the version that the reader gave."""


class GraphStore(Protocol):
    """Safe across threads and processes. Every failure is a `StoreError`."""

    def read(
        self, patient_id: str, kinds: Collection[type[Record]], since: Version | None = None
    ) -> Snapshot | None:
        """One consistent read, None for an unknown patient. It is cheap when nothing has changed."""

    def parses(self, patient_id: str, turn_ids: Collection[str] | None = None) -> dict[str, Parse]:
        """The stored parses of those turns, or of all."""

    def commit(self, patient_id: str, expected: Version | None, changes: Changes) -> Version:
        """All or nothing, durable on return. `ConflictError` unless the patient is at `expected`.

        None expects a patient who is not stored yet.
        """

    def erase(self, patient_id: str) -> None:
        """Remove all of the patient, their links, consents and assignments too, and their id from the log."""


class ClinicStore(Protocol):
    def patient_ids(self) -> list[str]:
        """Sorted."""

    def add_link(self, link: Link) -> None: ...

    def find_link(self, digest: str) -> Link | None: ...

    def remove_links(self, patient_id: str) -> None: ...

    def put_record(self, record: ClinicRecord) -> None:
        """Replaces the one of the same kind and id."""

    def find_record(self, kind: type[Kept], record_id: str) -> Kept | None: ...

    def records(self, kind: type[Kept], patient_id: str | None = None) -> list[Kept]:
        """One patient's, or all; by id."""

    def remove_record(self, kind: type[ClinicRecord], record_id: str) -> bool:
        """Whether it was there."""

    def add_log_entry(self, entry: LogEntry) -> None: ...

    def log_entries(self, patient_id: str | None, skip: int, limit: int) -> list[LogEntry]:
        """About one patient, or all; the latest first."""

    def open_flags(self, patient_ids: Collection[str]) -> dict[str, list[Flag]]:
        """For each of those patients, without reading the rest of their graph."""


class Store(GraphStore, ClinicStore, Protocol):
    def close(self) -> None: ...

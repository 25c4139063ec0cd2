"""The clinic's records, its links and its access log, in Neo4j."""

import secrets
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from itertools import islice
from typing import Any

from graphcore.model.clinic import ClinicRecord, LogEntry
from graphcore.model.truth import Flag, Link, Profile
from graphcore.store.common import Stored, decode, encode
from graphcore.store.interface import Kept
from graphcore.store.neo4j.database import Neo4jDatabase
from graphcore.store.neo4j.schema import Properties, locked, node_record, record_properties

ENTRIES_A_TRANSACTION = 5000

ONE = "(n:Clinic {record: $kind, id: $id})"
FILL = "SET n = $fields, n.record = $kind, n:$($kind)"
ADD = f"MERGE {ONE} ON CREATE {FILL}, n.added_as = $call RETURN n.added_as = $call"
# Deleting a node that another has just deleted is no error, so the lock tells who came first.
REMOVE = f"MATCH {ONE} {locked('n')} WHERE n.record IS NOT NULL DELETE n RETURN true"
WAITING_FLAGS = (
    "MATCH (n:Flag) WHERE n.patient_id IN $patient_ids AND (n.acknowledged_at IS NULL OR n.start IS NULL)"
)
PROFILES = "UNWIND $patient_ids AS id MATCH (n:Record {patient_id: id, record: $kind, id: id})"


class Neo4jClinic:
    _database: Neo4jDatabase

    def add_link(self, link: Link) -> None:
        self._database.run("MERGE (n:Link {digest: $fields.digest}) SET n = $fields", fields=_checked(link))

    def find_link(self, digest: str) -> Link | None:
        return next(iter(self._select(Link, "MATCH (n:Link {digest: $digest})", digest=digest)), None)

    def links(self, patient_id: str | None = None) -> list[Link]:
        found = self._select(Link, f"MATCH (n:Link) WHERE {_of(patient_id, 'digest')}", patient_id=patient_id)
        return sorted(found, key=lambda link: link.digest)

    def remove_link(self, digest: str) -> None:
        self._database.run("MATCH (n:Link {digest: $digest}) DELETE n", digest=digest)

    def remove_links(self, patient_id: str) -> None:
        self._database.run("MATCH (n:Link {patient_id: $patient_id}) DELETE n", patient_id=patient_id)

    def add_record(self, record: ClinicRecord) -> bool:
        return bool(self._database.run(ADD, call=secrets.token_hex(8), **_parameters(record))[0][0])

    def put_record(self, record: ClinicRecord) -> None:
        self._database.run(f"MERGE {ONE} {FILL}", **_parameters(record))

    def find_record(self, kind: type[Kept], record_id: str) -> Kept | None:
        return next(iter(self._select(kind, f"MATCH {ONE}", id=record_id)), None)

    def records(self, kind: type[Kept], patient_id: str | None = None) -> list[Kept]:
        match = f"MATCH (n:Clinic {{record: $kind}}) WHERE {_of(patient_id, 'id')}"
        return sorted(self._select(kind, match, patient_id=patient_id), key=lambda record: record.id)

    def remove_record(self, kind: type[ClinicRecord], record_id: str) -> bool:
        return bool(self._database.run(REMOVE, kind=kind.__name__, id=record_id))

    def add_log_entry(self, *entries: LogEntry) -> None:
        rows = map(_checked, entries)
        while batch := list(islice(rows, ENTRIES_A_TRANSACTION)):
            self._database.run_once("UNWIND $rows AS row CREATE (n:LogEntry) SET n = row", rows=batch)

    def log_entries(self, patient_id: str | None, skip: int, limit: int) -> list[LogEntry]:
        page = "WITH n ORDER BY n.at DESC SKIP $skip LIMIT $limit"
        match = f"MATCH (n:LogEntry) WHERE {_of(patient_id, 'at')} {page}"
        return self._select(LogEntry, match, patient_id=patient_id, skip=skip, limit=limit)

    def remove_log(self) -> None:
        self._database.run(
            f"MATCH (n:LogEntry) CALL (n) {{ DELETE n }} IN TRANSACTIONS OF {ENTRIES_A_TRANSACTION} ROWS"
        )

    def unless_locked(self) -> AbstractContextManager[None]:
        """A patient's writer locks none of the clinic's records, so the block always runs."""
        return nullcontext()

    def waiting_flags(self, patient_ids: Collection[str]) -> dict[str, list[Flag]]:
        found: dict[str, list[Flag]] = {patient_id: [] for patient_id in patient_ids}
        for node in self._nodes(WAITING_FLAGS, patient_ids=list(patient_ids)):
            found[node["patient_id"]].append(node_record(node, Flag))
        return found

    def profiles(self, patient_ids: Collection[str]) -> list[Profile]:
        return self._select(Profile, PROFILES, patient_ids=list(patient_ids))

    def _select(self, kind: type[Stored], match: str, **parameters: Any) -> list[Stored]:
        return [node_record(node, kind) for node in self._nodes(match, kind=kind.__name__, **parameters)]

    def _nodes(self, match: str, **parameters: Any) -> list[Properties]:
        """The properties of the matching nodes. One deleted during the read has none, and is left out."""
        return [node for (node,) in self._database.run(f"{match} RETURN properties(n)", **parameters) if node]


def _checked(record: Stored) -> Properties:
    """The record's properties, after checking its types and converting its times to UTC."""
    return record_properties(decode(encode(record), type(record)))


def _parameters(record: ClinicRecord) -> dict[str, Any]:
    return {"kind": type(record).__name__, "id": record.id, "fields": _checked(record)}


def _of(patient_id: str | None, indexed: str) -> str:
    """A condition that an index answers, for one patient's nodes or for all."""
    return f"n.{indexed} IS NOT NULL" if patient_id is None else "n.patient_id = $patient_id"

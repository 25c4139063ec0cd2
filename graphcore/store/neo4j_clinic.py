"""The clinic's records and its access log, in Neo4j."""

from collections.abc import Collection

from graphcore.model.clinic import ClinicRecord, LogEntry
from graphcore.model.truth import Flag
from graphcore.store.interface import Kept
from graphcore.store.neo4j_database import Neo4jDatabase
from graphcore.store.neo4j_nodes import node_record, record_properties

PUT = "MERGE (n:Clinic {record: $kind, id: $fields.id}) SET n = $fields, n.record = $kind, n:$($kind)"
ONE = "MATCH (n:Clinic {record: $kind, id: $id})"
OPEN_FLAGS = """
MATCH (n:Flag) WHERE n.patient_id IN $patient_ids AND n.acknowledged_at IS NULL RETURN properties(n)
"""


class Neo4jClinic:
    _database: Neo4jDatabase

    def put_record(self, record: ClinicRecord) -> None:
        self._database.run(PUT, kind=type(record).__name__, fields=record_properties(record))

    def find_record(self, kind: type[Kept], record_id: str) -> Kept | None:
        rows = self._database.run(f"{ONE} RETURN properties(n)", kind=kind.__name__, id=record_id)
        return node_record(rows[0][0], kind) if rows else None

    def records(self, kind: type[Kept], patient_id: str | None = None) -> list[Kept]:
        rows = self._database.run(
            f"MATCH (n:Clinic {{record: $kind}}) WHERE {_of(patient_id, 'id')} RETURN properties(n)",
            kind=kind.__name__,
            patient_id=patient_id,
        )
        return sorted((node_record(node, kind) for (node,) in rows), key=lambda record: record.id)

    def remove_record(self, kind: type[ClinicRecord], record_id: str) -> bool:
        return bool(self._database.run(f"{ONE} DELETE n RETURN true", kind=kind.__name__, id=record_id))

    def add_log_entry(self, entry: LogEntry) -> None:
        self._database.run("CREATE (n:LogEntry) SET n = $fields", fields=record_properties(entry))

    def log_entries(self, patient_id: str | None, skip: int, limit: int) -> list[LogEntry]:
        rows = self._database.run(
            f"MATCH (n:LogEntry) WHERE {_of(patient_id, 'at')} "
            "WITH n ORDER BY n.at DESC SKIP $skip LIMIT $limit RETURN properties(n)",
            patient_id=patient_id,
            skip=skip,
            limit=limit,
        )
        return [node_record(node, LogEntry) for (node,) in rows]

    def open_flags(self, patient_ids: Collection[str]) -> dict[str, list[Flag]]:
        found: dict[str, list[Flag]] = {patient_id: [] for patient_id in patient_ids}
        for (node,) in self._database.run(OPEN_FLAGS, patient_ids=list(patient_ids)):
            found[node["patient_id"]].append(node_record(node, Flag))
        return found


def _of(patient_id: str | None, indexed: str) -> str:
    """A condition that an index answers, for one patient's nodes or for all."""
    return f"n.{indexed} IS NOT NULL" if patient_id is None else "n.patient_id = $patient_id"

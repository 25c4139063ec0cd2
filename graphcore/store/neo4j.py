"""The server's store: a property graph in Neo4j, in which every node carries its patient's id."""

from collections.abc import Collection
from datetime import UTC

from graphcore.model.clinic import ERASED
from graphcore.model.graph import Record
from graphcore.model.parse import Parse
from graphcore.model.truth import Link, Turn
from graphcore.store.common import conflict, next_version
from graphcore.store.interface import Changes, Snapshot, Version
from graphcore.store.neo4j_clinic import Neo4jClinic
from graphcore.store.neo4j_database import Neo4jDatabase
from graphcore.store.neo4j_nodes import node_parse, node_record, parse_node, record_node
from graphcore.store.neo4j_schema import edge_names
from graphcore.store.settings import StoreSettings

# The planner chooses while the database is still empty, and keeps its plan: so the indexes are named.
BY_ID = "USING INDEX SEEK n:Record(patient_id, record, id)"
BY_COMMIT = "USING INDEX SEEK n:Record(patient_id, record, commit)"

# Neo4j has no snapshots. Whoever reads or writes a patient's records holds the lock on their node.
LOCK = """
MATCH (patient:Patient {patient_id: $patient_id})
SET patient.locked = true REMOVE patient.locked
WITH patient
"""

VERSION = "MATCH (patient:Patient {patient_id: $patient_id}) RETURN patient.epoch, patient.commit"

READ = f"""{LOCK}
WITH patient, CASE WHEN patient.epoch = $epoch AND patient.commit >= $number THEN $number ELSE 0 END AS seen
RETURN patient.epoch, patient.commit, seen = 0, COLLECT {{
    MATCH (n:Record {{patient_id: $patient_id}}) {BY_COMMIT}
    WHERE n.record IN $kinds AND n.commit > seen
    RETURN properties(n)
}}
"""

ALL_PARSES = (
    "MATCH (n:Record {patient_id: $patient_id, record: 'Parse'}) WHERE n.id IS NOT NULL RETURN n {.*}"
)
SOME_PARSES = f"""
UNWIND $turn_ids AS turn_id
MATCH (n:Record {{patient_id: $patient_id, record: 'Parse', id: turn_id}}) {BY_ID}
RETURN n {{.*}}
"""

COMMIT = f"""
FOREACH (_ IN CASE $number WHEN 1 THEN [1] ELSE [] END |
    MERGE (new:Patient {{patient_id: $patient_id}}) ON CREATE SET new.epoch = $expected_epoch, new.commit = 0)
WITH true AS admitted
{LOCK}
WHERE patient.epoch = $expected_epoch AND patient.commit = $number - 1
SET patient.epoch = $epoch, patient.commit = $number
WITH patient
CALL () {{
    UNWIND $remove AS gone
    MATCH (n:Record {{patient_id: $patient_id, record: gone.record, id: gone.id}}) {BY_ID}
    DETACH DELETE n
}}
CALL () {{
    UNWIND $put AS row
    MERGE (n:Record {{patient_id: $patient_id, record: row.properties.record, id: row.properties.id}})
    SET n = row.properties, n.patient_id = $patient_id, n.commit = $number, n:$(row.properties.record)
    FOREACH (old IN [(n)-[edge:{edge_names(inward=False)}]->() | edge] | DELETE old)
    FOREACH (old IN [(n)<-[edge:{edge_names(inward=True)}]-() | edge] | DELETE old)
    WITH collect({{holder: n, edges: row.edges}}) AS rows
    UNWIND rows AS row
    UNWIND row.edges AS edge
    MATCH (n:Record {{patient_id: $patient_id, record: edge.record, id: edge.id}}) {BY_ID}
    WITH edge, CASE WHEN edge.inward THEN [n, row.holder] ELSE [row.holder, n] END AS ends
    WITH edge, ends[0] AS tail, ends[1] AS head
    CREATE (tail)-[:$(edge.name)]->(head)
}}
RETURN true
"""

REMOVE_LINKS = "MATCH (link:Link {patient_id: $patient_id}) DELETE link"
ERASE = f"""
CALL () {{ {REMOVE_LINKS} }}
CALL () {{ MATCH (n:Clinic {{patient_id: $patient_id}}) DELETE n }}
CALL () {{ MATCH (n:LogEntry {{patient_id: $patient_id}}) SET n.patient_id = $erased }}
{LOCK}
CALL () {{
    MATCH (n:Record {{patient_id: $patient_id}}) {BY_ID}
    WHERE n.record IS NOT NULL AND n.id IS NOT NULL
    DETACH DELETE n
}}
DETACH DELETE patient
"""


class Neo4jStore(Neo4jClinic):
    def __init__(self, address: str, settings: StoreSettings) -> None:
        self._database = Neo4jDatabase(address, settings)

    def read(
        self, patient_id: str, kinds: Collection[type[Record]], since: Version | None = None
    ) -> Snapshot | None:
        if since and [since] == [Version(*row) for row in self._database.run(VERSION, patient_id=patient_id)]:
            return Snapshot(since, [], whole=False)
        named = {kind.__name__: kind for kind in kinds}
        epoch, number = since or (None, 0)
        rows = self._database.run(READ, patient_id=patient_id, kinds=list(named), epoch=epoch, number=number)
        # A patient erased during the wait for the lock leaves a node with no properties.
        if not rows or rows[0][0] is None:
            return None
        epoch, number, whole, nodes = rows[0]
        return Snapshot(Version(epoch, number), [node_record(n, named[n["record"]]) for n in nodes], whole)

    def parses(self, patient_id: str, turn_ids: Collection[str] | None = None) -> dict[str, Parse]:
        if turn_ids is None:
            rows = self._database.run(ALL_PARSES, patient_id=patient_id)
        else:
            rows = self._database.run(SOME_PARSES, patient_id=patient_id, turn_ids=list(turn_ids))
        # Likewise a parse that is being forgotten.
        return {node["id"]: node_parse(node) for (node,) in rows if "id" in node}

    def commit(self, patient_id: str, expected: Version | None, changes: Changes) -> Version:
        version = next_version(expected, changes)
        remove = [{"record": type(one).__name__, "id": one.id} for one in changes.remove]
        remove += [
            {"record": Parse.__name__, "id": one.id} for one in changes.remove if isinstance(one, Turn)
        ]
        put = [record_node(record) for record in changes.put]
        put += [parse_node(turn_id, parse) for turn_id, parse in changes.parses.items()]
        done = self._database.run(
            COMMIT,
            patient_id=patient_id,
            expected_epoch=(expected or version).epoch,
            remove=remove,
            put=put,
            **version._asdict(),
        )
        if not done:
            raise conflict()
        return version

    def erase(self, patient_id: str) -> None:
        self._database.run(ERASE, patient_id=patient_id, erased=ERASED)

    def patient_ids(self) -> list[str]:
        rows = self._database.run("MATCH (n:Patient) WHERE n.epoch IS NOT NULL RETURN n.patient_id")
        return sorted(patient_id for (patient_id,) in rows)

    def add_link(self, link: Link) -> None:
        self._database.run(
            "MERGE (link:Link {digest: $digest}) SET link.patient_id = $patient_id, link.made_at = $made_at",
            digest=link.digest,
            patient_id=link.patient_id,
            made_at=link.made_at.astimezone(UTC),
        )

    def find_link(self, digest: str) -> Link | None:
        rows = self._database.run(
            "MATCH (link:Link {digest: $digest}) RETURN properties(link)", digest=digest
        )
        return node_record(rows[0][0], Link) if rows else None

    def remove_links(self, patient_id: str) -> None:
        self._database.run(REMOVE_LINKS, patient_id=patient_id)

    def close(self) -> None:
        self._database.close()

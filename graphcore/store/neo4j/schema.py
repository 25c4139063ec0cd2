"""The property graph: its edges, constraints, indexes and locks, and records as the properties of nodes."""

from collections.abc import Iterator, Mapping
from datetime import UTC
from functools import cache
from types import NoneType
from typing import Any, NamedTuple, get_args

import msgspec
from msgspec import Struct
from neo4j.time import Date, DateTime

from graphcore.model.claims import Claim
from graphcore.model.entries import Note, NoteAlert
from graphcore.model.graph import KINDS, Bookkeeping, Record
from graphcore.model.parse import LanguageSpan, Parse, Word
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.recall import Passage
from graphcore.model.story import Doubt, Event, Telling, Topic
from graphcore.model.truth import Correction, Flag, Turn
from graphcore.store.common import Stored, damaged


class Edge(NamedTuple):
    """An edge that is drawn from a field which holds ids, and redrawn whenever its record is replaced."""

    holder: type[Record] | type[Parse]
    field: str
    name: str
    other: type[Record]
    inward: bool = False
    """Whether it points at the record with the field, so that a relation reads like a sentence."""


EDGES = (
    Edge(Relation, "subjects", "SUBJECT_OF", Entity, inward=True),
    Edge(Relation, "others", "INVOLVES", Entity),
    Edge(Relation, "source_id", "CLAIMED_BY", Entity),
    Edge(Relation, "superseded_by", "SUPERSEDED_BY", Relation),
    Edge(Relation, "superseded_by", "SUPERSEDED_BY", Claim),
    Edge(Relation, "turn_id", "SAID_IN", Turn),
    Edge(Entity, "owner_id", "BELONGS_TO", Entity),
    Edge(Claim, "holder_id", "ABOUT", Entity),
    Edge(Claim, "turn_id", "SAID_IN", Turn),
    Edge(Unit, "turn_id", "SAID_IN", Turn),
    Edge(Telling, "turn_id", "SAID_IN", Turn),
    Edge(Telling, "relation_ids", "STATES", Relation),
    Edge(Event, "telling_ids", "TOLD_AS", Telling),
    Edge(Event, "topic_id", "IN_TOPIC", Topic),
    Edge(Doubt, "event_ids", "ABOUT", Event),
    Edge(Flag, "turn_id", "RAISED_BY", Turn),
    Edge(Turn, "quotes", "QUOTES", Turn),
    Edge(Correction, "quotes", "QUOTES", Turn),
    Edge(Note, "addendum_to", "ADDS_TO", Note),
    Edge(NoteAlert, "note_id", "ABOUT", Note),
    Edge(Passage, "id", "DESCRIBES", Turn),
    Edge(Parse, "id", "DESCRIBES", Turn),
)

CONSTRAINTS = {
    "lifeweave_format": "(n:Lifeweave) REQUIRE n.format",
    "lifeweave_patient": "(n:Patient) REQUIRE n.patient_id",
    "lifeweave_record": "(n:Record) REQUIRE (n.patient_id, n.record, n.id)",
    "lifeweave_link": "(n:Link) REQUIRE n.digest",
    "lifeweave_clinic": "(n:Clinic) REQUIRE (n.record, n.id)",
}
INDEXES = {
    "lifeweave_changes": "(n:Record) ON (n.patient_id, n.record, n.commit)",
    "lifeweave_links": "(n:Link) ON (n.patient_id)",
    "lifeweave_clinic_by_patient": "(n:Clinic) ON (n.patient_id)",
    "lifeweave_log": "(n:LogEntry) ON (n.at)",
    "lifeweave_log_by_patient": "(n:LogEntry) ON (n.patient_id)",
    # For analysts, whose queries start from one kind of node of one patient.
    **{
        f"lifeweave_by_{kind.__name__.lower()}": f"(n:{kind.__name__}) ON (n.patient_id)"
        for kind in KINDS
        if kind not in get_args(Bookkeeping)
    },
}


def schema_statements() -> Iterator[str]:
    for name, rule in CONSTRAINTS.items():
        yield f"CREATE CONSTRAINT {name} IF NOT EXISTS FOR {rule} IS UNIQUE"
    for name, rule in INDEXES.items():
        yield f"CREATE INDEX {name} IF NOT EXISTS FOR {rule}"


def edge_names(*, inward: bool) -> str:
    """The names of the inward or the outward edges, as a choice in Cypher."""
    return "|".join(sorted({edge.name for edge in EDGES if edge.inward == inward}))


def locked(node: str) -> str:
    """Cypher that takes a node's write lock, by setting and removing a property. There is no other way."""
    return f"SET {node}.locked = true REMOVE {node}.locked WITH {node}"


def by_id(node: str) -> str:
    """A hint to use the index by id. Without one, the planner keeps a plan made for an empty database."""
    return f"USING INDEX SEEK {node}:Record(patient_id, record, id)"


BY_COMMIT = "USING INDEX SEEK n:Record(patient_id, record, commit)"

# Neo4j has no snapshots. Whoever reads or writes a patient's records holds the lock on their node.
LOCK = f"MATCH (patient:Patient {{patient_id: $patient_id}}) {locked('patient')}"


Properties = dict[str, Any]

RANGES = ("sentences", "units")


class _Field(NamedTuple):
    name: str
    optional: bool
    nested: type[Struct] | None
    """A struct's fields become properties too: `when.first` is `when_first`."""


def record_properties(record: Struct) -> Properties:
    return _flatten(record)


def packed_properties(record: Struct, packed: bytes) -> Properties:
    """The fields, for people's queries, and the `packed` record, which is what Lifeweave reads back.

    Vectors and other binary fields are of no use in a query, so they are only in the packed record.
    """
    readable = {name: value for name, value in _flatten(record).items() if not isinstance(value, bytes)}
    return readable | {"packed": packed}


def node_record(properties: Mapping[str, Any], kind: type[Stored]) -> Stored:
    return _convert(_gather(properties, kind), kind)


def parse_properties(parse: Parse) -> Properties:
    """The words are parallel lists, like the columns of CoNLL-U."""
    properties = _flatten(parse)
    words = properties.pop("words")
    for column in Word.__struct_fields__:
        properties[f"word_{column}"] = [getattr(word, column) for word in words]
    properties["word_feats"] = ["|".join(map("=".join, word.feats.items())) for word in words]
    if spans := properties.pop("spans"):
        for column in LanguageSpan.__struct_fields__:
            properties[f"span_{column}"] = [getattr(span, column) for span in spans]
    for name in RANGES:
        ranges = properties.pop(name)
        properties[f"{name}_start"] = [start for start, _ in ranges]
        properties[f"{name}_end"] = [end for _, end in ranges]
    return properties


def node_parse(properties: Mapping[str, Any]) -> Parse:
    columns = {column: properties[f"word_{column}"] for column in Word.__struct_fields__}
    columns["feats"] = [
        dict(pair.split("=", 1) for pair in feats.split("|") if pair) for feats in columns["feats"]
    ]
    fields = _gather(properties, Parse) | {"words": list(zip(*columns.values(), strict=True))}
    for name in RANGES:
        fields[name] = list(zip(properties[f"{name}_start"], properties[f"{name}_end"], strict=True))
    spans = (properties.get(f"span_{column}", ()) for column in LanguageSpan.__struct_fields__)
    fields["spans"] = list(zip(*spans, strict=True))
    return _convert(fields, Parse)


def _native(value: Any) -> Any:
    if isinstance(value, DateTime):
        return value.to_native().astimezone(UTC)
    if isinstance(value, Date):
        return value.to_native()
    if isinstance(value, list) and value and isinstance(value[0], Date | DateTime):
        return [_native(one) for one in value]
    return value


def _flatten(record: Struct, prefix: str = "") -> Properties:
    properties: Properties = {}
    for name, value in msgspec.structs.asdict(record).items():
        if isinstance(value, Struct):
            properties |= _flatten(value, f"{prefix}{name}_")
        elif value is not None:
            properties[prefix + name] = value
    return properties


def _gather(properties: Mapping[str, Any], kind: type[Struct], prefix: str = "") -> Properties:
    """Collect a record's fields. Neo4j stores no null, so a missing property is None or the default."""
    fields: Properties = {}
    for name, optional, nested in _fields(kind):
        key = prefix + name
        if key in properties:
            fields[name] = _native(properties[key])
        elif nested and any(f"{key}_{inner}" in properties for inner in nested.__struct_fields__):
            fields[name] = _gather(properties, nested, f"{key}_")
        elif optional:
            fields[name] = None
    return fields


@cache
def _fields(kind: type[Struct]) -> list[_Field]:
    fields = []
    for field in msgspec.structs.fields(kind):
        optional = NoneType in get_args(field.type)
        choices = get_args(field.type) if optional else (field.type,)
        nested = next((one for one in choices if hasattr(one, "__struct_fields__")), None)
        fields.append(_Field(field.name, optional, nested))
    return fields


def _convert(fields: Properties, kind: type[Stored]) -> Stored:
    try:
        return msgspec.convert(fields, kind)
    except msgspec.ValidationError:
        raise damaged(kind) from None

"""Writes the result of `Patient.export` as JSON, CSV or GraphML.

Only the JSON is complete and exact. The other two replace control characters with �.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

import msgspec

from graphcore.model.forgotten import is_imported
from graphcore.model.truth import Flag, gravest_first
from graphcore.search.lines import RelationLine

Content = dict[str, Any]
Attributes = dict[str, str | int | float | None]

# Control characters, and those that reverse the direction of the text around them.
UNSAFE = r"\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff"
UNSAFE_IN_JSON = re.compile(f"[{UNSAFE}]")
UNSAFE_IN_FILES = re.compile(rf"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff{UNSAFE}]")

# Where a spreadsheet would start a formula, also one that splits at semicolons, or would see a number.
NOT_TEXT = re.compile(
    r"""^(?=\s*[=+\-@＝＋－＠']|(?=\D*\d)[\W\d]*+(?:[eE][\W\d]++)?$)|(?<=[;\t\r\n])(?="*[=+\-@'])"""
)
COLUMNS = (
    "said_at",
    "session",
    "speaker",
    "role",
    "text",
    "mentions",
    "event",
    "when",
    "topic",
    "flag",
    "id",
    "unread_languages",
)


def as_json(value: object) -> bytes:
    """Indented JSON, with the characters that could mislead a terminal escaped."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=2).decode()
    return (UNSAFE_IN_JSON.sub(lambda found: f"\\u{ord(found[0]):04x}", text) + "\n").encode()


def as_csv(content: Content) -> bytes:
    """One row for each turn, with its main event. The byte-order mark tells Excel that it is UTF-8."""
    events, topics = _by_id(content["events"]), _by_id(content["topics"])
    flags: dict[str, list[str]] = {}
    for flag in gravest_first(msgspec.convert(content["flags"], list[Flag])):
        flags.setdefault(flag.turn_id, []).append(
            f"{flag.kind} (false alarm)" if flag.false_alarm else flag.kind
        )
    mentions: dict[str, list[str]] = {}
    for relation in content["relations"]:
        mentions.setdefault(relation["turn_id"], []).extend(
            relation["subject_names"] + relation["other_names"]
        )
    file, zone = io.StringIO(), ZoneInfo(content["patient"]["timezone"])
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(COLUMNS)
    for turn in content["turns"]:
        row = turn | {"flag": ", ".join(flags.get(turn["id"], ()))}
        if not turn["has_clock"] and is_imported(turn["session"]):
            row["said_at"] = str(datetime.fromisoformat(turn["said_at"]).astimezone(zone).date())
        row["mentions"] = ", ".join(dict.fromkeys(mentions.get(turn["id"], ())))
        row["unread_languages"] = ", ".join(turn["unread_languages"])
        if turn["event_ids"]:
            event = events[turn["event_ids"][0]]
            row |= {"event": event["summary"], "when": _period(event["when"])}
            row["topic"] = topics[event["topic_id"]]["label"]
        writer.writerow(NOT_TEXT.sub("'", _printable(row.get(column) or "")) for column in COLUMNS)
    return file.getvalue().encode("utf-8-sig")


def unguarded(cell: str) -> str:
    """Remove the apostrophes that `as_csv` added to stop a spreadsheet running a cell as a formula."""
    return re.sub(r"""^'|(?<=[;\t\r\n])'(?="*[=+\-@'])""", "", cell)


def as_graphml(content: Content) -> bytes:
    """The personal graph, and the events with their people and topics."""
    import networkx  # Slow to load, and only this format needs it.

    graph: networkx.MultiDiGraph[str] = networkx.MultiDiGraph()
    for node, attributes in _nodes(content):
        graph.add_node(_printable(node), **_present(attributes))
    for number, (source, target, attributes) in enumerate(_edges(content)):
        graph.add_edge(_printable(source), _printable(target), f"e{number}", **_present(attributes))
    file = io.BytesIO()
    networkx.write_graphml(graph, file)
    return file.getvalue()


def _nodes(content: Content) -> Iterator[tuple[str, Attributes]]:
    for entity in content["entities"]:
        aliases = ", ".join(entity["aliases"])
        yield entity["id"], {"label": entity["name"], "kind": entity["kind"], "aliases": aliases}
    for event in content["events"]:
        yield event["id"], {"label": event["summary"], "kind": "life_event", "when": _period(event["when"])}
    for topic in content["topics"]:
        yield topic["id"], {"label": topic["label"], "kind": "topic"}


def _edges(content: Content) -> Iterator[tuple[str, str, Attributes]]:
    """A relation runs from each subject to each other participant, or back to itself if it has only one."""
    for relation in content["relations"]:
        attributes = {
            name: relation[name] for name in ("order", "status", "weight", "words", "said_at", "turn_id")
        }
        attributes["line"] = " ".join(filter(None, (relation[part] for part in RelationLine._fields)))
        attributes |= {"label": relation["predicate"], "kind": "relation", "when": _period(relation["when"])}
        if relation["lead_in"]:
            attributes["lead_in"] = relation["lead_in"]["words"]
        for source in relation["subjects"] or relation["others"]:
            for target in (relation["subjects"] and relation["others"]) or [source]:
                yield source, target, attributes
    for event in content["events"]:
        yield event["id"], event["topic_id"], {"kind": "in_topic"}
        for person in event["people"]:
            yield person, event["id"], {"kind": "takes_part"}


def _present(attributes: Attributes) -> Attributes:
    """The attributes that have a value."""
    return {
        name: _printable(value) if isinstance(value, str) else value
        for name, value in attributes.items()
        if value not in (None, "")
    }


def _period(days: list[str | None] | None) -> str | None:
    return " to ".join(day or "…" for day in days) if days else None


def _by_id(records: Iterable[Content]) -> dict[str, Content]:
    return {record["id"]: record for record in records}


def _printable(text: str) -> str:
    return UNSAFE_IN_FILES.sub("\ufffd", text)

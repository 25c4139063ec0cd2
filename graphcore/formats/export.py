"""Export, format 1: plain JSON with every turn, flag and correction, so that it restores the patient."""

from datetime import UTC, datetime
from operator import attrgetter
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import asdict, replace

from graphcore.arguments import new_turn, shaped, stated_profile
from graphcore.errors import InputError
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.truth import STATED, Correction, Flag, Profile, Turn
from graphcore.recall.decay import DecaySettings
from graphcore.story.views import event_ids, in_order
from graphcore.views import relations

FORMAT = 1


class Restorable(Struct, frozen=True):
    """What an export holds that cannot be derived again."""

    profile: dict[str, Any]
    turns: list[Turn]
    flags: list[Flag]
    corrections: list[Correction]
    screened: bool
    """Its flags came with it. Screening again would reopen what a clinician has acknowledged."""


class _Stored(Struct):
    turns: list[dict[str, Any]]
    patient: Profile | None = None
    flags: list[Flag] = []
    corrections: list[Correction] = []


def export(graph: Graph, now: datetime, decay: DecaySettings) -> dict[str, Any]:
    content = {
        "format": FORMAT,
        "patient": {name: getattr(graph.profile, name) for name in ("id", *STATED)},
        "turns": [
            _fields(turn, "arrival") | {"event_ids": event_ids(graph, turn.id)}
            for turn in sorted(graph.turns.values(), key=in_time)
        ],
        "units": sorted(
            graph.units.values(), key=lambda unit: (in_time(graph.turns[unit.turn_id]), unit.start)
        ),
        "entities": sorted(graph.entities.values(), key=lambda entity: (entity.id != SELF, entity.id)),
        "relations": relations(graph, now, decay),
        "events": [
            asdict(event) | {"when": event.when and event.when.days, "time": event.when}
            for event in sorted(graph.events.values(), key=in_order)
        ],
        "topics": sorted(graph.topics.values(), key=in_order),
        "flags": sorted(graph.flags.values(), key=attrgetter("said_at", "id")),
        "corrections": sorted(graph.corrections.values(), key=attrgetter("made_at", "id")),
    }
    # By way of JSON, so that it equals what is read back from a file.
    return msgspec.json.decode(msgspec.json.encode(content), type=dict[str, Any])


def read_export(content: object) -> Restorable:
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(
            f"This is not an export of format {FORMAT}; one from a newer Lifeweave needs that version."
        )
    stored = shaped("The export", content, _Stored)
    given = stored.patient
    stated = stated_profile(given.language, given.timezone, given.country, given.born) if given else {}
    turns = [_turn(fields, Profile("", **stated)) for fields in stored.turns]
    known = {turn.id for turn in turns}
    if any(flag.turn_id not in known or flag.said_at.tzinfo is None for flag in stored.flags):
        raise InputError("The export has a flag with no turn, or a time with no zone: export it again.")
    if not all(
        edit.id and edit.targets and edit.made_at and edit.made_at.tzinfo for edit in stored.corrections
    ):
        raise InputError("The export has an incomplete correction: export it again.")
    flags = [replace(flag, said_at=flag.said_at.astimezone(UTC)) for flag in stored.flags]
    return Restorable(stated, turns, flags, stored.corrections, "flags" in content)


def _turn(fields: dict[str, Any], profile: Profile) -> Turn:
    turn = shaped("A turn of the export", fields | {"arrival": 0}, Turn)
    arguments = {name: getattr(turn, name) for name in ("text", "said_at", "session", "speaker", "role")}
    return replace(turn, said_at=new_turn(arguments | {"turn_id": turn.id}, profile).said_at)


def _fields(record: Struct, without: str) -> dict[str, Any]:
    return {name: value for name, value in asdict(record).items() if name != without}

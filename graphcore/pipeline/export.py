"""The export: plain JSON with all that is stored as given, so that it restores the patient."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import UTC, date, datetime
from operator import attrgetter
from typing import Annotated, Any, get_args

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import asdict, replace

from graphcore.clinic.media import Medium, exported_media
from graphcore.errors import InputError
from graphcore.model.by_turn import in_time
from graphcore.model.clinic import Consent, ConsentState, digest_of
from graphcore.model.entries import HIGHEST_TOTALS, Entry, Note, NoteAlert, Score
from graphcore.model.forgotten import Forgotten, is_imported
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, kind_of
from graphcore.model.sessions import has_clock
from graphcore.model.truth import STATED, Correction, FirstKind, Flag, Profile, Turn, in_order_made
from graphcore.model.validation import (
    check_years,
    checked_correction,
    checked_name,
    new_turn,
    shaped,
    stated_profile,
)
from graphcore.search.decay import DecaySettings
from graphcore.search.views import relations
from graphcore.story.mending import ExportedEvent, mended_corrections
from graphcore.story.views import event_ids, in_order

FORMAT = 2
"""Format 2 adds notes, scores, and corrections of claims and people. An export with none is of format 1."""


class ConsentStep(Struct, frozen=True):
    """A `Consent` with no id, so that it can be restored under another patient's."""

    state: ConsentState
    at: Annotated[datetime, Meta(tz=True)]
    by: str | None = None
    notice: str = ""


class Restorable(Struct, frozen=True):
    """What an export holds that cannot be derived again."""

    profile: dict[str, Any]
    turns: list[Turn]
    flags: list[Flag]
    corrections: list[Correction]
    consents: list[ConsentStep]
    media: list[Medium]
    marks: list[Forgotten]
    """The arrival of each is the number of the export's turns that come before it."""
    patient_id: str | None
    notes: list[Note]
    note_alerts: list[NoteAlert]
    scores: list[Score]


class _Stored(Struct):
    turns: list[dict[str, Any]]
    patient: Profile | None = None
    flags: list[Flag] = []
    corrections: list[Correction] = []
    consents: list[ConsentStep] = []
    forgotten: list[Forgotten] = []
    notes: list[Note] = []
    note_alerts: list[NoteAlert] = []
    scores: list[Score] = []


def export(graph: Graph, consents: Iterable[Consent], now: datetime, decay: DecaySettings) -> dict[str, Any]:
    turns = sorted(graph.turns.values(), key=in_time)
    is_format_1 = all(
        one.kind in get_args(FirstKind) and not one.through for one in graph.corrections.values()
    )
    entries = {
        "notes": sorted(graph.notes.values(), key=attrgetter("made_at", "id")),
        "note_alerts": sorted(graph.note_alerts.values(), key=attrgetter("id")),
        "scores": sorted(graph.scores.values(), key=attrgetter("day", "made_at", "id")),
    }
    content = {
        "format": 1 if is_format_1 and not any(entries.values()) else FORMAT,
        "patient": {name: getattr(graph.profile, name) for name in ("id", *STATED)},
        "turns": [
            _fields(turn, "arrival")
            | {"has_clock": has_clock(graph, turn), "event_ids": event_ids(graph, turn.id)}
            for turn in turns
        ],
        "units": sorted(
            graph.units.values(), key=lambda unit: (in_time(graph.turns[unit.turn_id]), unit.start)
        ),
        "entities": sorted(graph.entities.values(), key=lambda entity: (entity.id != SELF, entity.id)),
        "relations": relations(graph, now, decay),
        "claims": sorted(graph.claims.values(), key=attrgetter("said_at", "turn_id", "start", "id")),
        "events": [
            asdict(event) | {"when": event.when and event.when.days, "time": event.when}
            for event in sorted(graph.events.values(), key=in_order)
        ],
        "topics": sorted(graph.topics.values(), key=in_order),
        "flags": sorted(graph.flags.values(), key=attrgetter("said_at", "id")),
        "corrections": in_order_made(graph.corrections.values()),
        **entries,
        "forgotten": [
            replace(mark, arrival=bisect_left(turns, in_time(mark), key=in_time))
            for mark in sorted(graph.marks.values(), key=attrgetter("said_at", "arrival", "id"))
        ],
        "consents": [
            ConsentStep(one.state, one.at, one.by, one.notice)
            for one in sorted(consents, key=attrgetter("at"))
        ],
    }
    # Encoding and decoding it makes the result equal to what is read back from a file.
    return msgspec.json.decode(msgspec.json.encode(content), type=dict[str, Any])


def read_export(content: object) -> Restorable:
    if not isinstance(content, dict) or content.get("format") not in (1, FORMAT):
        raise InputError(
            f"This file is not a Lifeweave export that this version can read (format 1 or {FORMAT}). If a "
            "newer Lifeweave made it, upgrade Lifeweave."
        ).shown_as("newer_export")
    stored = shaped("The export", content, _Stored)
    given = stored.patient
    stated = stated_profile(given.language, given.timezone, given.country, given.born) if given else {}
    turns = [_turn(fields, Profile("", **stated)) for fields in stored.turns]
    known = {turn.id for turn in turns}
    if any(flag.turn_id not in known or flag.said_at.tzinfo is None for flag in stored.flags):
        raise InputError(
            "The export is damaged: a risk flag has lost its turn, or a time has no time zone. Export it "
            "again."
        ).shown_as("damaged_export")
    if not all(_is_complete(checked_correction(edit)) for edit in stored.corrections):
        raise InputError("The export is damaged: a correction is incomplete. Export it again.").shown_as(
            "damaged_export"
        )
    check_years(*(flag.said_at for flag in stored.flags), *(step.at for step in stored.consents))
    flags = [replace(flag, said_at=flag.said_at.astimezone(UTC)) for flag in stored.flags]
    media, marks = exported_media(content, known), [_mark(mark) for mark in stored.forgotten]
    patient_id = given.id if given else None
    _check_entries(stored)
    entries = stored.notes, stored.note_alerts, stored.scores
    # Version 0.2 wrote no claims.
    corrections = stored.corrections if "claims" in content else _mended(stored.corrections, turns, content)
    return Restorable(stated, turns, flags, corrections, stored.consents, media, marks, patient_id, *entries)


def _mended(corrections: list[Correction], turns: list[Turn], content: dict[str, Any]) -> list[Correction]:
    """The corrections of an export of version 0.2, mended as those of its stores are."""
    exported = shaped("The export's events", content.get("events", []), list[ExportedEvent])
    mended = mended_corrections(Graph(Profile(""), [*turns, *corrections]), exported)
    return list({one.id: one for one in (*corrections, *mended)}.values())


def _check_entries(stored: _Stored) -> None:
    notes, alerts, scores = stored.notes, stored.note_alerts, stored.scores
    entries: list[Entry] = [*notes, *alerts, *scores]
    values = [value for entry in entries for value in asdict(entry).values()]
    check_years(*(value for value in values if isinstance(value, date)))
    ids = [checked_name("The id of a note or a score", entry.id) for entry in entries]
    referred = {*(note.addendum_to for note in notes), *(alert.note_id for alert in alerts)}
    if (
        len(set(ids)) < len(ids)
        or any(isinstance(value, datetime) and value.tzinfo is None for value in values)
        or not referred <= {None, *(note.id for note in notes)}
        or any(bool(note.signed_at) != bool(note.signed_by) for note in notes)
        or any(not 0 <= score.total <= HIGHEST_TOTALS[score.instrument] for score in scores)
    ):
        raise InputError("The export is damaged: a note or a score is incomplete. Export it again.").shown_as(
            "damaged_export"
        )


def restored_consents(patient_id: str, steps: list[ConsentStep], own: list[Consent]) -> list[Consent]:
    """The export's consent steps to add, the latest first. A step never overrules a stored withdrawal."""
    known = {(consent.state, consent.at) for consent in own}
    latest, now = max(own, key=attrgetter("at"), default=None), datetime.now(UTC)
    withdrawn_at = latest.at if latest and latest.state == "withdrawn" else None
    restored = []
    for step in sorted(steps, key=attrgetter("at"), reverse=True):
        # One that is dated in the future would outrank all that the patient decides until then.
        at = min(step.at, now).astimezone(UTC)
        overrules = withdrawn_at and at >= withdrawn_at
        consent_id = digest_of(f"{patient_id} {step.state} {step.at}")
        if not (overrules or (step.state, step.at) in known or any(one.id == consent_id for one in own)):
            restored.append(Consent(consent_id, patient_id, step.state, at, step.by, step.notice))
    return restored


def _is_complete(edit: Correction) -> bool:
    fewest_targets = 2 if edit.kind == "split" and kind_of(next(iter(edit.targets), "")) == "entity" else 1
    return bool(edit.id and len(edit.targets) >= fewest_targets and edit.made_at and edit.made_at.tzinfo)


def _turn(fields: dict[str, Any], profile: Profile) -> Turn:
    turn = shaped("A turn of the export", fields | {"arrival": 0}, Turn)
    arguments = {name: getattr(turn, name) for name in ("text", "said_at", "session", "speaker", "role")}
    return replace(turn, said_at=new_turn(arguments | {"turn_id": turn.id}, profile).said_at)


def _mark(mark: Forgotten) -> Forgotten:
    check_years(mark.said_at)
    checks = (mark.speaker_check, mark.words_check or 0)
    is_placed = mark.session is None or is_imported(mark.session)
    if mark.said_at.tzinfo is None or not is_placed or not all(0 <= check < 256 for check in checks):
        raise InputError(
            "The export is damaged: its record of forgotten turns cannot be read. Export it again."
        ).shown_as("damaged_export")
    return replace(mark, id=checked_name("A mark's id", mark.id), said_at=mark.said_at.astimezone(UTC))


def _fields(record: Struct, without: str) -> dict[str, Any]:
    return {name: value for name, value in asdict(record).items() if name != without}

"""The commands that take in what was said. Whatever else happens, a risk flag is shown."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import typer
from rich.console import RenderableType

from graphcore.cli import show_personal, show_recall
from graphcore.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Born,
    Country,
    Language,
    PatientId,
    Store,
    Timezone,
    day_option,
    opened,
    time_option,
    zone_of,
)
from graphcore.cli.terminal import (
    counted,
    entry,
    interruptible,
    joined,
    note,
    plain,
    show,
    show_json,
    tracked,
    working,
)
from graphcore.errors import InputError, ModelError
from graphcore.formats.importer import Export, Turns, read_file
from graphcore.formats.stamps import DateOrder
from graphcore.formats.transcript import ImportOptions
from graphcore.model.truth import Flag, Role
from graphcore.patient import Patient
from graphcore.views import Added

PREVIEWED_TURNS = 6


def add(
    patient_id: PatientId,
    text: Annotated[str, typer.Argument(help="What was said; - reads it from standard input.")],
    said_at: Annotated[datetime | None, time_option("--said-at", "When it was said, if not now.")] = None,
    turn_id: Annotated[
        str | None, typer.Option(help="With an id, adding the turn again changes nothing.")
    ] = None,
    session: Annotated[str | None, typer.Option(help="The session's name.")] = None,
    speaker: Annotated[str | None, typer.Option(help="Who said it.")] = None,
    role: Annotated[Role, typer.Option(help="Only a patient's or companion's words give facts.")] = "patient",
    language: Language = None,
    timezone: Timezone = None,
    country: Country = None,
    born: Born = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Store one turn, and show what it gave."""
    text = sys.stdin.buffer.read().decode("utf-8-sig", "surrogateescape").strip() if text == "-" else text
    with opened(store, create=True) as memory:
        patient = memory.patient(patient_id, language=language, timezone=timezone, country=country, born=born)
        with _flags_shown_on_failure(patient, json), working("Reading"):
            added = patient.add(
                text, said_at=said_at, turn_id=turn_id, session=session, speaker=speaker, role=role
            )
        if json:
            show_json(added)
            return
        gave = [relation for relation in patient.relations() if relation.turn_id == added.turn_id]
        head = f"Stored turn {added.turn_id}." if added.new else f"Turn {added.turn_id} was stored already."
        show(entry(plain(head), *map(show_personal.edge, gave)))
        _show_flags(_raised([added]), patient)


@interruptible()
def import_files(
    patient_id: PatientId,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="Text, Word, subtitles, tables, chats, or one export."),
    ],
    speaker: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The speaker who is the patient.")
    ] = None,
    companion: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A relative or friend who speaks.")
    ] = None,
    day: Annotated[date | None, day_option("--date", "The session's date, where the file has none.")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    prose: Annotated[
        bool, typer.Option("--plain", metavar="", help="All the words are the patient's.")
    ] = False,
    transcript: Annotated[
        str | None, typer.Option(metavar="ID", help="Which one, where a table or tracker holds several.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", metavar="", help="Show how the files are read; store nothing.")
    ] = False,
    language: Language = None,
    timezone: Timezone = None,
    country: Country = None,
    born: Born = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Store whole files: all of them, or nothing. Importing again adds nothing."""
    options = ImportOptions(tuple(speaker or ()), tuple(companion or ()), day, date_order, prose, transcript)
    read = {path: read_file(path, patient_id, options) for path in files}
    exports = [found for found in read.values() if isinstance(found, Export)]
    if exports and len(read) > 1:
        raise InputError("An export restores a whole patient: import it by itself.")
    if not json:
        show(*(_summary(path, found, preview=dry_run) for path, found in read.items()))
    if dry_run:
        if json:
            show_json({str(path): found for path, found in read.items()})
        return

    turns = [turn for found in read.values() if isinstance(found, Turns) for turn in found.turns]
    with opened(store, create=True) as memory:
        patient = memory.patient(patient_id, language=language, timezone=timezone, country=country, born=born)
        with _flags_shown_on_failure(patient, json), working("Importing") as progress:
            if exports:
                added = patient.restore(exports[0].content)
            else:
                added = patient.add_many(tracked(progress, turns, "Reading turns"), consolidate=True)
        new = sum(turn.new for turn in added)
        if json:
            show_json({"added": new, "already_stored": len(added) - new, "flags": _raised(added)})
        else:
            old = f"; {len(added) - new:,} already stored" * (new < len(added))
            show(plain(f"Added {counted(new, 'turn')}{old}.", "bold"))
            _show_flags(_raised(added), patient)
        _warn_of_other_roles(patient, {turn["turn_id"]: turn["role"] for turn in turns})


def _summary(path: Path, found: Turns | Export, *, preview: bool) -> RenderableType:
    """What was decided about the file, so that a wrong speaker or date is seen at once."""
    if isinstance(found, Export):
        return joined(plain(str(path), "bold"), "an export")
    days = sorted({turn["said_at"].date() for turn in found.turns})
    voices = Counter(show_personal.who(turn["role"], turn["speaker"]) for turn in found.turns)
    sessions = len({turn["session"] for turn in found.turns})
    previewed = found.turns[: PREVIEWED_TURNS * preview]
    return entry(
        joined(
            plain(str(path), "bold"),
            f"{days[0]} to {days[-1]}" if len(days) > 1 else str(days[0]),
            counted(sessions, "session") if sessions > 1 else None,
        ),
        joined(*(f"{voice}: {counted(count, 'turn')}" for voice, count in voices.items())),
        *(plain(f"left out: {title}", "dim") for title in found.titles),
        *(joined(plain(turn["role"], "cyan"), turn["text"], by=": ") for turn in previewed),
    )


def _raised(added: Sequence[Added]) -> list[Flag]:
    return list({turn.risk.id: turn.risk for turn in added if turn.risk}.values())


def _show_flags(flags: Sequence[Flag], patient: Patient) -> None:
    if flags:
        show(show_recall.flags(flags, zone_of(patient)))


@contextmanager
def _flags_shown_on_failure(patient: Patient, json: bool) -> Iterator[None]:
    """With no model a turn is still stored and screened."""
    try:
        yield
    except ModelError:
        flags = [flag for flag in patient.flags() if not flag.acknowledged_at]
        if json:
            show_json({"flags": flags})
        else:
            _show_flags(flags, patient)
        raise


def _warn_of_other_roles(patient: Patient, roles: dict[str, Role]) -> None:
    """A stored turn never changes, so importing again with another --speaker mends nothing."""
    kept = patient.view(
        lambda graph: sum(
            graph.turns[turn_id].role != role for turn_id, role in roles.items() if turn_id in graph.turns
        )
    )
    if kept:
        advice = "forget their session, then import again"
        note(
            plain(f"Warning: {counted(kept, 'turn')} kept the role of an earlier import: {advice}.", "yellow")
        )

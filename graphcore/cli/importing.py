"""The command that takes in whole files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import RenderableType

from graphcore.cli import show_personal
from graphcore.cli.adding import flags_shown_on_failure, raised, show_flags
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
from graphcore.errors import InputError
from graphcore.formats.stamps import DateOrder
from graphcore.formats.transcript import ImportOptions
from graphcore.model.truth import Role
from graphcore.patient import Patient
from graphcore.sessions import past_retention
from graphcore.settings import Settings

if TYPE_CHECKING:
    from graphcore.formats.importer import Turns

PREVIEWED_TURNS = 6
WORD_LOCK = "~$"


@interruptible()
def import_files(
    patient_id: PatientId,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="Text, Word, subtitles, tables, chats, a folder of them, or one export."
        ),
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
    from graphcore.formats.importer import Export, Turns, read_file, turns_to_store

    paths = list(dict.fromkeys(_listed(files)))
    names = tuple(speaker or ()), tuple(companion or ())
    largest = Settings.load().largest_import
    options = ImportOptions(
        *names,
        day,
        date_order,
        prose,
        transcript,
        among_others=len(paths) > 1,
        most_characters=None if dry_run else largest,
    )
    read = {path: read_file(path, patient_id, options) for path in paths}
    exports = [found for found in read.values() if isinstance(found, Export)]
    if exports and len(read) > 1:
        raise InputError("An export restores a whole patient: import it by itself.")
    if not json:
        for path, found in read.items():
            show(_summary(path, found if isinstance(found, Turns) else None, preview=dry_run))
    if dry_run:
        if json:
            show_json({str(path): found for path, found in read.items()})
        return

    turns = turns_to_store(read.values(), largest)
    with opened(store, create=True) as memory:
        patient = memory.patient(patient_id, language=language, timezone=timezone, country=country, born=born)
        with flags_shown_on_failure(patient, json), working("Importing") as progress:
            if exports:
                added = patient.restore(exports[0].content)
            else:
                added = patient.add_many(tracked(progress, turns, "Reading turns"), consolidate=True)
        new = sum(turn.new for turn in added)
        if json:
            show_json({"added": new, "already_stored": len(added) - new, "flags": raised(added)})
        else:
            old = f"; {len(added) - new:,} already stored" * (new < len(added))
            show(plain(f"Added {counted(new, 'turn')}{old}.", "bold"))
            show_flags(raised(added), patient)
        _warn_of_other_roles(patient, {turn["turn_id"]: turn["role"] for turn in turns})
        days = memory.settings.retention_days
        if old_turns := past_retention((turn.said_at for turn in added), days):
            warning = f"{counted(old_turns, 'turn')} will soon be forgotten: turns are kept for {days} days"
            note(plain(f"Warning: {warning} after they were said.", "yellow"))


def _listed(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder stands for the files in it that can be imported, but not for those in folders below."""
    from graphcore.formats.importer import READERS

    for path in paths:
        if not path.is_dir():
            # Word keeps one beside each open document, and a pattern such as *.docx finds it.
            yield from [path] * (not path.name.startswith(WORD_LOCK) or len(paths) == 1)
            continue
        inside = sorted(one for one in path.iterdir() if not one.name.startswith((".", WORD_LOCK)))
        readable = [one for one in inside if one.is_file() and one.suffix and one.suffix.lower() in READERS]
        if not readable:
            raise InputError(f"{path} holds no file that can be imported.")
        for other in sorted(set(inside) - set(readable)):
            note(plain(f"Left out: {other}", "yellow"))
        yield from readable


def _summary(path: Path, found: "Turns | None", *, preview: bool) -> RenderableType:
    """What was decided about the file, so that a wrong speaker or date is seen at once. None is an export."""
    if found is None:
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

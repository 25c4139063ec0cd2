"""`import`: previews and stores whole files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec import structs

from graphcore.cli.commands.add import flags_shown_on_failure, raised_flags, show_flags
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
from graphcore.cli.prompts import (
    AllowFuture,
    NewPatient,
    confirmed,
    how_to_answer,
    questions_about,
    warn_if_no_numbers,
)
from graphcore.cli.terminal import (
    counted,
    interruptible,
    note,
    plain,
    show,
    show_json,
    tracked,
    working,
)
from graphcore.clinic.confirmation import VERSIONS, Answers, Question, given_answers
from graphcore.errors import InputError
from graphcore.importers.timestamps import DateOrder
from graphcore.importers.transcript import Export, ImportOptions
from graphcore.language.names import language_names
from graphcore.memory import Memory
from graphcore.model.transcript import Turns
from graphcore.pipeline.retention import past_retention
from graphcore.settings import Settings
from graphcore.store.connect import store_file

if TYPE_CHECKING:
    from graphcore.pipeline.importing.plan import Imported, Plan

WORD_LOCK = "~$"
"""How the name starts of the lock file that Word keeps beside each open document."""


@interruptible()
def import_files(
    patient_id: PatientId,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE", help="Text, Word, PDF, subtitles, tables, chats, a folder of them, or one export."
        ),
    ],
    speaker: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The speaker who is the patient.")
    ] = None,
    companion: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A relative or friend who speaks.")
    ] = None,
    clinician: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A clinician who speaks. Not screened for risk.")
    ] = None,
    day: Annotated[date | None, day_option("--date", "The session's date, where the file has none.")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    prose: Annotated[
        bool, typer.Option("--plain", metavar="", help="All the words are the patient's.")
    ] = False,
    transcript: Annotated[
        str | None, typer.Option(metavar="ID", help="Which conversation to take, if the file holds several.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", metavar="", help="Show how the files are read; store nothing.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", metavar="", help="A corrected file replaces its stored session.")
    ] = False,
    keep_both: Annotated[
        bool,
        typer.Option(
            "--keep-both", metavar="", help="Keep a file that resembles a stored session as a second one."
        ),
    ] = False,
    keep_stored: Annotated[
        bool, typer.Option("--keep-stored", metavar="", help="Where they differ, the stored session stays.")
    ] = False,
    bring_back: Annotated[
        bool, typer.Option("--bring-back", metavar="", help="Import turns that were forgotten, too.")
    ] = False,
    same_person: Annotated[
        bool,
        typer.Option(
            "--same-person", metavar="", help="It is this patient, though the file uses another name."
        ),
    ] = False,
    allow_future: AllowFuture = False,
    new_patient: NewPatient = False,
    language: Language = None,
    timezone: Timezone = None,
    country: Country = None,
    born: Born = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Store whole files: all of them, or nothing. Importing again adds only what is new."""
    from graphcore.cli.render_import import file_summary, outcome
    from graphcore.importers.importer import read_file, request_for

    chosen = [one for one, given in zip(VERSIONS, (replace, keep_both, keep_stored), strict=True) if given]
    if len(chosen) > 1:
        raise InputError("Give only one of --replace, --keep-both and --keep-stored.")
    answers: Answers = given_answers(
        same_person=same_person,
        allow_future=allow_future,
        new_patient=new_patient,
        versions=next(iter(chosen), None),
    )
    paths = list(dict.fromkeys(_listed(files)))
    options = ImportOptions(
        speakers=tuple(speaker or ()),
        companions=tuple(companion or ()),
        clinicians=tuple(clinician or ()),
        day=day,
        date_order=date_order,
        plain=prose,
        transcript=transcript,
        among_others=len(paths) > 1,
        most_characters=None if dry_run else Settings.load().largest_import,
    )
    read = [(str(path), read_file(path, patient_id, options)) for path in paths]
    request = request_for(read, options, answers, bring_back=bring_back, other_patients=())

    with _opened_to_preview(store) if dry_run else opened(store, create=True) as memory:
        request = structs.replace(request, other_patients=memory.patients())
        sets_country = country is not None or not memory.clinic.has_patient(patient_id)
        patient = memory.patient(
            patient_id, language=language, timezone=timezone, country=country, born=born, allow_future=True
        )
        plan, about_the_patient = patient.plan_import(request), questions_about(memory, patient_id, born)
        if not json:
            show(*(file_summary(file, plan.zone, preview=dry_run) for file in plan.files))
        if dry_run:
            _show_preview(plan, about_the_patient, answers, dict(read) if json else None)
            return
        # An answer about one file can raise a question about the next.
        questions = [*about_the_patient, *plan.questions]
        while any(question.answer(answers) is None for question in questions):
            answers = confirmed(questions, answers, partial(_explain, plan))
            request = structs.replace(request, answers=answers)
            plan = patient.plan_import(request)
            questions = plan.questions
        with flags_shown_on_failure(patient, json), working("Importing") as progress:
            imported = patient.import_files(request, lambda turns: tracked(progress, turns, "Reading turns"))
        if json:
            show_json(_as_json(imported, plan))
        else:
            show(*outcome(imported))
            show_flags(raised_flags(imported), patient)
        _warn_of_unread(imported)
        if sets_country:
            warn_if_no_numbers(memory, patient_id)
        days = memory.settings.retention_days
        if old_turns := past_retention((turn.said_at for turn in imported), days):
            warning = f"{counted(old_turns, 'turn')} will soon be forgotten: turns are kept for {days} days"
            note(plain(f"Warning: {warning} after they were said.", "yellow"))


def _warn_of_unread(imported: "Imported") -> None:
    if unread := [turn.unread_languages for turn in imported if turn.unread_languages]:
        names = language_names(sorted({code for codes in unread for code in codes}), "en")
        warning = f"{counted(len(unread), 'turn')} with words in {names}, which are stored but gave no facts"
        note(plain(f"Warning: {warning}.", "yellow"))


@contextmanager
def _opened_to_preview(store: str) -> Iterator[Memory]:
    """Open the store or, if its file does not exist, a temporary one. A preview must create nothing."""
    file = store_file(store)
    with TemporaryDirectory() as folder:
        location = str(Path(folder) / "empty.db") if file and not file.exists() else store
        with opened(location, create=True) as memory:
            yield memory


def _show_preview(
    plan: "Plan",
    about_the_patient: list[Question],
    answers: Answers,
    as_json: dict[str, Turns | Export] | None,
) -> None:
    """Show the questions that the import would ask and, given `as_json`, the files as they were read."""
    if as_json is not None:
        show_json(as_json)
    for question in [*about_the_patient, *plan.questions]:
        if question.answer(answers) is None:
            note(plain(f"{question.text()} {how_to_answer(question)}", "yellow"))
        if as_json is None:
            _explain(plan, question)


def _explain(plan: "Plan", question: Question) -> None:
    from graphcore.cli.render_import import differences

    for file in plan.files:
        show(*differences(file, question.id))


def _as_json(imported: "Imported", plan: "Plan") -> dict[str, object]:
    """The result for `--json`. Only "added", "already_stored" and "flags" are always present."""
    result: dict[str, object] = {name: imported.counts[name] for name in ("added", "already_stored")}
    result |= {"flags": raised_flags(imported), **imported.changes}
    if imported.lost_flags:
        result["lost_flags"] = imported.lost_flags
    if doubts := {file.name: file.doubts for file in plan.files if file.doubts}:
        result["doubts"] = doubts
    return result


def _listed(paths: Sequence[Path]) -> Iterator[Path]:
    """The files to import. A folder stands for the importable files directly in it."""
    from graphcore.importers.formats import READERS

    for path in paths:
        if not path.is_dir():
            # A pattern such as *.docx also finds Word's lock files.
            if not path.name.startswith(WORD_LOCK) or len(paths) == 1:
                yield path
            continue
        inside = sorted(one for one in path.iterdir() if not one.name.startswith((".", WORD_LOCK)))
        readable = [one for one in inside if one.is_file() and one.suffix and one.suffix.lower() in READERS]
        if not readable:
            raise InputError(f"{path} holds no file that can be imported.")
        for other in sorted(set(inside) - set(readable)):
            note(plain(f"Left out: {other}", "yellow"))
        yield from readable

"""Commands for sessions and notes: `sessions`, `notes`, and the subcommands of `note`."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer
from rich.console import RenderableType

from graphcore.cli.options import DEFAULT_STORE, AsJson, PatientId, Store, day_option, stored_patient
from graphcore.cli.prompts import Yes, confirm
from graphcore.cli.terminal import (
    counted,
    entry,
    joined,
    keep_output_private,
    listing,
    note,
    plain,
    printable,
    show,
    show_json,
    show_result,
)
from graphcore.clinic.translations import words
from graphcore.clinical.note_draft import DraftForm
from graphcore.clinical.sessions import Session
from graphcore.errors import InputError
from graphcore.exporters.notes import note_as_text, note_as_word
from graphcore.model.entries import Note, NoteAlert
from graphcore.model.parse import LANGUAGES, Language
from graphcore.patient import Patient
from graphcore.store.private_files import write_private

NoteId = Annotated[str, typer.Argument(metavar="NOTE", help="Its id, from `notes`.")]
By = Annotated[str, typer.Option(help="Your name.")]
Headings = Annotated[Language, typer.Option("--language", help="The language of the headings.")]
OfSession = Annotated[str | None, typer.Option(help="A session's id, from `sessions`.")]
OfPerson = Annotated[str | None, typer.Option(help="A person's id, from `people --ids`.")]
Revision = Annotated[int, typer.Option(help="The revision that you read, from `notes`.")]
Words = Annotated[str | None, typer.Argument(metavar="TEXT", help="Without it, give --file.")]
File = Annotated[Path | None, typer.Option("--file", "-f", help="A UTF-8 text file, or - for the input.")]

commands = typer.Typer(help="Draft, write, sign and print a note.", no_args_is_help=True)


def sessions(
    patient_id: PatientId,
    day: Annotated[date | None, day_option("--day", "Only those of this day.")] = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """The sessions, the latest first. `turns --session` shows one."""
    with stored_patient(store, patient_id) as patient:
        found = [one for one in patient.sessions() if day is None or one.day <= day <= one.last_day]
    show_result(found, json, lambda found: listing([*map(_session, found)], empty="No sessions."))


def notes(
    patient_id: PatientId,
    session: OfSession = None,
    person: OfPerson = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """The clinicians' notes, with their ids, and which of them quote forgotten words."""
    with stored_patient(store, patient_id) as patient:
        found, alerts = patient.notes.all(session=session, person=person), patient.notes.alerts()
    show_result(found, json, lambda found: listed(found, alerts))


@commands.command()
def draft(
    patient_id: PatientId,
    session: Annotated[str | None, typer.Option(help="From `sessions`. By default the latest.")] = None,
    form: Annotated[DraftForm, typer.Option(help="The note's form.")] = "soap",
    language: Headings = "en",
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Print a session's draft, to edit in a file and give to `write`. Nothing is stored."""
    with stored_patient(store, patient_id) as patient:
        found = patient.draft_note(session, form=form, language=language)
    keep_output_private()
    if json:
        show_json(found)
        return
    _print_text(_with_headings(found.sections, language))
    note(f"This is the draft for session {found.session}.")


@commands.command()
def write(
    patient_id: PatientId,
    by: By,
    text: Words = None,
    file: File = None,
    session: OfSession = None,
    person: OfPerson = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Store a note, unsigned. A text with a draft's headings is a SOAP or DAP note, and any other is free."""
    sections = _sections(_given(text, file))
    with stored_patient(store, patient_id) as patient:
        _show(patient.notes.write(sections, by=by, session=session, person=person), json)


@commands.command()
def edit(
    patient_id: PatientId,
    note_id: NoteId,
    by: By,
    revision: Revision,
    text: Words = None,
    file: File = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Replace an unsigned note's text, or the sections given. `show --editable` prints what to start from."""
    given = _given(text, file)
    with stored_patient(store, patient_id) as patient:
        sections = given if patient.notes.get(note_id).form == "free" else _sections(given)
        _show(patient.notes.edit(note_id, sections, by=by, revision=revision), json)


@commands.command()
def sign(
    patient_id: PatientId,
    note_id: NoteId,
    by: By,
    revision: Revision,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Sign a note. It can then never be changed or deleted."""
    with stored_patient(store, patient_id) as patient:
        _show(patient.notes.sign(note_id, by=by, revision=revision), json)


@commands.command()
def addendum(
    patient_id: PatientId,
    note_id: NoteId,
    by: By,
    text: Words = None,
    file: File = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Add later words to a signed note, and sign them."""
    given = _given(text, file)
    with stored_patient(store, patient_id) as patient:
        _show(patient.notes.add_addendum(note_id, given, by=by), json)


@commands.command("show")
def show_note(
    patient_id: PatientId,
    note_id: NoteId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file: Word if it ends in .docx, else text.")
    ] = None,
    editable: Annotated[bool, typer.Option("--editable", help="Only its text, for `edit`.")] = False,
    language: Headings = "en",
    store: Store = DEFAULT_STORE,
) -> None:
    """Print a note with its addenda and signatures, or save it as Word."""
    with stored_patient(store, patient_id) as patient:
        if output and output.suffix.lower() == ".docx":
            write_private(output, note_as_word(patient, note_id, language))
        elif output:
            write_private(output, _text(patient, note_id, language, editable=editable).encode())
        else:
            keep_output_private()
            _print_text(_text(patient, note_id, language, editable=editable))
    if output:
        note(f"Wrote {output}.")


@commands.command()
def delete(patient_id: PatientId, note_id: NoteId, yes: Yes = False, store: Store = DEFAULT_STORE) -> None:
    """Remove an unsigned note for good."""
    with stored_patient(store, patient_id) as patient:
        found = patient.notes.get(note_id)
        if not (yes or found.signed_at):
            confirm(f"Delete this note, last saved by {found.edited_by}, for good?")
        patient.notes.delete(note_id, revision=found.revision)
    show(plain("Deleted."))


@commands.command()
def acknowledge(patient_id: PatientId, note_id: NoteId, by: By, store: Store = DEFAULT_STORE) -> None:
    """Record that you have seen that a note quotes forgotten words."""
    with stored_patient(store, patient_id) as patient:
        found = patient.notes.get(note_id)
        for alert in patient.notes.alerts():
            if alert.note_id == found.id:
                patient.notes.acknowledge(alert.id, by=by)
    _show(found, json=False)


def listed(found: list[Note], alerts: list[NoteAlert]) -> RenderableType:
    texts = words("en")

    def described(one: Note) -> RenderableType:
        state = f"signed by {one.signed_by}" if one.signed_at else f"not signed, revision {one.revision}"
        head = joined(
            plain(texts["note_forms"][one.form], "bold"),
            str(one.day or one.made_at.date()),
            one.person_name,
            state,
        )
        warnings = (
            plain(texts["note_alerts"][alert.cause].format(day=alert.forgotten_at.date()), "yellow")
            for alert in alerts
            if alert.note_id == one.id
        )
        return entry(head, (one.text and plain(one.text)) or None, *warnings, plain(one.id, "dim"))

    return listing([*map(described, found)], empty="No notes.")


def _show(found: Note, json: bool) -> None:
    show_result(found, json, lambda found: listed([found], []))


def _session(one: Session) -> RenderableType:
    texts = words("en")
    head = joined(
        plain(" to ".join(map(str, dict.fromkeys((one.day, one.last_day)))), "bold"),
        texts["session_kinds"][one.kind],
        counted(one.turns, "turn"),
        plain(counted(one.flags, "risk flag"), "red") if one.flags else None,
        one.note and texts["sessions"][one.note],
    )
    return entry(head, plain(one.id, "dim"))


def _text(patient: Patient, note_id: str, language: Language, *, editable: bool) -> str:
    if not editable:
        return note_as_text(patient, note_id, language)
    found = patient.notes.get(note_id)
    return found.text or _with_headings(found.sections, language)


def _print_text(text: str) -> None:
    """Print without wrapping, so that the text can be edited and given back."""
    print(*("\t".join(map(printable, line.split("\t"))) for line in text.splitlines()), sep="\n")


def _given(text: str | None, file: Path | None) -> str:
    if (text is None) == (file is None):
        raise InputError("Give the note either as a text or with --file, but not both.")
    if text is not None or file is None:
        return text or ""
    from graphcore.importers.decoding import decoded

    return decoded(sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes())


def _with_headings(sections: dict[str, str], language: Language) -> str:
    names = words(language)["note_sections"]
    return "\n".join(f"# {names[name]}\n{text}\n" for name, text in sections.items())


def _sections(text: str) -> dict[str, str]:
    """Part a text at headings such as "# Plan", in any language. One that opens otherwise is a free note."""
    names = {
        f"# {heading}".casefold(): name
        for language in LANGUAGES
        for name, heading in words(language)["note_sections"].items()
    }
    lines = text.strip().splitlines()
    if not lines or lines[0].strip().casefold() not in names:
        return {"text": text}
    sections: dict[str, list[str]] = {}
    for line in lines:
        if name := names.get(line.strip().casefold()):
            current = sections.setdefault(name, [])
        else:
            current.append(line)
    return {name: "\n".join(held).strip("\n") for name, held in sections.items()}

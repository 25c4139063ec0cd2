"""The command `genogram`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import RenderableType

from graphcore.cli import terminal
from graphcore.cli.options import DEFAULT_STORE, AsJson, Now, PatientId, Store, WithIds, stored_patient
from graphcore.errors import InputError
from graphcore.model.parse import Language
from graphcore.store.private_files import write_private

if TYPE_CHECKING:
    from graphcore.clinical.genogram.records import Genogram


def genogram(
    patient_id: PatientId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Draw it in a new .svg file that only you can read.")
    ] = None,
    language: Annotated[Language | None, typer.Option(help="By default the patient's.")] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Only the family tree: nothing clinical.")] = False,
    ids: WithIds = False,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """The family: generations, couples, deaths, the household, ties and illness."""
    if output and output.suffix.lower() != ".svg":
        raise InputError("The genogram is drawn as SVG. Give a file name that ends in .svg.")
    with stored_patient(store, patient_id) as patient:
        family = patient.genogram(now=now, language=language, plain=plain)
    if output:
        write_private(output, family.svg().encode())
        terminal.note(f"Wrote {output}.")
    if json or not output:
        terminal.show_result(family, json, lambda found: _in_words(found, ids))


def _in_words(family: "Genogram", ids: bool) -> RenderableType:
    entries = [
        terminal.entry(
            terminal.plain(line),
            *(terminal.plain(f"“{said.words}” {said.day}", "dim") for said in member.quotes[:1]),
            terminal.plain(f"entered on {member.entered.day}", "dim") if member.entered else None,
            terminal.plain(member.id, "dim") if ids and not member.placeholder else None,
        )
        for member, line in zip(family.members, family.describe(), strict=True)
    ]
    if family.unplaced:
        entries.append(terminal.plain(f"Not drawn: {', '.join(one.label for one in family.unplaced)}"))
    has_relatives = len(entries) > 1
    return terminal.listing(entries if has_relatives else [], empty="No relative has been mentioned yet.")

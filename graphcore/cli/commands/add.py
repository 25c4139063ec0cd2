"""`add`: stores one turn. Its risk flags are shown even if the command fails."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from graphcore.cli import render
from graphcore.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Born,
    Country,
    Language,
    PatientId,
    Store,
    Timezone,
    opened,
    time_option,
)
from graphcore.cli.prompts import AllowFuture, NewPatient, confirmed, confirmed_patient, warn_if_no_numbers
from graphcore.cli.terminal import (
    entry,
    plain,
    show,
    show_json,
    working,
)
from graphcore.clinic.confirmation import future_session, given_answers
from graphcore.clinic.media import read_medium
from graphcore.errors import InputError, ModelError
from graphcore.model.sessions import todays_stories
from graphcore.model.truth import Flag, Role, gravest_first
from graphcore.model.validation import LONGEST_TEXT, checked_name
from graphcore.patient import Patient
from graphcore.search.views import Added, relation_view

LARGEST_PIPED = 5 * LONGEST_TEXT
"""The most bytes read from standard input: four for each character, and room for white space."""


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
    photo: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="A photo or a video that belongs to it.")
    ] = None,
    language: Language = None,
    timezone: Timezone = None,
    country: Country = None,
    born: Born = None,
    allow_future: AllowFuture = False,
    new_patient: NewPatient = False,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Store one turn, and show what it gave."""
    text = typed_text(text)
    media = [read_medium(path) for path in photo or ()]
    if media and session is None:
        session = todays_stories()
    answers = given_answers(new_patient=new_patient, allow_future=allow_future)
    if said_at:
        confirmed(future_session(said_at.date(), said_at.tzinfo), answers)
    with opened(store, create=True) as memory:
        sets_country = country is not None or not memory.clinic.has_patient(patient_id)
        patient = confirmed_patient(
            memory, patient_id, answers, language=language, timezone=timezone, country=country, born=born
        )
        with flags_shown_on_failure(patient, json), working("Reading"):
            added = patient.add(
                text, said_at=said_at, turn_id=turn_id, session=session, speaker=speaker, role=role
            )
        if json:
            show_json(added)
        else:
            _show_added(added, patient)
        for data in media:
            patient.album.add(added.turn_id, data)
        if sets_country:
            warn_if_no_numbers(memory, patient_id)


def typed_text(argument: str) -> str:
    """The words of a turn, given as an argument or, for "-", on standard input."""
    return checked_name("The turn", _piped_text() if argument == "-" else argument, LONGEST_TEXT)


def _piped_text() -> str:
    data = sys.stdin.buffer.read(LARGEST_PIPED + 1)
    if len(data) > LARGEST_PIPED:
        raise InputError(f"The turn has over {LONGEST_TEXT:,} characters, the limit: import it as a file.")
    return data.decode("utf-8-sig", "surrogateescape").strip()


def _show_added(added: Added, patient: Patient) -> None:
    # An edge does not show its weight, which takes the whole history to work out.
    gave = patient.view(lambda graph: [relation_view(graph, one, weight=0) for one in added.relations])
    head = f"Stored turn {added.turn_id}." if added.new else f"Turn {added.turn_id} was stored already."
    show(entry(plain(head), *map(render.edge, gave), render.unread(added.unread_languages)))
    show_flags(raised_flags([added]), patient)


def raised_flags(added: Sequence[Added]) -> list[Flag]:
    """The risk flags of these turns, gravest first."""
    return gravest_first({flag.id: flag for turn in added for flag in turn.flags}.values())


def show_flags(flags: Sequence[Flag], patient: Patient) -> None:
    if flags:
        show(render.flags(flags, patient))


@contextmanager
def flags_shown_on_failure(patient: Patient, json: bool) -> Iterator[None]:
    """If the model fails, show the open flags before the error: the turn was still stored and screened."""
    try:
        yield
    except ModelError:
        flags = [flag for flag in patient.flags() if not flag.acknowledged_at]
        if json:
            show_json({"flags": flags})
        else:
            show_flags(flags, patient)
        raise

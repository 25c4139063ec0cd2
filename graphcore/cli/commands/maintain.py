"""Commands that maintain or remove what is stored about patients.

They are `details`, `consolidate`, `rebuild`, `forget`, `erase` and `expire`.
"""

from collections.abc import Mapping
from functools import partial
from typing import Annotated

import typer

from graphcore.cli.commands.notes import listed
from graphcore.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Country,
    Language,
    PatientId,
    Store,
    Timezone,
    opened,
    stored_patient,
    zone_of,
)
from graphcore.cli.prompts import (
    AllowFuture,
    Yes,
    confirm,
    confirmed,
    warn_if_no_numbers,
)
from graphcore.cli.terminal import counted, plain, show, show_json, table, working
from graphcore.clinic.confirmation import ConfirmationNeeded
from graphcore.errors import InputError
from graphcore.model.truth import STATED, Profile, Turn
from graphcore.patient import Patient
from graphcore.pipeline.retention import Expiry

ENTRIES = {"notes": "note", "scores": "score"}
"""The fields of an `Expiry` that count what clinicians entered, each with its noun."""


def consolidate(patient_id: PatientId, store: Store = DEFAULT_STORE) -> None:
    """Settle the topics and the timeline, after turns were added one by one."""
    with stored_patient(store, patient_id) as patient:
        with working("Consolidating"):
            patient.consolidate()
        _show_size("Consolidated", patient)


def rebuild(patient_id: PatientId, store: Store = DEFAULT_STORE) -> None:
    """Derive everything again from the turns, as after an upgrade."""
    with stored_patient(store, patient_id) as patient:
        with working("Rebuilding"):
            patient.rebuild()
        _show_size("Rebuilt", patient)


def forget(
    patient_id: PatientId,
    turn_ids: Annotated[
        list[str] | None, typer.Argument(metavar="TURN", help="Ids, from `search` or `turns`.")
    ] = None,
    session: Annotated[str | None, typer.Option(help="Every turn of this session, from `sessions`.")] = None,
    store: Store = DEFAULT_STORE,
) -> None:
    """Remove turns for good, with all that came from them."""
    if bool(turn_ids) == (session is not None):
        raise InputError("Say what to forget: give either the ids of turns or --session, but not both.")
    with stored_patient(store, patient_id) as patient, working("Forgetting"):
        turn_ids = turn_ids or [turn.id for turn in patient.session(session or "")]
        quoting = patient.forget(*turn_ids)
    show(plain(f"Forgot {counted(len(set(turn_ids)), 'turn')}."))
    if quoting:
        show(
            plain("These notes quote what was forgotten, and stay as they are:", "yellow"),
            listed(quoting, []),
        )


def erase(
    patient_id: PatientId,
    yes: Yes = False,
    store: Store = DEFAULT_STORE,
) -> None:
    """Remove a patient for good."""
    with stored_patient(store, patient_id) as patient:
        if not yes:
            count = patient.view(lambda graph: len(graph.turns), [Turn])
            confirm(f"Erase {patient_id} and their {counted(count, 'turn')} for good?")
        patient.erase()
    show(plain(f"Erased {patient_id}."))


def expire(
    days: Annotated[
        int | None,
        typer.Option(min=1, help="Use this period instead of the setting. It asks before forgetting."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", metavar="", help="Show what is due; forget nothing.")
    ] = False,
    yes: Yes = False,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Forget every patient's turns, notes and scores that are older than the retention period."""
    with opened(store) as memory:
        if days is None and memory.settings.retention_days is None:
            raise InputError(
                "No retention period is set: give --days, or set retention_days in the settings."
            )
        if days and not (yes or dry_run):
            due = [one for one in memory.apply_retention(days=days, dry_run=True) if _what_goes([one])]
            if due:
                confirm(f"Forget {_what_goes(due)} of {counted(len(due), 'patient')} for good?")
        with working("Applying the retention period"):
            expiries = memory.apply_retention(days=days, dry_run=dry_run)
    if json:
        show_json(expiries)
        return
    headings = ("Patient", "Due" if dry_run else "Forgotten", "Held by an open flag", "")
    rows = (
        (
            one.patient_id,
            str(one.forgotten),
            str(one.held or ""),
            "; ".join(
                filter(None, (_what_goes([one], ENTRIES), "no turn left: see `erase`" if one.emptied else ""))
            ),
        )
        for one in expiries
    )
    show(table(headings, rows, empty="Nothing is that old."))


def _what_goes(expiries: list[Expiry], nouns: Mapping[str, str] = {"forgotten": "turn"} | ENTRIES) -> str:
    totals = {noun: sum(getattr(one, field) for one in expiries) for field, noun in nouns.items()}
    return " and ".join(counted(total, noun) for noun, total in totals.items() if total)


def details(
    patient_id: PatientId,
    language: Language = None,
    timezone: Timezone = None,
    country: Country = None,
    born: Annotated[
        str | None, typer.Option(metavar="YYYY-MM-DD", help="The patient's date of birth.")
    ] = None,
    allow_future: AllowFuture = False,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Show or change a patient's details. An empty value, as in --born "", clears one."""
    with opened(store) as memory:
        with_details = partial(
            memory.patient, patient_id, language=language, timezone=timezone, country=country, born=born
        )
        try:
            patient = with_details(allow_future=allow_future)
        except ConfirmationNeeded as needed:
            confirmed(needed.questions, {})
            patient = with_details(allow_future=True)
        # This raises for an unknown patient, so that a mistyped id does not create one.
        zone_of(patient)
        if any(given is not None for given in (language, timezone, country, born)):
            with working("Saving"):
                patient.save()
        stored = patient.view(
            lambda graph: {name: getattr(graph.profile, name) for name in STATED}, [Profile]
        )
        warn_if_no_numbers(memory, patient_id)
    if json:
        show_json(stored)
    else:
        show(*(plain(f"{name}: {value or 'not given'}") for name, value in stored.items()))


def _show_size(done: str, patient: Patient) -> None:
    events, topics = patient.view(lambda graph: (len(graph.events), len(graph.topics)))
    show(plain(f"{done}: {counted(events, 'event')} in {counted(topics, 'topic')}."))

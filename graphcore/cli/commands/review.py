"""Commands for review: `flags`, `acknowledge`, `review`, `correct`, `corrections` and `undo`."""

from datetime import date
from typing import Annotated, Literal, get_args

import typer

from graphcore.cli import render
from graphcore.cli.options import (
    DEFAULT_STORE,
    AsJson,
    PatientId,
    Store,
    day_option,
    stored_patient,
)
from graphcore.cli.terminal import (
    plain,
    show,
    show_json,
    show_result,
    working,
)
from graphcore.model.claims import ENTERED_FIELDS
from graphcore.model.truth import Correction, in_order_made

Edit = Literal[
    "merge", "split", "rename", "redate", "retheme", "pin", "do-not-raise",
    "confirm", "reject", "claim", "born", "died", "alive", "role", "no-person", "define", "tie", "sex",
    "relative", "progress", "unplot",
    "include", "leave-out",
]  # fmt: skip


def flags(patient_id: PatientId, store: Store = DEFAULT_STORE, json: AsJson = False) -> None:
    """The risk flags: the open ones first, and among those the gravest."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.flags(), json, lambda found: render.flags(found, patient))


def acknowledge(
    patient_id: PatientId,
    flag_id: Annotated[str, typer.Argument(metavar="FLAG", help="Its id, from `flags`.")],
    by: Annotated[str, typer.Option(help="Your name.")],
    false_alarm: Annotated[
        bool, typer.Option("--false-alarm", help="The words show no risk: let replies and the book use them.")
    ] = False,
    store: Store = DEFAULT_STORE,
) -> None:
    """Record that a clinician has seen a risk flag."""
    with stored_patient(store, patient_id) as patient:
        flag = patient.acknowledge(flag_id, by=by, false_alarm=false_alarm)
        show(render.flags([flag], patient))


def review(patient_id: PatientId, store: Store = DEFAULT_STORE, json: AsJson = False) -> None:
    """The doubtful merges, dates and claims, which `correct` settles."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.review(), json, render.doubts)


def correct(
    patient_id: PatientId,
    kind: Annotated[Edit, typer.Argument(metavar="KIND", help=f"{', '.join(get_args(Edit))}.")],
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="From `review`, or a read with --ids. For the patient, none."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(
            "--name",
            "--value",
            help="A new name, a topic's id or a new theme, a claim's value, role, meaning, tie or sex.",
        ),
    ] = None,
    field: Annotated[str | None, typer.Option(help=f"For claim: {', '.join(ENTERED_FIELDS)}.")] = None,
    amount: Annotated[str | None, typer.Option(help='For claim: such as "50 mg at night".')] = None,
    word: Annotated[
        str | None, typer.Option(help="For define: the patient's word. For relative: the kin term.")
    ] = None,
    died: Annotated[
        bool, typer.Option("--died", help="For relative: they have died. --last gives the day.")
    ] = False,
    illness: Annotated[str | None, typer.Option(help='For relative: such as "diabetes".')] = None,
    first: Annotated[
        date | None, day_option("--first", "For redate, born, died: the earliest day. For claim: since.")
    ] = None,
    last: Annotated[date | None, day_option("--last", "The latest day. For claim: until.")] = None,
    by: Annotated[str | None, typer.Option(help="Your name.")] = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Edit people, claims, events or topics. A correction outlasts every rebuild."""
    edit = {
        "kind": kind.replace("-", "_"),
        "targets": targets or [],
        "field": field,
        "amount": amount,
        "word": word,
        "died": died,
        "illness": illness,
        "name": name,
        "first": first,
        "last": last,
        "by": by,
    }
    with stored_patient(store, patient_id) as patient, working("Correcting"):
        made = patient.correct(edit)
    if json:
        show_json(made)
    else:
        show(render.corrections([made]))


def corrections(patient_id: PatientId, store: Store = DEFAULT_STORE, json: AsJson = False) -> None:
    """The corrections made, with the ids that `undo` takes."""
    with stored_patient(store, patient_id) as patient:
        made = patient.view(lambda graph: list(graph.corrections.values()), [Correction])
    show_result(in_order_made(made), json, render.corrections)


def undo(
    patient_id: PatientId,
    correction_id: Annotated[str, typer.Argument(metavar="CORRECTION", help="Its id, from `corrections`.")],
    store: Store = DEFAULT_STORE,
) -> None:
    """Take back a correction."""
    with stored_patient(store, patient_id) as patient, working("Undoing"):
        patient.undo(correction_id)
    show(plain("Undone."))

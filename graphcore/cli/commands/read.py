"""Commands that only read, from `patients` to `export`."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from graphcore.cli import render
from graphcore.cli.options import (
    DEFAULT_STORE,
    AsJson,
    Count,
    Now,
    PatientId,
    Store,
    WithIds,
    day_option,
    opened,
    stored_patient,
    zone_of,
)
from graphcore.cli.terminal import (
    counted,
    keep_output_private,
    note,
    plain,
    show,
    show_bytes,
    show_json,
    show_result,
    table,
)
from graphcore.errors import ModelError
from graphcore.exporters.documents import CONTENT_TYPES
from graphcore.exporters.formats import FormatName, exported, format_of
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph
from graphcore.model.personal import Status
from graphcore.model.truth import Role, Turn
from graphcore.store.private_files import write_private


def patients(store: Store = DEFAULT_STORE, json: AsJson = False) -> None:
    """List the patients, those with open flags first."""
    with opened(store) as memory:
        counts = {one: len(found) for one, found in memory.open_flags(memory.patients()).items()}
    ordered = sorted(counts, key=lambda patient_id: (not counts[patient_id], patient_id))
    if json:
        show_json([{"id": patient_id, "open_flags": counts[patient_id]} for patient_id in ordered])
    else:
        rows = ((patient_id, plain(str(counts[patient_id] or ""), "bold red")) for patient_id in ordered)
        show(table(("Patient", "Open flags"), rows, empty="No patients yet."))


def brief(patient_id: PatientId, now: Now = None, store: Store = DEFAULT_STORE, json: AsJson = False) -> None:
    """What to know before a session."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.brief(now=now), json, lambda found: render.brief(found, patient))


def face_sheet(
    patient_id: PatientId,
    ids: WithIds = False,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Standing facts such as home, work and medicines, with their words."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.face_sheet(now=now), json, lambda found: render.face_sheet(found, ids=ids))


def search(
    patient_id: PatientId,
    query: Annotated[
        str, typer.Argument(help='Words or a question, in any of the languages; "" to only filter.')
    ],
    count: Count = 10,
    person: Annotated[str | None, typer.Option(help="Only about this name or kin term.")] = None,
    since: Annotated[date | None, day_option("--since", "Only said or happened from this day on.")] = None,
    until: Annotated[date | None, day_option("--until", "Only said or happened up to this day.")] = None,
    status: Annotated[Status | None, typer.Option(help="Only with a relation of this status.")] = None,
    topic: Annotated[
        str | None, typer.Option(help="Only in this topic: part of its label, or its id.")
    ] = None,
    role: Annotated[
        Role | None, typer.Option(help="Only this role's turns, not patient and companion.")
    ] = None,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Find what was said. A question also gets its answer."""
    given = {"person": person, "since": since, "until": until, "status": status, "topic": topic}
    filters = given | ({"roles": (role,)} if role else {})
    with stored_patient(store, patient_id) as patient:
        hits = patient.search(query, count, now=now, **filters)
        try:
            if not json and (found := patient.answer(query, now=now, **filters)):
                show(render.answer(found))
        except ModelError as error:
            note(plain(f"No answer could be looked for. {error}", "yellow"))
        show_result(hits, json, lambda found: patient.view(partial(render.hits, found), [Turn]))


def answer(
    patient_id: PatientId,
    question: Annotated[str, typer.Argument(help="A question, in any of the languages.")],
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """Answer a question in a few words, with the quotations behind them."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.answer(question, now=now), json, render.answer)


def recent(
    patient_id: PatientId,
    count: Count = 5,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """The relations that weigh most, after decay."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.recent(count, now=now), json, render.relations)


def graph(
    patient_id: PatientId,
    count: Count = 50,
    ids: WithIds = False,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """The personal graph: its latest relations, in the order told."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.relations(now=now)[-count:], json, lambda found: render.relations(found, ids=ids))


def people(
    patient_id: PatientId, ids: WithIds = False, store: Store = DEFAULT_STORE, json: AsJson = False
) -> None:
    """Who's who in the patient's life."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.people(), json, lambda found: render.people(found, zone_of(patient), ids=ids))


def tree(
    patient_id: PatientId, ids: WithIds = False, store: Store = DEFAULT_STORE, json: AsJson = False
) -> None:
    """The life-story tree: topics and their events."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.tree(), json, lambda found: render.tree(found, title=patient_id, ids=ids))


def timeline(
    patient_id: PatientId, ids: WithIds = False, store: Store = DEFAULT_STORE, json: AsJson = False
) -> None:
    """The events in the order in which they happened."""
    with stored_patient(store, patient_id) as patient:
        show_result(patient.timeline(), json, lambda found: render.timeline(found, ids=ids))


def turns(
    patient_id: PatientId,
    count: Count = 20,
    session: Annotated[str | None, typer.Option(help="All of this session instead, from `sessions`.")] = None,
    store: Store = DEFAULT_STORE,
    json: AsJson = False,
) -> None:
    """The latest turns, with their ids."""

    def read(graph: Graph) -> None:
        found = patient.session(session) if session else sorted(graph.turns.values(), key=in_time)[-count:]
        show_result(found, json, lambda found: render.turns(found, graph))

    with stored_patient(store, patient_id) as patient:
        patient.view(read, [Turn])


def export(
    patient_id: PatientId,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A new file that only you can read.")
    ] = None,
    chosen: Annotated[
        FormatName | None, typer.Option("--format", help="By default the file's ending, or else json.")
    ] = None,
    now: Now = None,
    store: Store = DEFAULT_STORE,
    without_notes: Annotated[
        bool, typer.Option("--without-notes", help="Leave out the clinicians' notes, as for the patient.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Print all of a patient as JSON, which `import` restores, or in another format. See also `book`."""
    wanted = chosen or format_of(output.name if output else "")
    with stored_patient(store, patient_id) as patient:
        content = exported(patient.without_notes() if without_notes else patient, wanted, now)
        if wanted in CONTENT_TYPES and (held := patient.held_back()):
            note(f"The book holds back {counted(len(held), 'passage')}: `lifeweave book` lists them.")
    if output:
        write_private(output, content)
        note(f"Wrote {output}.")
    else:
        keep_output_private()
        show_bytes(content)

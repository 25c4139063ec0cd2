"""The list of corrections, and the routes that make and undo one."""

from datetime import date
from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Form, Response
from msgspec.structs import replace

from graphcore.model.graph import Graph
from graphcore.model.truth import Correction, CorrectionKind
from graphcore.web.forms import Period, Text
from graphcore.web.page import PageNumber, ThePatientPage, part_of

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/corrections")
def corrections(page: ThePatientPage, number: PageNumber = 1) -> Response:
    def show(graph: Graph) -> Response:
        made = sorted(graph.corrections.values(), key=attrgetter("made_at"), reverse=True)
        return page.show_with(graph, "corrections", part=part_of(made, number))

    return page.patient.view(show)


@routes.post("/corrections")
def correct(
    page: ThePatientPage,
    kind: Annotated[CorrectionKind, Form()],
    days: Period,
    targets: Annotated[tuple[str, ...], Form()] = (),
    name: Text = "",
    topic: Text = "",
    field: Text = "",
    amount: Text = "",
    word: Text = "",
    since: Annotated[date | None, Form()] = None,
    ended: Annotated[date | None, Form()] = None,
) -> Response:
    """Make a correction. For a retheme, a typed `name` is used in preference to a chosen `topic`."""
    first, last = days or (since, ended)
    given = name.strip() or topic or None
    typed = {"field": field or None, "amount": amount.strip() or None, "word": word.strip() or None}
    page.patient.correct(replace(Correction(kind, targets, given, first, last, page.account.name), **typed))
    return page.go(done="corrected")


@routes.post("/undo")
def undo(page: ThePatientPage, correction: Text) -> Response:
    page.patient.undo(correction)
    return page.go(done="undone")

"""Who's who, the page of one person, and the personal graph."""

from datetime import UTC, date, datetime
from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Form, Response

from graphcore.clinic.translations import Problem
from graphcore.extract.entity_corrections import split_off_id
from graphcore.extract.lexicon.people import role_named
from graphcore.model.graph import Graph
from graphcore.model.truth import Correction
from graphcore.model.validation import LONGEST_NAME, checked_text
from graphcore.search.views import people
from graphcore.web import graph_layout
from graphcore.web.forms import Text
from graphcore.web.page import Id, PageNumber, ThePatientPage, part_of

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/people")
def whos_who(page: ThePatientPage, number: PageNumber = 1) -> Response:
    return page.patient.view(
        lambda graph: page.show_with(graph, "people", part=part_of(people(graph), number))
    )


@routes.get("/person")
def person(page: ThePatientPage, entity_id: Id, number: PageNumber = 1) -> Response:
    def show(graph: Graph) -> Response:
        if entity_id not in graph.entities:
            raise Problem("gone", 404)
        about = [one for one in graph.relations.values() if entity_id in one.subjects + one.others]
        part = part_of(sorted(about, key=attrgetter("order"), reverse=True), number)
        others = [one for one in people(graph) if one.id != entity_id]
        return page.show_with(graph, "person", entity=graph.entities[entity_id], part=part, others=others)

    return page.patient.view(show)


@routes.post("/person/split")
def part_two_people(
    page: ThePatientPage,
    entity: Text,
    lines: Annotated[tuple[str, ...], Form()] = (),
    name: Text = "",
    role: Text = "",
    other_name: Text = "",
    other_role: Text = "",
) -> Response:
    """Move the ticked lines to a new person, and give each of the two the name and role that were entered."""
    for typed in (name, other_name):
        checked_text("The name", typed, LONGEST_NAME)
    if not all(role_named(word) for word in (role, other_role) if word):
        raise Problem("bad_request")
    by = page.account.name
    other = split_off_id(page.patient.correct(Correction("split", (entity, *lines), by=by)))
    for edit in (
        Correction("rename", (other,), other_name.strip(), by=by),
        Correction("role", (other,), other_role, by=by),
        Correction("rename", (entity,), name.strip(), by=by),
        Correction("role", (entity,), role, by=by),
    ):
        if edit.name:
            page.patient.correct(edit)
    return page.go(page.url("person", id=other), done="corrected")


@routes.get("/graph")
def personal_graph(
    page: ThePatientPage, day: int | None = None, about: str = "", number: PageNumber = 1
) -> Response:
    """Draw the graph as it stood on a day, by default the last on which anything was told.

    `day` is a date's ordinal, because it comes from a slider.
    """

    def show(graph: Graph) -> Response:
        times = [relation.said_at for relation in graph.relations.values()] or [datetime.now(UTC)]
        first, latest = (graph.local_day(end(times)).toordinal() for end in (min, max))
        last = max(latest, graph.local_day(datetime.now(UTC)).toordinal())
        shown = date.fromordinal(min(max(first, day or latest), last))
        facts = graph_layout.facts_on(graph, shown, page.memory.settings.decay)
        if about:
            facts = [fact for fact in facts if about in fact.relation.subjects + fact.relation.others]
        part = part_of(facts, number, graph_layout.EDGES_DRAWN)
        return page.show_with(
            graph,
            "graph",
            drawing=graph_layout.draw(graph, part.rows),
            sizes=graph_layout,
            part=part,
            total=len(facts),
            slider=(first, last, shown),
            about=about,
            people=people(graph),
        )

    return page.patient.view(show)

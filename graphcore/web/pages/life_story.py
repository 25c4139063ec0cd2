"""The life story: its tree, its timeline, each topic and event, and the review queue."""

from collections import defaultdict
from functools import partial

from fastapi import APIRouter, Response

from graphcore.clinic.translations import Problem
from graphcore.model.graph import Graph
from graphcore.model.story import Event
from graphcore.story.photos import photos_by_event
from graphcore.story.stories import find_story
from graphcore.story.views import event_view, in_order, patterns, times_told
from graphcore.time.years import day_of
from graphcore.web.page import Id, PageNumber, PatientPage, ThePatientPage, part_of

BRANCHES = 12
LEAVES = 7
DOUBTS = 10

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/tree")
def tree(page: ThePatientPage, number: PageNumber = 1) -> Response:
    """Show the tree. A large topic shows only its pinned and most told events, with a link to the rest."""

    def show(graph: Graph) -> Response:
        events = defaultdict(list)
        for event in graph.events.values():
            events[event.topic_id].append(event)
        part = part_of(sorted(graph.topics.values(), key=in_order), number, BRANCHES)
        branches = [
            (
                topic,
                sorted(sorted(events[topic.id], key=partial(_prominence, graph))[:LEAVES], key=in_order),
                len(events[topic.id]),
            )
            for topic in part.rows
        ]
        return _show(page, graph, "tree", part=part, branches=branches, patterns=patterns(graph)[:LEAVES])

    return page.patient.view(show)


@routes.get("/timeline")
def timeline(page: ThePatientPage, number: PageNumber = 1) -> Response:
    def show(graph: Graph) -> Response:
        return _show(page, graph, "timeline", part=part_of(_events(graph), number), day_of=day_of)

    return page.patient.view(show)


@routes.get("/topic")
def topic(page: ThePatientPage, topic_id: Id, number: PageNumber = 1) -> Response:
    def show(graph: Graph) -> Response:
        if topic_id not in graph.topics:
            raise Problem("gone", 404)
        part = part_of([event for event in _events(graph) if event.topic_id == topic_id], number)
        return _show(page, graph, "topic", topic=graph.topics[topic_id], part=part)

    return page.patient.view(show)


@routes.get("/event")
def event(page: ThePatientPage, event_id: Id, number: PageNumber = 1, saved: str = "") -> Response:
    """`saved` is the id of a story that was just saved, whose questions are then asked."""

    def show(graph: Graph) -> Response:
        if event_id not in graph.events:
            raise Problem("gone", 404)
        view = event_view(graph, graph.events[event_id])
        others = [other for other in _events(graph) if other.id != event_id]
        return _show(
            page,
            graph,
            "event",
            event=view,
            part=part_of(view.tellings, number),
            others=others,
            photos=photos_by_event(graph, page.patient.album.photos()).get(event_id),
            saved=page.patient.story(saved) if saved and find_story(graph, saved) else None,
        )

    return page.patient.view(show)


@routes.get("/review")
def review(page: ThePatientPage, number: PageNumber = 1) -> Response:
    """A doubt about a medicine or a death comes before those about the story."""

    def show(graph: Graph) -> Response:
        doubts = sorted(page.patient.review(), key=lambda doubt: not doubt.claims)
        return _show(page, graph, "review", part=part_of(doubts, number, DOUBTS))

    return page.patient.view(show)


def _show(page: PatientPage, graph: Graph, template: str, **values: object) -> Response:
    topics = sorted(graph.topics.values(), key=in_order)
    return page.show_with(graph, template, view_of=partial(event_view, graph), topics=topics, **values)


def _events(graph: Graph) -> list[Event]:
    return sorted(graph.events.values(), key=in_order)


def _prominence(graph: Graph, event: Event) -> tuple[bool, int, bool, float, str]:
    """A sort key that puts first the events most worth showing."""
    return not event.pinned, -times_told(graph, event), event.when is None, -abs(event.valence), event.id

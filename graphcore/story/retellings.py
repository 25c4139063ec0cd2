"""The earlier events that an event may retell, to put to a carer for a yes or a no."""

from graphcore.model.graph import Graph
from graphcore.model.story import Event
from graphcore.story.basis import stored_basis, unpacked
from graphcore.story.corrections import Regrouping, story_corrections
from graphcore.story.events import merge_doubt
from graphcore.story.mentions import EventMention, in_told_order, read_mention
from graphcore.story.views import EventsByTurn

OFFERED = 3


def likeliest_earlier(graph: Graph, event_id: str) -> list[Event]:
    """The likeliest first, without those that conflict with it or that were kept apart from it.

    Asking is cheap, so these include matches that are too unlikely for the review queue.
    """
    event, basis = graph.events[event_id], stored_basis(graph)
    if basis is None:
        doubts = (one for one in graph.doubts.values() if one.event_ids[1:] == (event_id,))
        return [graph.events[doubt.event_ids[0]] for doubt in doubts]
    told, event_of = [one.id for one in in_told_order(graph)], graph.index(EventsByTurn).event_of
    apart = Regrouping([[one] for one in told], story_corrections(graph)).apart
    answered = {event_of[one] for pair in apart if not pair.isdisjoint(event.telling_ids) for one in pair}
    matches = (one for one in unpacked(basis).matches if event_of[told[one.second]] == event_id)
    found: list[Event] = []
    for other_id in dict.fromkeys(event_of[told[match.first]] for match in matches):
        other = graph.events[other_id]
        is_open = other_id != event_id and other_id not in answered
        if is_open and merge_doubt(other, event, _mentions(graph, other), _mentions(graph, event)):
            found.append(other)
    return found[:OFFERED]


def _mentions(graph: Graph, event: Event) -> list[EventMention]:
    return [read_mention(graph, graph.tellings[one]) for one in event.telling_ids]

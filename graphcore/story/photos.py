"""Which event each photo belongs to. A photo is stored with a turn, and follows that turn's telling."""

from collections import defaultdict
from collections.abc import Iterable

from graphcore.clinic.album import Photo
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.story.views import EventsByTurn, event_ids


def photos_by_event(graph: Graph, photos: Iterable[Photo]) -> dict[str | None, list[Photo]]:
    """The photos of each event by its id, in the order given. Those of no event are under None."""
    found = defaultdict(list)
    for photo in photos:
        if photo.turn_id in graph.turns:
            found[_event_of(graph, photo)].append(photo)
    return dict(found)


def _event_of(graph: Graph, photo: Photo) -> str | None:
    """The event that is told at the photo's place in its turn, or else the turn's main one."""
    event_of, offset = graph.index(EventsByTurn).event_of, photo.offset
    for telling in graph.index(ByTurn).tellings(photo.turn_id):
        if offset is not None and telling.start <= offset < telling.end and telling.id in event_of:
            return event_of[telling.id]
    return next(iter(event_ids(graph, photo.turn_id)), None)

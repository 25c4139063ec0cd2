"""Chooses the points of a session that matter most, each said once, to fill a given number of words."""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from heapq import nlargest
from itertools import chain

from graphcore.clinical.importance import chances, tagged
from graphcore.clinical.points import Point, goes_on_sentence, joined, points_of
from graphcore.model.graph import Graph
from graphcore.model.personal import Relation
from graphcore.model.truth import SOURCES_OF_FACT, Turn

LEAST_CHANCE = 0.012
"""A point that is less likely than this to be in a clinician's note is left out, even if there is room."""
LINE_COST = 2
"""In words: what it costs a reader to take up one more point."""
SAME_SHARE = 0.75
"""A point repeats another if that has so many of its content words."""
MOST_WEIGHED = 600
"""Of a very long session, only so many points are ranked: those that the tagger rates highest."""


def ranked_points(graph: Graph, turns: Sequence[Turn]) -> list[Point]:
    """The points worth reading, by their importance for each word. The turns are in the order said.

    What one of these turns has ended, replaced or corrected is left out.
    """
    own = [turn for turn in turns if turn.role in SOURCES_OF_FACT]
    turn_ids = {turn.id for turn in own}
    points = [
        point
        for turn in own
        for point in points_of(graph, turn)
        if not (point.relations and all(_ending_turn(graph, one) in turn_ids for one in point.relations))
    ]
    points = sorted(nlargest(MOST_WEIGHED, points, key=tagged), key=_place)
    rated: list[tuple[float, Point]] = []
    for chance, point in zip(chances(graph, points), points, strict=True):
        if chance >= LEAST_CHANCE and point.stands_alone:
            rated.append((chance, point))
        elif rated and goes_on_sentence(rated[-1][1], point):
            # Where there is room, a sentence is quoted to its end. Its end never comes before its start.
            last_chance, last = rated[-1]
            rated.append((min(chance, last_chance * _cost(point) / _cost(last) / 2), point))
    return [point for _, point in sorted(rated, key=lambda pair: -pair[0] / _cost(pair[1]))]


def fill(ranked: Iterable[Point], words: int, shown: Sequence[Point] = ()) -> list[Point]:
    """Take points in turn while they fit, unless they repeat one that was taken or is `shown` elsewhere."""
    taken: list[Point] = []
    for point in ranked:
        if point.length > words or any(repeats(point, other) for other in chain(shown, taken)):
            continue
        in_turn = [other for other in chain(shown, taken) if other.turn is point.turn]
        if not (point.stands_alone or any(goes_on_sentence(other, point) for other in in_turn)):
            continue
        # Joining it to its neighbours brings in the words between.
        added = _length([*in_turn, point]) - _length(in_turn)
        if added <= words:
            taken.append(point)
            words -= added
    return taken


def repeats(point: Point, other: Point) -> bool:
    """Whether the point adds nothing to the other. A denial never repeats an assertion."""
    if point.meets(other):
        return True
    stances, other_stances = ({(one.status, one.negated) for one in p.relations} for p in (point, other))
    content, other_content = point.content, other.content
    new = content - other_content
    is_covered = len(new) <= (1 - SAME_SHARE) * len(content) and not any(map(str.isdigit, new))
    return len(content) > 1 and is_covered and stances <= other_stances


def in_order(points: Iterable[Point], goes_on: Callable[[Point, Point], bool] | None = None) -> list[Point]:
    """In the order said, and `joined`."""
    return joined(sorted(points, key=_place), goes_on)


def _length(points: Iterable[Point]) -> int:
    return sum(point.length for point in in_order(points, lambda last, point: True))


def _cost(point: Point) -> int:
    return point.length + LINE_COST


def _place(point: Point) -> tuple[datetime, int, int]:
    return point.turn.said_at, point.turn.arrival, point.start


def _ending_turn(graph: Graph, relation: Relation) -> str | None:
    later_id = relation.superseded_by or ""
    later = graph.relations.get(later_id) or graph.claims.get(later_id)
    return later.turn_id if later else None

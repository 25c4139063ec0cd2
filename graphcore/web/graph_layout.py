"""Lays out the personal graph as it stood on a day.

The patient is at the centre, and whoever shares a relation with them is on a column to either side. Each
relation has a row of its own, so no label can cover another; a long graph is drawn a part at a time.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import pairwise
from zoneinfo import ZoneInfo

from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, Relation
from graphcore.search.decay import DecaySettings, Mentions, Weighted

EDGES_DRAWN = 20
FRESH_WEIGHT, FADED_WEIGHT = 0.6, 0.2

# In the drawing's units, outwards from the centre.
HALF_WIDTH, ROW, MARGIN = 530, 48, 16
CENTRE_EDGE, INNER_START, INNER_END = 34, 84, 222
NODE_START, NODE_END = 244, 356
OUTER_START, OUTER_END = 378, 524

Point = tuple[float, float]


@dataclass(frozen=True)
class DrawnEdge:
    relation: Relation
    strength: str
    """fresh, fading or faded."""
    path: str
    x: float
    """The left end of its level stretch, which carries its label."""
    y: float
    far: Entity | None
    """A participant that has no node of its own, and is named under the line."""


@dataclass(frozen=True)
class DrawnNode:
    entity: Entity
    x: float
    y: float


@dataclass
class Drawing:
    height: float = 0
    nodes: list[DrawnNode] = field(default_factory=list)
    edges: list[DrawnEdge] = field(default_factory=list)
    ties: list[str] = field(default_factory=list)
    """SVG paths of the thin lines to nodes that share no relation with the patient."""


@dataclass
class _Branch:
    """A node with its edges: `inner` ones lead to the patient, and `outer` ones away from them.

    `entity_id` is None for a relation that involves only the patient.
    """

    entity_id: str | None
    inner: list[Weighted] = field(default_factory=list)
    outer: list[Weighted] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return max(len(self.inner), len(self.outer))


def facts_on(graph: Graph, day: date, settings: DecaySettings) -> list[Weighted]:
    """The facts told by the end of that day, with the weights that they had then, heaviest first."""
    then = datetime.combine(day, time.max, ZoneInfo(graph.profile.timezone))
    mentions = Mentions(graph)
    mentions.update([relation for relation in graph.relations.values() if relation.said_at <= then])
    facts = map(Weighted, mentions.latest, mentions.weights(then, settings).tolist(), mentions.counts)
    return sorted(facts, key=lambda fact: (-fact.weight, -fact.relation.order))


def draw(graph: Graph, facts: Sequence[Weighted]) -> Drawing:
    """Place the facts' nodes and edges, balancing the rows on the two sides of the patient."""
    sides: dict[int, list[_Branch]] = {1: [], -1: []}
    for branch in _branches(graph, facts):
        min(sides.values(), key=_rows).append(branch)
    drawing = Drawing(max(3, *map(_rows, sides.values())) * ROW + 2 * MARGIN)
    for side, branches in sides.items():
        top = -_rows(branches) * ROW / 2
        for branch in branches:
            middle = top + branch.rows * ROW / 2
            if branch.entity_id:
                x = side * (NODE_START + NODE_END) / 2
                drawing.nodes.append(DrawnNode(graph.entities[branch.entity_id], x, middle))
            if not branch.inner:
                points = [(CENTRE_EDGE, 0), (INNER_START, middle), (NODE_START, middle)]
                drawing.ties.append(_path(side, points))
            drawing.edges.extend(_edges(graph, branch, side, middle))
            top += branch.rows * ROW
    return drawing


def _branches(graph: Graph, facts: Sequence[Weighted]) -> list[_Branch]:
    """Group the facts by the node at which each is drawn."""
    branches: dict[str, _Branch] = {}
    for fact in sorted(facts, key=lambda fact: fact.relation.order):
        involved = _involved(fact.relation)
        others = [one for one in involved if one != SELF]
        with_patient = SELF in involved or not others
        if with_patient:
            others.sort(key=lambda one: graph.entities[one].kind != "person")
        node = next(iter(others), None)
        branch = branches.setdefault(node or fact.relation.id, _Branch(node))
        (branch.inner if with_patient else branch.outer).append(fact)
    return list(branches.values())


def _edges(graph: Graph, branch: _Branch, side: int, middle: float) -> Iterator[DrawnEdge]:
    for facts, start, end, source, target in (
        (branch.inner, INNER_START, INNER_END, (CENTRE_EDGE, 0), branch.entity_id and (NODE_START, middle)),
        (branch.outer, OUTER_START, OUTER_END, (NODE_END, middle), None),
    ):
        for row, fact in enumerate(facts):
            relation, y = fact.relation, middle + (row - (len(facts) - 1) / 2) * ROW
            points = [source, (start, y), (end, y), *([target] if target else [])]
            speaks_first = SELF if facts is branch.inner else branch.entity_id
            if relation.subjects and speaks_first not in relation.subjects:
                points.reverse()
            far = next((one for one in _involved(relation) if one not in (SELF, branch.entity_id)), None)
            path = _path(side, points)
            left = min(side * start, side * end)
            yield DrawnEdge(relation, _strength(fact), path, left, y, graph.entities[far] if far else None)


def _involved(relation: Relation) -> tuple[str, ...]:
    return relation.subjects + relation.others


def _rows(branches: list[_Branch]) -> int:
    return sum(branch.rows for branch in branches)


def _strength(fact: Weighted) -> str:
    return "fresh" if fact.weight >= FRESH_WEIGHT else "fading" if fact.weight >= FADED_WEIGHT else "faded"


def _path(side: int, outwards: Sequence[Point]) -> str:
    """An SVG path through the points, made of curves that are horizontal at each point."""
    points = [(side * across, down) for across, down in outwards]
    steps = (
        f"C{(x0 + x1) / 2:g} {y0:g} {(x0 + x1) / 2:g} {y1:g} {x1:g} {y1:g}"
        for (x0, y0), (x1, y1) in pairwise(points)
    )
    return f"M{points[0][0]:g} {points[0][1]:g}{''.join(steps)}"

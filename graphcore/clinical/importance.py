"""Estimates how likely each point of a session is to stand in a clinician's short note of it.

The fact tagger judges a clause by its own words and the few before. This logistic regression, trained by
`training/importance.py`, adds what only the whole session shows: whether a point is the first telling, and
whether the talk goes on about it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import exp, log, log1p
from operator import mul
from typing import NamedTuple

from graphcore.claims.standing import ClaimIndex
from graphcore.clinical.points import Point
from graphcore.data.files import read_data
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.search.lookups import Links

IMPORTANCE = "weights/importance"
_SMOOTHING = 0.02


class Features(NamedTuple):
    tagged: float
    """The log-odds of the tagger's importance, for the best of its clauses."""
    tagged_in_all: float
    has_no_relation: bool
    log_words: float
    log_content: float
    is_own: bool
    is_unasserted: bool
    is_negated: bool
    has_time: bool
    has_number: bool
    claim: float
    """The confidence of its surest claim."""
    distress: float
    opens_event: bool
    novelty: float
    """The share of its content words that no earlier point has."""
    echo: float
    """How often its content words return in later points."""
    place: float
    """From 0, the session's first point, to 1."""
    above_rest: float
    """The share of the session's points that the tagger rates lower."""


def chances(graph: Graph, points: Sequence[Point]) -> list[float]:
    """The probability of each point, given in the order said."""
    bias, weights = importance_weights()
    return [1 / (1 + exp(-bias - sum(map(mul, weights, one)))) for one in features_of(graph, points)]


@cache
def importance_weights() -> tuple[float, list[float]]:
    weights = read_data(IMPORTANCE, dict[str, float])
    return weights["bias"], [weights[name] for name in Features._fields]


def features_of(graph: Graph, points: Sequence[Point]) -> Iterator[Features]:
    links, contents = graph.index(Links), [point.content for point in points]
    later = Counter(stem for content in contents for stem in content)
    heard: set[str] = set()
    events: set[str] = set()
    rated = sorted(map(tagged, points))
    for place, (point, content) in enumerate(zip(points, contents, strict=True)):
        later.subtract(content)
        relations, rating = point.relations, tagged(point)
        tellings = list(filter(None, map(links.telling_of, relations)))
        told = {event.id for telling in tellings if (event := links.event(telling.id))}
        yield Features(
            tagged=log((rating + _SMOOTHING) / (1 - rating + _SMOOTHING)),
            tagged_in_all=log1p(sum(one.importance for one in relations)),
            has_no_relation=not relations,
            log_words=log1p(len(point.words.split())),
            log_content=log1p(len(content)),
            is_own=any(SELF in one.subjects for one in relations),
            is_unasserted=any(one.status == "hypothetical" for one in relations),
            is_negated=any(one.negated for one in relations),
            has_time=any(one.when and one.when.words for one in relations),
            has_number=any(map(str.isdigit, point.words)),
            claim=max((claim.confidence for claim in claims_in(graph, point)), default=0.0),
            distress=max((max(0.0, -telling.valence) for telling in tellings), default=0.0),
            opens_event=not told <= events,
            novelty=len(content - heard) / (len(content) or 1),
            echo=log1p(sum(log1p(later[stem]) for stem in content)),
            place=place / len(points),
            above_rest=rated.index(rating) / len(points),
        )
        heard |= content
        events |= told


def tagged(point: Point) -> float:
    """The tagger's importance for the best of the point's clauses."""
    return max((one.importance for one in point.relations), default=0.0)


def claims_in(graph: Graph, point: Point) -> list[Claim]:
    claims = (graph.claims[one] for one in graph.index(ClaimIndex).by_turn.get(point.turn.id, ()))
    return [claim for claim in claims if point.overlaps(claim.turn_id, claim.start, claim.end)]

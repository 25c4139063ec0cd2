"""Estimates how likely each point of a session is to stand in a clinician's short note of it.

The fact tagger judges a clause by its own words and the few before. This logistic regression, trained by
`training/importance.py`, weighs that with how much a point says, and whether the talk goes on about it.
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

IMPORTANCE = "weights/importance"
_SMOOTHING = 0.02


class Features(NamedTuple):
    tagged: float
    """The log-odds of the tagger's importance, for the best of its clauses."""
    has_no_relation: bool
    log_content: float
    has_number: bool
    claim: float
    """The confidence of its surest claim."""
    echo: float
    """How often its content words return in later points."""


def chances(graph: Graph, points: Sequence[Point]) -> list[float]:
    """The probability of each point, given in the order said."""
    bias, weights = importance_weights()
    return [1 / (1 + exp(-bias - sum(map(mul, weights, one)))) for one in features_of(graph, points)]


@cache
def importance_weights() -> tuple[float, list[float]]:
    weights = read_data(IMPORTANCE, dict[str, float])
    return weights["bias"], [weights[name] for name in Features._fields]


def features_of(graph: Graph, points: Sequence[Point]) -> Iterator[Features]:
    later = Counter(stem for point in points for stem in point.content)
    for point in points:
        content, rating = point.content, tagged(point)
        later.subtract(content)
        yield Features(
            tagged=log((rating + _SMOOTHING) / (1 - rating + _SMOOTHING)),
            has_no_relation=not point.relations,
            log_content=log1p(len(content)),
            has_number=any(map(str.isdigit, point.words)),
            claim=max((claim.confidence for claim in claims_in(graph, point)), default=0.0),
            echo=log1p(sum(log1p(later[stem]) for stem in content)),
        )


def tagged(point: Point) -> float:
    """The tagger's importance for the best of the point's clauses."""
    return max((one.importance for one in point.relations), default=0.0)


def claims_in(graph: Graph, point: Point) -> list[Claim]:
    claims = (graph.claims[one] for one in graph.index(ClaimIndex).by_turn.get(point.turn.id, ()))
    return [claim for claim in claims if point.overlaps(claim.turn_id, claim.start, claim.end)]

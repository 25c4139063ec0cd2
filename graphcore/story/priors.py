"""What common sense says of an undated event's year, before its related events are heard."""

from collections.abc import Sequence
from math import inf

import numpy as np

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.ids import SELF
from graphcore.story.fusion import Fused
from graphcore.story.milestones import DEATHS, Milestone
from graphcore.story.numeric.arrays import Floats, linear, on_host, shares, softmax
from graphcore.story.refinement import text_vectors
from graphcore.story.weights import Weights

AGES = np.arange(0.0, 101.0)
AGE_BINS = np.array([0.0, 5, 10, 15, 20, 25, 31, 38, 46, 55, 65, 75, 85])
"""The centres of the age head's classes."""
STAGES = ("retirement", "divorce", "graduation", "emigration")
"""A telling that names one of these in passing usually tells of the time after it."""
UNLIKELY = 0.1
"""What is left of a year's chance when it breaks the usual order of things."""


def bell(centres: Floats, spreads: Floats) -> Floats:
    """One distribution over `AGES` for each centre."""
    bells: Floats = softmax(-0.5 * ((AGES - centres[:, None]) / spreads[:, None]) ** 2)
    return bells


_USUAL = np.array([kind.ages or (15, 85) for kind in EVENT_TYPES.values()], dtype=np.float64)
AGES_OF_TYPE = bell(_USUAL.mean(1), (_USUAL[:, 1] - _USUAL[:, 0]) / 2.5 + 1)
AGES_OF_BIN = bell(AGE_BINS, 2 + AGE_BINS / 15)
_LATER = {name: [later for later, kind in EVENT_TYPES.items() if name in kind.after] for name in EVENT_TYPES}


def likely_ages(fused: Sequence[Fused], weights: Weights) -> Floats:
    """Events x `AGES`: the age that the words suggest, joined with the usual age for the event's type."""
    vectors = text_vectors(one.accounts[0].telling for one in fused)
    odds = np.array([sum(told.odds for told in one.accounts) / len(one.accounts) for one in fused])
    by_words = softmax(linear(vectors, on_host(weights.ages))) @ AGES_OF_BIN
    joined: Floats = shares(((by_words + 1e-4) * (odds @ AGES_OF_TYPE + 1e-3)) ** 0.7)
    return joined


def estimate_birth(ages: Floats, years: Floats, grid: Floats) -> float:
    """The year of `grid` under which events in those `years` fall at their likeliest `ages`."""
    age = (years[:, None] - grid).round().astype(np.intp)
    chance = np.take_along_axis(ages, age.clip(0, len(AGES) - 1), 1) * ((age >= 0) & (age < len(AGES)))
    return float(grid[np.log(chance + 1e-3).sum(0).argmax()])


def usual_order(fused: Sequence[Fused], years: Sequence[float | None]) -> list[tuple[float, float]]:
    """The years between which each event usually falls, given the dated milestones.

    School comes before retirement, and people take part in things between their birth and their death.
    """
    dated: dict[Milestone, float] = {}
    for one, year in zip(fused, years, strict=True):
        if year is not None and one.milestone and one.event.status == "happened":
            dated.setdefault(one.milestone, year)
    spans = []
    for one in fused:
        kind, person = one.event.event_type, one.milestone.person if one.milestone else SELF
        after = [Milestone(earlier, person) for earlier in EVENT_TYPES[kind].after]
        before = [Milestone(later, person) for later in _LATER[kind]]
        named = {name for told in one.accounts for name in told.telling.named_types if name != kind}
        after += [Milestone(name, SELF) for name in named.intersection(STAGES)]
        after += [Milestone("birth", someone) for someone in one.event.people]
        if kind not in (*DEATHS, "grief"):
            before += [Milestone("death", someone) for someone in one.event.people]
        first = max((dated[key] for key in after if key in dated), default=-inf)
        spans.append((first, min((dated[key] for key in before if key in dated), default=inf)))
    return spans

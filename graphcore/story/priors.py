"""What common sense says of an undated event's year, before its related events are heard."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.story.fusion import Fused
from graphcore.story.milestones import DEATHS, Milestone
from graphcore.story.refinement import text_vectors
from graphcore.story.weights import Weights, linear

AGES = torch.arange(0.0, 101.0)
AGE_BINS = torch.tensor([0.0, 5, 10, 15, 20, 25, 31, 38, 46, 55, 65, 75, 85])
"""The centres of the age head's classes."""
STAGES = ("retirement", "divorce", "graduation", "emigration")
"""A telling that names one of these in passing usually tells of the time after it."""
UNLIKELY = 0.1
"""What is left of a year's chance when it breaks the usual order of things."""


def bell(centres: Tensor, spreads: Tensor) -> Tensor:
    """One distribution over `AGES` for each centre."""
    return (-0.5 * ((AGES - centres[:, None]) / spreads[:, None]).square()).softmax(1)


_USUAL = torch.tensor([kind.ages or (15, 85) for kind in EVENT_TYPES.values()], dtype=torch.float32)
AGES_OF_TYPE = bell(_USUAL.mean(1), (_USUAL[:, 1] - _USUAL[:, 0]) / 2.5 + 1)
AGES_OF_BIN = bell(AGE_BINS, 2 + AGE_BINS / 15)


def likely_ages(fused: Sequence[Fused], weights: Weights) -> Tensor:
    """Events x `AGES`: the age that the words suggest, joined with the usual age for the event's type."""
    vectors = text_vectors([one.accounts[0].telling for one in fused], weights.device)
    odds = torch.from_numpy(
        np.stack([np.mean([told.odds for told in one.accounts], axis=0) for one in fused])
    )
    by_words = linear(vectors, weights.ages).softmax(1) @ AGES_OF_BIN.to(weights.device)
    by_type = (odds @ AGES_OF_TYPE).to(weights.device)
    joined = ((by_words + 1e-4) * (by_type + 1e-3)) ** 0.7
    return joined / joined.sum(1, keepdim=True)


def estimate_birth(ages: Tensor, years: Tensor, grid: Tensor) -> float:
    """The year of `grid` under which events in those `years` fall at their likeliest `ages`."""
    age = (years[:, None] - grid).round().long()
    chance = ages.gather(1, age.clamp(0, len(AGES) - 1)) * ((age >= 0) & (age < len(AGES)))
    return float(grid[(chance + 1e-3).log().sum(0).argmax()])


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
        kind, person = one.event.event_type, one.milestone.person if one.milestone else "self"
        after = [Milestone(earlier, person) for earlier in EVENT_TYPES[kind].after]
        before = [Milestone(later, person) for later, other in EVENT_TYPES.items() if kind in other.after]
        named = {name for told in one.accounts for name in told.telling.named_types if name != kind}
        after += [Milestone(name, "self") for name in named.intersection(STAGES)]
        after += [Milestone("birth", someone) for someone in one.event.people]
        if kind not in (*DEATHS, "grief"):
            before += [Milestone("death", someone) for someone in one.event.people]
        first = max((dated[key] for key in after if key in dated), default=-float("inf"))
        spans.append((first, min((dated[key] for key in before if key in dated), default=float("inf"))))
    return spans

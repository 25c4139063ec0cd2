"""Events as vectors whose dot product says how well two belong on one branch."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from graphcore.story.account import Account
from graphcore.story.numeric.bilayer import Refined
from graphcore.story.refinement import text_vectors
from graphcore.story.vocabulary import rarity
from graphcore.story.weights import Weights, linear

BUCKETS = 256
BY_TYPE = 0.2
"""How much of an event's theme is read from its type, and not from its vector."""
COMMON = 0.7
"""How much of what a life's events share is taken out of their features."""
PRIOR_EVENTS = 8
ERAS = 32
ERA_YEARS = 7.0
"""Events so far apart are about half as alike in time."""


class Traits(NamedTuple):
    """The merged features of LSH-GEFR's eq. 12, and what the heads read in them. Rows are of unit length."""

    text: Tensor
    environment: Tensor
    elements: Tensor
    types: Tensor
    themes: Tensor
    terms: Tensor
    era: Tensor
    """Zero until the timeline is known."""


def traits_of(accounts: Sequence[Account], refined: Refined, weights: Weights) -> Traits:
    terms = np.zeros((len(accounts), BUCKETS), dtype=np.float32)
    for row, account in enumerate(accounts):
        for term in sorted(account.terms):
            code = crc32(term.encode())
            terms[row, code % BUCKETS] += rarity(term, account.telling.language) * (
                1 if code & BUCKETS else -1
            )
    odds = torch.from_numpy(np.stack([account.odds for account in accounts])).to(weights.device)
    vectors = text_vectors([account.telling for account in accounts], weights.device)
    themes = torch.lerp(linear(vectors, weights.themes).softmax(1), odds @ weights.theme_of_type, BY_TYPE)
    hashed, era = torch.from_numpy(terms).to(weights.device), odds.new_zeros(len(accounts), ERAS)
    parts = (refined.text, refined.environment, refined.elements.sum(1), odds.sqrt(), themes, hashed, era)
    return Traits(*(normalize(part, dim=1) for part in parts))


def contrasted(traits: Traits) -> Traits:
    """Everything in a nurse's life is a little about health: topics are what differs within one life."""
    share = COMMON / (len(traits.text) + PRIOR_EVENTS)
    return Traits(*(normalize(part - share * part.sum(0), dim=1) for part in traits))


def with_eras(traits: Traits, years: Sequence[float | None]) -> Traits:
    """Overlapping bumps along the years. In a life of a few weeks, or with no dates, they come to nothing."""
    latest = max(filter(None, years), default=0.0)
    back = torch.tensor([latest - (year or latest) for year in years], device=traits.text.device)
    centres = torch.arange(ERAS, device=back.device) * ERA_YEARS / 2
    bumps = normalize((-((back[:, None] - centres) / ERA_YEARS).square()).exp(), dim=1)
    return traits._replace(era=bumps - bumps.mean(0))


def affinity_features(traits: Traits, weights: Weights) -> Tensor:
    return torch.cat(
        [part * share for part, share in zip(traits, weights.affinity.sqrt(), strict=True)], dim=1
    )

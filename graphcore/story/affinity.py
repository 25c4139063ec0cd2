"""Events as vectors whose dot product says how well two belong on one branch."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.story.account import Account
from graphcore.story.numeric.bilayer import Refined
from graphcore.story.refinement import text_vectors
from graphcore.story.vocabulary import rarity
from graphcore.story.weights import Weights, linear

THEMES = sorted({kind.theme for kind in EVENT_TYPES.values()})
THEME_OF_TYPE = np.array(
    [[kind.theme == theme for theme in THEMES] for kind in EVENT_TYPES.values()], np.float32
)
BUCKETS = 256


class Traits(NamedTuple):
    """The merged features of LSH-GEFR's eq. 12, and what the heads read in them. Rows are of unit length."""

    text: Tensor
    environment: Tensor
    elements: Tensor
    types: Tensor
    type_themes: Tensor
    themes: Tensor
    terms: Tensor


def traits_of(accounts: Sequence[Account], refined: Refined, weights: Weights) -> Traits:
    odds = np.stack([account.odds for account in accounts])
    terms = np.zeros((len(accounts), BUCKETS), dtype=np.float32)
    for row, account in enumerate(accounts):
        for term in sorted(account.terms):
            code = crc32(term.encode())
            terms[row, code % BUCKETS] += rarity(term, account.telling.language) * (
                1 if code & BUCKETS else -1
            )
    types, type_themes, hashed = (
        torch.from_numpy(array).to(weights.device) for array in (odds, odds @ THEME_OF_TYPE, terms)
    )
    vectors = text_vectors([account.telling for account in accounts], weights.device)
    themes = linear(vectors, weights.themes).softmax(1)
    parts = (
        refined.text,
        refined.environment,
        refined.elements.sum(1),
        types.sqrt(),
        type_themes,
        themes,
        hashed,
    )
    return Traits(*(normalize(part, dim=1) for part in parts))


def affinity_features(traits: Traits, weights: Weights) -> Tensor:
    return torch.cat(
        [part * share for part, share in zip(traits, weights.affinity.sqrt(), strict=True)], dim=1
    )

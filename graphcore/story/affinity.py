"""Events as vectors whose dot product says how well two belong on one branch."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from graphcore.model.vectors import Vectors
from graphcore.story.account import Account
from graphcore.story.numeric.arrays import Array, beside, library, linear, normalize, softmax
from graphcore.story.numeric.bilayer import Refined
from graphcore.story.refinement import text_vectors
from graphcore.story.vocabulary import rarities
from graphcore.story.weights import Weights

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

    text: Array
    environment: Array
    elements: Array
    types: Array
    themes: Array
    terms: Array
    era: Array
    """Zero until the timeline is known."""


def traits_of(accounts: Sequence[Account], refined: Refined, weights: Weights) -> Traits:
    odds, vectors, terms, era = (
        beside(weights.centre, array)
        for array in (
            np.array([account.odds for account in accounts]),
            text_vectors(account.telling for account in accounts),
            _hashed_terms(accounts),
            np.zeros((len(accounts), ERAS), np.float32),
        )
    )
    themes = (1 - BY_TYPE) * softmax(linear(vectors, weights.themes)) + BY_TYPE * odds @ weights.theme_of_type
    elements, types, themes, terms = map(normalize, (refined.elements, odds**0.5, themes, terms))
    return Traits(refined.text, refined.environment, elements, types, themes, terms, era)


def _hashed_terms(accounts: Sequence[Account]) -> Vectors:
    terms: list[str] = []
    values: list[float] = []
    for account in accounts:
        own = sorted(account.terms)
        terms += own
        values += map(rarities(account.telling.language).__getitem__, own)
    codes = np.fromiter(map(crc32, map(str.encode, terms)), np.intp, len(terms))
    firsts = np.arange(0, len(accounts) * BUCKETS, BUCKETS).repeat([len(told.terms) for told in accounts])
    signed = np.copysign(values, (codes & BUCKETS) - 1)
    sums = np.bincount(firsts + codes % BUCKETS, signed, len(accounts) * BUCKETS)
    return sums.reshape(-1, BUCKETS).astype(np.float32)


def contrasted(traits: Traits) -> Traits:
    """Everything in a nurse's life is a little about health: topics are what differs within one life."""
    share = COMMON / (len(traits.text) + PRIOR_EVENTS)
    return Traits(*(normalize(part - share * part.sum(0)) for part in traits))


def with_eras(traits: Traits, years: Sequence[float | None]) -> Traits:
    """Overlapping bumps along the years. In a life of a few weeks, or with no dates, they come to nothing."""
    latest = max(filter(None, years), default=0.0)
    back = np.array([latest - (year or latest) for year in years], np.float32)
    centres = np.arange(ERAS, dtype=np.float32) * ERA_YEARS / 2
    bumps = normalize(np.exp(-(((back[:, None] - centres) / ERA_YEARS) ** 2)))
    return traits._replace(era=beside(traits.era, bumps - bumps.mean(0)))


def affinity_features(traits: Traits, weights: Weights) -> Array:
    parts = [part * share for part, share in zip(traits, weights.affinity**0.5, strict=True)]
    return library(traits.text).concatenate(parts, axis=1)

"""Tellings as arrays, through the bilayer graph."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from graphcore.model.story import Telling
from graphcore.model.vectors import Vectors, unpack
from graphcore.story.numeric.arrays import Array, beside, normalize
from graphcore.story.numeric.bilayer import Elements, Omega, Refined, refine
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights

PRIOR_TELLINGS = 20
"""A life's own mean counts for half of the centre once it has so many tellings."""


def text_vectors(tellings: Iterable[Telling]) -> Vectors:
    return unpack(b"".join([telling.vector for telling in tellings]))


def life_centre(total: Vectors, count: int, weights: Weights) -> Array:
    """What all of a person's tellings share says nothing of any two."""
    return (beside(weights.centre, total) + PRIOR_TELLINGS * weights.centre) / (count + PRIOR_TELLINGS)


def refine_tellings(
    tellings: Sequence[Telling], centre: Array, weights: Weights, settings: StorySettings
) -> Refined:
    text = normalize(beside(centre, text_vectors(tellings)) - centre)
    omega = weights.omega
    if not settings.bilayer:
        omega = Omega(omega.element, beside(centre, np.eye(len(omega.event), dtype=np.float32)[0]))
    refined = refine(text, _elements(tellings, weights), omega, settings.element_edge, settings.candidates)
    return refined if settings.bilayer else refined._replace(environment=text, elements=refined.elements * 0)


def _elements(tellings: Sequence[Telling], weights: Weights) -> Elements:
    told = np.array([bool(words) for telling in tellings for words in telling.elements])
    codes = np.array([code for telling in tellings for code in telling.element_codes], dtype=np.int64)
    vectors = unpack(b"".join([telling.element_vectors for telling in tellings]))
    rows, roles = told.reshape(len(tellings), -1).nonzero()
    rows, roles, kinds, words = map(
        partial(beside, weights.centre), (rows, roles, codes.reshape(-1, 2), vectors)
    )
    words -= weights.centre
    return Elements(normalize(words), kinds, roles, rows)

"""Tellings as tensors, through the bilayer graph."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from graphcore.model.story import Telling
from graphcore.model.vectors import unpack
from graphcore.story.numeric.bilayer import Elements, Omega, Refined, refine
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights

PRIOR_TELLINGS = 20
"""A life's own mean counts for half of the centre once it has so many tellings."""


def text_vectors(tellings: Sequence[Telling], device: torch.device) -> Tensor:
    return torch.from_numpy(unpack(b"".join(telling.vector for telling in tellings))).to(device)


def life_centre(total: Tensor, count: int, weights: Weights) -> Tensor:
    """What all of a person's tellings share says nothing of any two."""
    return (total + PRIOR_TELLINGS * weights.centre) / (count + PRIOR_TELLINGS)


def refine_tellings(
    tellings: Sequence[Telling], centre: Tensor, weights: Weights, settings: StorySettings
) -> Refined:
    text = normalize(text_vectors(tellings, weights.device) - centre, dim=1)
    omega = weights.omega
    if not settings.bilayer:
        omega = Omega(omega.element, torch.eye(len(omega.event), device=weights.device)[0])
    refined = refine(text, _elements(tellings, weights), omega, settings.element_edge, settings.candidates)
    return refined if settings.bilayer else refined._replace(environment=text, elements=refined.elements * 0)


def _elements(tellings: Sequence[Telling], weights: Weights) -> Elements:
    told = np.array([[bool(words) for words in telling.elements] for telling in tellings]).nonzero()
    codes = np.array([code for telling in tellings for code in telling.element_codes], dtype=np.int64)
    vectors = unpack(b"".join(telling.element_vectors for telling in tellings))
    rows, roles, kinds, words = (
        torch.from_numpy(np.ascontiguousarray(array)).to(weights.device)
        for array in (*told, codes.reshape(-1, 2), vectors)
    )
    return Elements(normalize(words - weights.centre, dim=1), kinds, roles, rows)

"""The bilayer graph (LSH-GEFR section 3.4.1): an element map, and an event map on top of it.

Both correlations are weighted sums of cosines and of matches between categories. Scaling each part by the
root of its weight turns them into one dot product, so each map is a matrix product and a top five.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from .neighbours import BLOCK, nearest, weighted_sum

ROLES = 5
CODES = 5
"""How many parts of speech, and how many entity types, an element can have."""
ENVIRONMENT = 5
GRAPH_COLUMNS = 4 + ROLES
"""How many `compare` gives."""


class Elements(NamedTuple):
    """The told elements of a batch of tellings, one a row (eq. 1)."""

    vectors: Tensor
    codes: Tensor
    """Two columns: the part of speech and the entity type."""
    roles: Tensor
    tellings: Tensor


class Omega(NamedTuple):
    """The weights that the paper leaves open. Each tensor sums to one."""

    element: Tensor
    """Eq. 2: of the vector, the part of speech, the entity type and the role."""
    event: Tensor
    """Eqs. 9 and 10: of the text, of each role's element, and of each role's environment."""


class Refined(NamedTuple):
    """One row a telling."""

    text: Tensor
    elements: Tensor
    """Tellings x roles x width; zero where an element was not told."""
    features: Tensor
    """The dot product of two rows is the event correlation of eq. 9."""
    environment: Tensor
    """Eq. 11, of unit length."""
    correlations: Tensor
    """With the nearest tellings, best first."""
    neighbours: Tensor


def refine(text: Tensor, elements: Elements, omega: Omega, element_edge: float, candidates: int) -> Refined:
    """`text` and the elements' vectors are centred and of unit length."""
    own = _by_role(elements.vectors, elements, len(text))
    around = _by_role(_element_environments(elements, omega.element, element_edge), elements, len(text))
    parts = torch.cat([text[:, None], own, around], dim=1)
    features = normalize((parts * omega.event.sqrt()[:, None]).flatten(1), dim=1)
    correlations, neighbours = nearest(features, max(candidates, ENVIRONMENT))
    correlations = correlations.clamp(min=0)
    related = weighted_sum(text, neighbours[:, :ENVIRONMENT], correlations[:, :ENVIRONMENT])
    return Refined(text, own, features, normalize(related, dim=1), correlations, neighbours)


def _element_environments(elements: Elements, weights: Tensor, edge: float) -> Tensor:
    """Eqs. 2 to 6, with the cosine in place of eq. 4's distance."""
    parts = (
        elements.vectors,
        one_hot(elements.codes[:, 0], CODES),
        one_hot(elements.codes[:, 1], CODES),
        one_hot(elements.roles, ROLES),
    )
    features = torch.cat([part * weight for part, weight in zip(parts, weights.sqrt(), strict=True)], dim=1)
    correlations, neighbours = nearest(features, ENVIRONMENT, elements.tellings)
    edges = torch.where(correlations >= edge, correlations, 0.0)
    return normalize(weighted_sum(elements.vectors, neighbours, edges), dim=1)


def _by_role(rows: Tensor, elements: Elements, tellings: int) -> Tensor:
    return rows.new_zeros(tellings, ROLES, rows.shape[1]).index_put((elements.tellings, elements.roles), rows)


def compare(refined: Refined, pairs: Tensor) -> Tensor:
    """What the two maps say of each pair of rows.

    Columns: the correlation; its lead over the two tellings' other neighbours; the cosines of the texts,
    of the environments, and of each role's elements.
    """
    blocks = []
    for left, right in (block.T for block in torch.split(pairs, BLOCK)):
        correlation = (refined.features[left] * refined.features[right]).sum(1)
        rivals = (_rivals(refined, left, right) + _rivals(refined, right, left)) / 2
        text = (refined.text[left] * refined.text[right]).sum(1)
        environment = (refined.environment[left] * refined.environment[right]).sum(1)
        roles = (refined.elements[left] * refined.elements[right]).sum(2)
        blocks.append(torch.column_stack([correlation, correlation - rivals, text, environment, roles]))
    return torch.cat(blocks)


def _rivals(refined: Refined, rows: Tensor, others: Tensor) -> Tensor:
    """How close each row's environment is, leaving out the other of the pair."""
    close = refined.correlations[rows, :ENVIRONMENT]
    return (close * (refined.neighbours[rows, :ENVIRONMENT] != others[:, None])).sum(1) / ENVIRONMENT

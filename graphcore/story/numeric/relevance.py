"""CARE-ET's joint relevance: k-means gives the geometry, DBSCAN the connectivity."""

import torch
from torch import Tensor

from .clustering import NOISE, dbscan, kmeans
from .neighbours import nearest

LINKS = 8
LONGEST_PATH = 4


def joint_relevance(features: Tensor, clusters: int, least_cosine: float, least_points: int) -> Tensor:
    """Events x events, from 0 to 1. Each half is zero for a pair that its clustering keeps apart."""
    geometry = _by_centres(features, clusters)
    return geometry.add_(_by_paths(features, least_cosine, least_points)).div_(2)


def _by_centres(features: Tensor, clusters: int) -> Tensor:
    """Two events of a cluster are relevant as far as they are nearer each other than via its centre."""
    labels, centres = kmeans(features, clusters)
    radius = (features - centres[labels]).norm(dim=1)
    detour = torch.cdist(features, features).div_((radius[:, None] + radius).add_(1e-2))
    return detour.mul_(-0.5).add_(1).clamp_(min=0).mul_(labels[:, None] == labels)


def _by_paths(features: Tensor, least_cosine: float, least_points: int) -> Tensor:
    """One over the fewest links between two events of a cluster, by breadth-first search from all at once."""
    labels = dbscan(features, least_cosine, least_points)
    cosines, near = nearest(features, LINKS)
    own = torch.arange(len(features), device=features.device)
    near = torch.where(cosines >= least_cosine, near, own[:, None])
    reached = own[:, None] == own
    closeness = torch.full(reached.shape, 1 / (LONGEST_PATH + 1), device=features.device)
    closeness.fill_diagonal_(1)
    for length in range(1, LONGEST_PATH + 1):
        further = reached.clone()
        for link in near.T:
            further |= reached[link]
        closeness.masked_fill_(further & ~reached, 1 / length)
        reached = further
    together = (labels[:, None] == labels) & (labels != NOISE)
    return torch.maximum(closeness, closeness.T).mul_(together)

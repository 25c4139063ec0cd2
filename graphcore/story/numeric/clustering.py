"""Three ways to cluster rows. Each gives labels from zero; only DBSCAN leaves rows out."""

import torch
from torch import Tensor

from .neighbours import BLOCK, group_means, nearest

NOISE = -1
KMEANS_ROUNDS = 15


def average_linkage(features: Tensor, least: float) -> Tensor:
    """Join clusters while the mean dot product between their rows is at least `least`.

    That mean is the product of the clusters' means. Every round joins all the pairs that are each other's
    nearest, which gives the same clusters as joining one pair at a time.
    """
    labels = torch.arange(len(features), device=features.device)
    count = len(features)
    while count > 1:
        best, partner = (found[:, 0] for found in nearest(group_means(features, labels, count), 1))
        own = torch.arange(count, device=features.device)
        joined = (partner[partner] == own) & (best >= least)
        # Among equal rows the choices can form a ring with no mutual pair.
        joined |= (best >= least) & (best == best.max())
        target = _components(own[joined], partner[joined], count)
        kept, renumbered = torch.unique(target, return_inverse=True)
        if len(kept) == count:
            break
        labels, count = renumbered[labels], len(kept)
    return labels


def dbscan(features: Tensor, least_cosine: float, least_points: int) -> Tensor:
    """Rows are of unit length. A border row joins its nearest core row."""
    near = torch.cat([block @ features.T >= least_cosine for block in torch.split(features, BLOCK)])
    core = near.sum(1, dtype=torch.int32) >= least_points
    labels = torch.full((len(features),), NOISE, device=features.device)
    if not core.any():
        return labels
    left, right = near[core][:, core].triu(1).nonzero().T
    clusters = torch.unique(_components(left, right, int(core.sum())), return_inverse=True)[1]
    best = [(block @ features[core].T).max(1) for block in torch.split(features, BLOCK)]
    reached = torch.cat([top.values for top in best]) >= least_cosine
    return torch.where(reached, clusters[torch.cat([top.indices for top in best])], labels)


def _components(left: Tensor, right: Tensor, count: int) -> Tensor:
    """The lowest node that each node is connected to, by label propagation with pointer jumping."""
    lowest = torch.arange(count, device=left.device)
    while True:
        lower = lowest.scatter_reduce(0, left, lowest[right], "amin")
        lower = lower.scatter_reduce(0, right, lowest[left], "amin")
        lower = lower[lower]
        if torch.equal(lower, lowest):
            return lowest
        lowest = lower


def kmeans(features: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Labels and centres, from a farthest-first start, which needs no random draw."""
    centres = features[torch.cdist(features, features.mean(0, keepdim=True)).argmin()][None]
    for _ in range(count - 1):
        centres = torch.cat([centres, features[torch.cdist(features, centres).amin(1).argmax()][None]])
    for _ in range(KMEANS_ROUNDS):
        labels = torch.cdist(features, centres).argmin(1)
        empty = torch.bincount(labels, minlength=count) == 0
        centres = torch.where(empty[:, None], centres, group_means(features, labels, count))
    return labels, centres


def silhouette(features: Tensor, labels: Tensor) -> float:
    """The mean silhouette coefficient; zero for a single cluster."""
    members = torch.nn.functional.one_hot(torch.unique(labels, return_inverse=True)[1]).to(features.dtype)
    if members.shape[1] < 2:
        return 0.0
    totals = torch.cat([torch.cdist(block, features) @ members for block in torch.split(features, BLOCK)])
    fellows = members @ members.sum(0) - 1
    inside = (totals * members).sum(1) / fellows.clamp(min=1)
    outside = (totals / members.sum(0)).masked_fill(members > 0, torch.inf).amin(1)
    scores = (outside - inside) / torch.maximum(inside, outside).clamp(min=1e-9)
    return float((scores * (fellows > 0)).mean())

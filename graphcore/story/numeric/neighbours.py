"""Nearest neighbours by dot product, a block of rows at a time, so that memory stays linear."""

import torch
from torch import Tensor

BLOCK = 1024


def nearest(features: Tensor, count: int, groups: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """Each row's `count` best products with other rows, and those rows.

    Rows of one group are not neighbours. Where too few are left, the product is minus infinity.
    """
    groups = torch.arange(len(features), device=features.device) if groups is None else groups
    best = [
        (block @ features.T)
        .masked_fill_(own[:, None] == groups, -torch.inf)
        .topk(min(count, len(features)), dim=1)
        for block, own in zip(torch.split(features, BLOCK), torch.split(groups, BLOCK), strict=True)
    ]
    return torch.cat([top.values for top in best]), torch.cat([top.indices for top in best])


def weighted_sum(features: Tensor, rows: Tensor, weights: Tensor) -> Tensor:
    """For each line of `rows`, the sum of those rows of `features` under the same line of `weights`."""
    return torch.nn.functional.embedding_bag(rows, features, per_sample_weights=weights, mode="sum")


def group_means(features: Tensor, groups: Tensor, count: int) -> Tensor:
    sums = features.new_zeros(count, features.shape[1]).index_add_(0, groups, features)
    return sums / torch.bincount(groups, minlength=count).clamp(min=1)[:, None]

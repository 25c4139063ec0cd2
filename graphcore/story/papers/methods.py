"""The papers' own clustering, relevance and insertion, which the settings can choose. They need torch."""

# ruff: noqa: E402 (the check must come before PyTorch is imported)
from graphcore.errors import require_extra

require_extra("gpu", "A method from the papers (D2E-EC, the GAT or greedy insertion)")

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

from graphcore.story.numeric.arrays import Array, Floats, normalize, on_host
from graphcore.story.papers.clustering import NOISE, dbscan, joint_relevance
from graphcore.story.papers.dbn import Rbm, encode, standardise, train_dbn
from graphcore.story.papers.gat import Layer, train_gat, two_hops
from graphcore.story.papers.insertion import insert_greedily
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights


@contextmanager
def _repeatable() -> Iterator[None]:
    """Limit PyTorch to one thread, because with more it adds in another order and results vary."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_repeatable()
def d2e_clusters(features: Array, weights: Weights, settings: StorySettings) -> list[int]:
    """LSH-GEFR's D2E-EC: the DBN, then DBSCAN. An event that it leaves out is a cluster of its own."""
    events = torch.as_tensor(features)
    codes = encode(_adapted_dbn(events, weights, settings), standardise(events))[-1]
    labels = dbscan(normalize(codes - codes.mean(0)), settings.dbscan_cosine, settings.dbscan_points)
    alone = len(labels) + torch.arange(len(labels), device=labels.device)
    return torch.where(labels == NOISE, alone, labels).tolist()


@_repeatable()
def gat_relevance(features: Array, weights: Weights, settings: StorySettings) -> Floats:
    """Events x events, by CARE-ET's GAT-DBN and its joint adjustment."""
    events = torch.as_tensor(features)
    reach = two_hops(events, settings.gat_first_hop, settings.gat_second_hop)
    generator = torch.Generator().manual_seed(settings.seed)
    first = Layer(*map(torch.as_tensor, (weights.gat_weight, weights.gat_attention)))
    with torch.enable_grad():
        trained = train_gat(
            events, _adapted_dbn(events, weights, settings), first, reach, settings.gat_steps, generator
        )
    return on_host(
        joint_relevance(trained.features, trained.clusters, settings.dbscan_cosine, settings.dbscan_points)
    )


def greedy_years(years: Floats, dated: Array, windows: Floats, relevance: Floats, alpha: float) -> Floats:
    known, placed, within, related = map(torch.as_tensor, (years, dated, windows, relevance))
    return on_host(insert_greedily(known, placed, within, related, alpha))


def _adapted_dbn(features: Tensor, weights: Weights, settings: StorySettings) -> list[Rbm]:
    """Adapt the pre-trained DBN to these events. One life is too little to train one from scratch."""
    machines = map(torch.as_tensor, (weights.rbm_lower, weights.rbm_upper))
    dbn = [Rbm(rbm[:-1, :-1], rbm[:-1, -1], rbm[-1, :-1]) for rbm in machines]
    generator = torch.Generator().manual_seed(settings.seed)
    return train_dbn(dbn, standardise(features), settings.dbn_steps, settings.dbn_rate, generator)

"""How events are grouped and how relevant they are to each other, by the method that the settings choose."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from graphcore.story.numeric.clustering import NOISE, average_linkage, dbscan
from graphcore.story.numeric.dbn import Rbm, encode, standardise, train_dbn
from graphcore.story.numeric.gat import train_gat, two_hops
from graphcore.story.numeric.relevance import joint_relevance
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights


def cluster(features: Tensor, weights: Weights, settings: StorySettings) -> list[int]:
    if settings.clustering == "linkage":
        return average_linkage(features, settings.branch).tolist()
    codes = encode(_adapted_dbn(features, weights, settings), standardise(features))[-1]
    labels = dbscan(normalize(codes - codes.mean(0), dim=1), settings.dbscan_cosine, settings.dbscan_points)
    alone = len(labels) + torch.arange(len(labels), device=labels.device)
    return torch.where(labels == NOISE, alone, labels).tolist()


def relevance(features: Tensor, weights: Weights, settings: StorySettings) -> Tensor:
    if settings.relevance == "features":
        return features @ features.T
    reach = two_hops(features, settings.gat_first_hop, settings.gat_second_hop)
    generator = torch.Generator().manual_seed(settings.seed)
    with torch.enable_grad():
        trained = train_gat(
            features, _adapted_dbn(features, weights, settings), reach, settings.gat_steps, generator
        )
    return joint_relevance(trained.features, trained.clusters, settings.dbscan_cosine, settings.dbscan_points)


def _adapted_dbn(features: Tensor, weights: Weights, settings: StorySettings) -> list[Rbm]:
    """One life is too little to train a DBN on, so the pre-trained one only adapts to it."""
    generator = torch.Generator().manual_seed(settings.seed)
    return train_dbn(weights.dbn, standardise(features), settings.dbn_steps, settings.dbn_rate, generator)

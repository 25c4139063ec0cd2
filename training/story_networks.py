"""Trains the papers' networks across all the lives. One life is too little to train them on.

The DBN is pre-trained as the paper does it, with no labels. Then it and the GAT's first layer are fine-tuned
together, so that the events of one topic get similar codes.
"""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as logistic_loss

from graphcore.story.numeric.arrays import normalize
from graphcore.story.papers.dbn import encode, new_dbn, standardise, train_dbn
from graphcore.story.papers.gat import attend, new_layer, two_hops
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights

DBN_WIDTHS = (96, 32)
DBN_STEPS, DBN_RATE = 600, 0.01
EPOCHS, RATE, DECAY, DROPOUT = 8, 2e-3, 0.1, 0.3


class LifeEvents(NamedTuple):
    features: Tensor
    same_topic: Tensor
    """Events x events."""


def fit_networks(lives: Sequence[LifeEvents], weights: Weights, settings: StorySettings) -> Weights:
    generator, random = torch.Generator().manual_seed(settings.seed), Random(settings.seed)
    visible = standardise(torch.cat([life.features for life in lives]))
    dbn = new_dbn((visible.shape[1], *DBN_WIDTHS), generator)
    dbn = train_dbn(dbn, visible, DBN_STEPS, DBN_RATE, generator)
    layer = new_layer(*DBN_WIDTHS, visible.device, generator)
    scale = torch.tensor([4.0, -2.0])
    parameters = [scale, *layer, *(part for rbm in dbn for part in (rbm.weight, rbm.hidden_bias))]
    adam = torch.optim.AdamW([part.requires_grad_() for part in parameters], RATE, weight_decay=DECAY)
    reaches = [two_hops(life.features, settings.gat_first_hop, settings.gat_second_hop) for life in lives]
    for _ in range(EPOCHS):
        for (features, same_topic), reach in random.sample([*zip(lives, reaches, strict=True)], len(lives)):
            kept = torch.rand(features.shape, generator=generator) >= DROPOUT
            hidden, code = encode(dbn, standardise(features) * kept / (1 - DROPOUT))
            outputs = (normalize(part - part.mean(0)) for part in (code, attend(layer, hidden, reach)))
            odds = torch.stack([scale[0] * rows @ rows.T + scale[1] for rows in outputs])
            adam.zero_grad()
            torch.autograd.backward(logistic_loss(odds, same_topic.float().expand_as(odds)))
            adam.step()
    lower, upper = (
        torch.cat([torch.column_stack([weight, below]), torch.cat([above, torch.zeros(1)])[None]]).detach()
        for weight, below, above in dbn
    )
    return weights._replace(
        rbm_lower=lower,
        rbm_upper=upper,
        gat_weight=layer.weight.detach(),
        gat_attention=layer.attention.detach(),
    )

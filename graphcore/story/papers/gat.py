"""CARE-ET's two-hop, multi-head graph attention network, joined with the DBN and self-supervised."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import elu, kl_div, leaky_relu, normalize

from graphcore.story.numeric.arrays import weighted_sum
from graphcore.story.numeric.neighbours import nearest
from graphcore.story.papers.clustering import kmeans, silhouette
from graphcore.story.papers.dbn import Rbm, encode, standardise

HEADS = 4
FIRST_HOP = 6
SECOND_HOP = 2
"""The most neighbours, and neighbours of each neighbour, that an event attends to."""
DROPOUT = 0.5
GAT_LOSS = 0.7
JOINT_LOSS = 0.3
WEIGHT_DECAY = 0.01
RATE = 0.003
WARM_UP = 0.1
CLUSTER_COUNTS = (3, 5, 8, 12)


class Reach(NamedTuple):
    rows: Tensor
    """For each event: itself, its neighbours, and theirs."""
    allowed: Tensor


class Layer(NamedTuple):
    weight: Tensor
    """Inputs x heads x outputs."""
    attention: Tensor
    """The two halves of eq. 10's vector: 2 x heads x outputs."""


def two_hops(features: Tensor, first: float, second: float) -> Reach:
    """Eqs. 13 and 14: the neighbours above one cosine, and their neighbours above another."""
    cosines, near = nearest(features, FIRST_HOP)
    direct = cosines > first
    indirect = direct[:, :, None] & (cosines[:, :SECOND_HOP] > second)[near]
    own = torch.arange(len(features), device=features.device)[:, None]
    rows = torch.cat([own, near, near[:, :SECOND_HOP][near].flatten(1)], dim=1)
    allowed = torch.cat([own >= 0, direct, indirect.flatten(1)], dim=1)
    repeated = ((rows[:, :, None] == rows[:, None, :]) & allowed[:, None, :]).tril(-1).any(2)
    return Reach(rows, allowed & ~repeated)


def attend(layer: Layer, states: Tensor, reach: Reach) -> Tensor:
    """Eqs. 15 to 17: attention over both hops, averaged over the heads."""
    projected = (states @ layer.weight.flatten(1)).view(len(states), HEADS, -1)
    own, other = (projected * layer.attention[:, None]).sum(3)
    scores = leaky_relu(own[:, None] + other[reach.rows], 0.2)
    alpha = scores.masked_fill(~reach.allowed[:, :, None], -torch.inf).softmax(1)
    rows = reach.rows[:, :, None] * HEADS + torch.arange(HEADS, device=states.device)
    attended: Tensor = weighted_sum(projected.flatten(0, 1), rows.flatten(1), alpha.flatten(1))
    return attended / HEADS


def soft_assignment(codes: Tensor, centres: Tensor) -> Tensor:
    """Eq. 20 with one degree of freedom."""
    kernel = (1 + (codes[:, None] - centres).square().sum(2)) ** -2
    return kernel / kernel.sum(1, keepdim=True)


def sharpened(assignment: Tensor) -> Tensor:
    """Eq. 21: the target distribution."""
    target = assignment.square() / assignment.sum(0)
    return target / target.sum(1, keepdim=True)


class Trained(NamedTuple):
    features: Tensor
    """The DBN's code beside the GAT's last hidden state, of unit length."""
    clusters: int
    losses: list[float]


def train_gat(
    features: Tensor, dbn: Sequence[Rbm], first: Layer, reach: Reach, steps: int, generator: torch.Generator
) -> Trained:
    """Minimise 0.7 KL(P|K) + 0.3 KL(P|D) with AdamW and a linear warm-up (eqs. 22 and 23).

    It goes on from `dbn` and the `first` layer. The second has an output for each of this life's clusters.
    """
    visible = standardise(features)
    start = encode(dbn, visible)[-1]
    fits = [kmeans(start, min(count, len(start))) for count in CLUSTER_COUNTS]
    centres = max(fits, key=lambda fit: silhouette(start, fit[0]))[1].clone()
    dbn = [Rbm(*(part.clone() for part in rbm)) for rbm in dbn]
    last = new_layer(start.shape[1], len(centres), features.device, generator)
    layers = [Layer(*(part.to(features.device, copy=True) for part in first)), last]
    parameters = [centres, *(part for layer in (*dbn, *layers) for part in layer)]
    adam = _AdamW([parameter.requires_grad_() for parameter in parameters])
    losses = []
    for step in range(steps):
        codes = encode(dbn, visible)
        assignment = soft_assignment(codes[-1], centres)
        target = sharpened(assignment.detach())
        predicted = _forward(layers, codes, reach, generator)[-1].log_softmax(1)
        loss = GAT_LOSS * kl_div(predicted, target, reduction="batchmean")
        loss = loss + JOINT_LOSS * kl_div(assignment.log(), target, reduction="batchmean")
        adam.step(loss, RATE * min(1.0, (step + 1) / (WARM_UP * steps)))
        losses.append(loss.item())
    with torch.no_grad():
        codes = encode(dbn, visible)
        parts = (codes[-1], _forward(layers, codes, reach, None)[-2])
        joined = torch.cat([normalize(part - part.mean(0), dim=1) for part in parts], dim=1)
    return Trained(normalize(joined, dim=1), len(centres), losses)


def _forward(
    layers: Sequence[Layer], codes: Sequence[Tensor], reach: Reach, dropout: torch.Generator | None
) -> list[Tensor]:
    """Eq. 19: each layer reads the mean of the last one's output and the DBN's layer of that depth."""
    outputs: list[Tensor] = []
    for layer, code in zip(layers, codes, strict=True):
        states = (elu(outputs[-1]) + code) / 2 if outputs else code
        if dropout:
            kept = torch.rand(states.shape, generator=dropout).to(states.device) >= DROPOUT
            states = states * kept / (1 - DROPOUT)
        outputs.append(attend(layer, states, reach))
    return outputs


def new_layer(below: int, above: int, device: torch.device, generator: torch.Generator) -> Layer:
    weight = torch.randn(below, HEADS, above, generator=generator) / below**0.5
    attention = torch.randn(2, HEADS, above, generator=generator) / above**0.5
    return Layer(weight.to(device), attention.to(device))


class _AdamW:
    """AdamW written out, because importing `torch.optim`'s takes longer than the whole training."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters
        self.moments = [(torch.zeros_like(part), torch.zeros_like(part)) for part in parameters]
        self.steps = 0

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        self.steps += 1
        with torch.no_grad():
            for part, (mean, square), gradient in zip(self.parameters, self.moments, gradients, strict=True):
                mean.lerp_(gradient, 0.1)
                square.lerp_(gradient.square(), 0.001)
                spread = (square / (1 - 0.999**self.steps)).sqrt() + 1e-8
                part.mul_(1 - rate * WEIGHT_DECAY).addcdiv_(mean, spread, value=-rate / (1 - 0.9**self.steps))

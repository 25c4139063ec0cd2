"""Fits the parser's network to encoded examples."""

import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import fields
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from graphcore.language.networks import ParserNetwork
from graphcore.language.scheme import TAGS
from training.parser.examples import Example

EPOCHS = 7
_WORDS_A_BATCH = 800
_LEARNING_RATE, _KEY_LEARNING_RATE, _WEIGHT_DECAY = 2e-3, 6e-3, 0.05
_WARM_UP_STEPS, _COOLING_EPOCHS = 150, 3
_TAG_WEIGHTS = {"upos": 1.0, "opens": 1.0, "Person": 1.0}
_FEATURE_WEIGHT = 0.4


def fit(examples: list[Example], seed: int) -> Iterator[ParserNetwork]:
    """Yields the network after each epoch."""
    torch.manual_seed(seed)
    random, network = Random(seed), ParserNetwork().train()
    others = [weights for weights in network.parameters() if weights is not network.keys.weight]
    groups: list[dict[str, list[Tensor]]] = [{"params": [*others]}, {"params": [network.keys.weight]}]
    optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.95), weight_decay=_WEIGHT_DECAY, fused=True)
    epoch = 0
    while epoch < EPOCHS:
        began, total, batches = time.monotonic(), 0.0, _batches(examples, random)
        for step, batch in enumerate(batches, start=epoch * len(batches)):
            pace = min((step + 1) / _WARM_UP_STEPS, 1, (EPOCHS - step / len(batches)) / _COOLING_EPOCHS)
            for group, rate in zip(optimiser.param_groups, (_LEARNING_RATE, _KEY_LEARNING_RATE), strict=True):
                group["lr"] = pace * rate
            loss = _loss(network, _stacked(batch))
            optimiser.zero_grad()
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
            optimiser.step()
            total += loss.item()
        epoch += 1
        print(
            f"Epoch {epoch}/{EPOCHS}: loss {total / len(batches):.3f}, {time.monotonic() - began:.0f} s",
            flush=True,
        )
        yield network


def _batches(examples: list[Example], random: Random) -> list[list[Example]]:
    by_length = defaultdict(list)
    for example in random.sample(examples, len(examples)):
        by_length[len(example.heads)].append(example)
    batches = []
    for length, group in by_length.items():
        count = max(1, round(len(group) * length / _WORDS_A_BATCH))
        batches += [group[first::count] for first in range(count)]
    random.shuffle(batches)
    return batches


def _stacked(batch: list[Example]) -> Example:
    return Example(*(torch.stack([getattr(one, field.name) for one in batch]) for field in fields(Example)))


def _loss(network: ParserNetwork, batch: Example) -> Tensor:
    with torch.autocast("cpu", torch.bfloat16):
        scores = network(batch.layers, batch.keys, batch.flags, batch.heads)
    tags, arcs, labels = (score.float().flatten(0, 1) for score in scores)
    loss = functional.cross_entropy(arcs, batch.heads.flatten(), reduction="sum")
    # Any of the labels that the treebank leaves open counts as right.
    loss -= labels.log_softmax(-1).masked_fill(~batch.labels.flatten(0, 1), -torch.inf).logsumexp(-1).sum()
    by_tag = tags.split([len(values) for values in TAGS.values()], dim=-1)
    for name, predicted, right in zip(TAGS, by_tag, batch.tags.flatten(0, 1).T, strict=True):
        loss += _TAG_WEIGHTS.get(name, _FEATURE_WEIGHT) * functional.cross_entropy(
            predicted, right, reduction="sum"
        )
    return loss / _WORDS_A_BATCH

"""Encodes training turns as the parser will meet them, and fits its network to them.

The turns are cut by the real tokenizer. The encoder is frozen, so each turn is encoded only once.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from random import Random

import numpy as np
import torch
from rich.progress import track
from torch import Tensor
from torch.nn import functional

from graphcore.language.features import input_features
from graphcore.language.networks import ParserNetwork
from graphcore.language.onnx_engine import OnnxEngine
from graphcore.language.scheme import ABSENT, JOINED, LABELS, TAGS, WINDOW
from graphcore.language.settings import ENCODER
from graphcore.language.tokenizer import Token, tokenize
from graphcore.language.words import personal_word
from graphcore.model.parse import Language
from graphcore.model.text import fold
from training.parser.trees import UNKNOWN, Node, Tree, ancestors, written

IGNORED = -100

EPOCHS = 5
_WORDS_A_BATCH = 800
_LEARNING_RATE, _KEY_LEARNING_RATE, _WEIGHT_DECAY = 2e-3, 6e-3, 0.05
_WARM_UP_STEPS, _COOLING_EPOCHS = 150, 3
_TAG_WEIGHTS = {"upos": 1.0, "opens": 1.0, "Person": 1.0}
_FEATURE_WEIGHT = 0.4


@dataclass(slots=True)
class Example:
    """One turn: the network's three inputs, and its three targets."""

    layers: Tensor
    keys: Tensor
    flags: Tensor
    tags: Tensor
    heads: Tensor
    labels: Tensor
    """Which labels would be right, as a mask."""


def encode(turns: Iterable[tuple[Tree, Language]]) -> list[Example]:
    engine = OnnxEngine(ENCODER)
    examples = []
    for turn, language in track(turns, "Encoding"):
        text, spans = written(turn)
        subwords, tokens = engine.splitter.split(text), tokenize(text, language)
        if tokens and 0 < len(subwords) <= WINDOW:
            rows = engine.lower_layers(subwords.marked())[1:-1]
            layers = subwords.pool(rows, [(token.start, token.end) for token in tokens])
            keys, flags = map(torch.from_numpy, input_features(text, tokens, language))
            targets = _targets(turn, spans, tokens, language)
            examples.append(Example(torch.from_numpy(layers).half(), keys, flags.half(), *targets))
    return examples


def _targets(
    turn: Tree, spans: list[tuple[int, int]], tokens: list[Token], language: Language
) -> tuple[Tensor, Tensor, Tensor]:
    """Align the treebank's words with our tokens, and return each token's tags, head and allowed labels.

    A token that covers several words stands for the highest of them. If a word is cut into several tokens,
    the later ones depend on the first.
    """
    covered = [
        [
            node
            for node, (start, end) in zip(turn, spans, strict=True)
            if start < token.end and end > token.start
        ]
        for token in tokens
    ]
    place = {node: index for index, nodes in reversed(list(enumerate(covered))) for node in nodes}
    tags, heads = [], []
    labels = np.zeros((len(tokens), len(LABELS)), dtype=bool)
    sentence = None
    for index, (token, nodes) in enumerate(zip(tokens, covered, strict=True)):
        own = [node for node in nodes if place[node] == index]
        if own:
            node = min(own, key=lambda node: len(list(ancestors(node))))
            root = [node, *ancestors(node)][-1]
            values = _values(node, token, language) | {"opens": "Yes" if root is not sentence else ABSENT}
            head = next(
                (place[above] for above in ancestors(node) if place.get(above, index) != index), index
            )
            label, sentence = node.dep if head != index else "root", root
        else:
            values = dict.fromkeys(TAGS, UNKNOWN) | {"opens": ABSENT}
            values["upos"] = JOINED if token.maybe_joined else UNKNOWN
            head, label = place[nodes[0]], "dep"
        tags.append(
            [TAGS[name].index(values[name]) if values[name] in TAGS[name] else IGNORED for name in TAGS]
        )
        heads.append(head)
        labels[index, [LABELS.index(one) for one in label.split("|")]] = True
    return torch.tensor(tags), torch.tensor(heads), torch.from_numpy(labels)


def _values(node: Node, token: Token, language: Language) -> dict[str, str]:
    personal = None if token.maybe_joined else personal_word(fold(node.form), node.upos, node.dep, language)
    feats = personal[1] if personal else node.feats
    return {name: feats.get(name, ABSENT) for name in TAGS} | {"upos": node.upos}


def fit(examples: list[Example], seed: int) -> Iterator[ParserNetwork]:
    """Train a new network, and yield it after each epoch."""
    torch.manual_seed(seed)
    torch.set_flush_denormal(True)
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
    scores = network(batch.layers.float(), batch.keys, batch.flags.float(), batch.heads)
    tags, arcs, labels = (score.flatten(0, 1) for score in scores)
    loss = functional.cross_entropy(arcs, batch.heads.flatten(), reduction="sum")
    # Any of the labels that the treebank leaves open counts as right.
    loss -= labels.log_softmax(-1).masked_fill(~batch.labels.flatten(0, 1), -torch.inf).logsumexp(-1).sum()
    by_tag = tags.split([len(values) for values in TAGS.values()], dim=-1)
    for name, predicted, right in zip(TAGS, by_tag, batch.tags.flatten(0, 1).T, strict=True):
        loss += _TAG_WEIGHTS.get(name, _FEATURE_WEIGHT) * functional.cross_entropy(
            predicted, right, reduction="sum"
        )
    return loss / _WORDS_A_BATCH

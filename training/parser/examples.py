"""Turns as the network meets them: cut by the real tokenizer, encoded once, grouped by length."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from rich.progress import track
from torch import Tensor

from graphcore.language.clues import clues
from graphcore.language.files import encoder_folder
from graphcore.language.forms import personal_word
from graphcore.language.networks import load_encoder
from graphcore.language.scheme import ABSENT, JOINED, LABELS, TAGS, WINDOW
from graphcore.language.settings import ENCODER
from graphcore.language.subwords import Splitter, Subwords
from graphcore.language.tokens import Token, tokenize
from graphcore.model.parse import Language
from graphcore.model.text import fold
from training.parser.trees import UNKNOWN, Node, Tree, ancestors, written

IGNORED = -100
_SUBWORDS_A_BATCH = 1000


@dataclass(slots=True)
class Example:
    layers: Tensor
    keys: Tensor
    flags: Tensor
    tags: Tensor
    heads: Tensor
    labels: Tensor
    """Which labels would be right, as a mask."""


def encode(turns: Iterable[tuple[Tree, Language]]) -> list[Example]:
    folder = encoder_folder(ENCODER)
    splitter, (encoder, table) = Splitter(folder), load_encoder(folder)
    lower = encoder.lower.bfloat16()
    by_length: dict[int, list[tuple[Tree, Language, Subwords]]] = defaultdict(list)
    for turn, language in turns:
        subwords = splitter.split(written(turn)[0])
        if 0 < len(subwords) <= WINDOW:
            by_length[len(subwords)].append((turn, language, subwords))
    batches = [
        group[first : first + _SUBWORDS_A_BATCH // length]
        for length, group in by_length.items()
        for first in range(0, len(group), _SUBWORDS_A_BATCH // length)
    ]
    examples = []
    for batch in track(batches, "Encoding"):
        with torch.no_grad():
            ids = torch.from_numpy(np.stack([subwords.marked() for _, _, subwords in batch]))
            states = lower(table[ids].bfloat16()).float().numpy()
        for (turn, language, subwords), rows in zip(batch, states, strict=True):
            text, spans = written(turn)
            if tokens := tokenize(text, language):
                layers = subwords.pool(rows[1:-1], [(token.start, token.end) for token in tokens])
                keys, flags = map(torch.from_numpy, clues(text, tokens, language))
                targets = _targets(turn, spans, tokens, language)
                examples.append(
                    Example(torch.from_numpy(layers).bfloat16(), keys, flags.bfloat16(), *targets)
                )
    return examples


def _targets(
    turn: Tree, spans: list[tuple[int, int]], tokens: list[Token], language: Language
) -> tuple[Tensor, Tensor, Tensor]:
    """A token that covers several words stands for the highest; a word's later pieces hang from its first."""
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

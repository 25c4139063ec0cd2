"""What a telling's words say of it: its theme, the age at which it is set, and whether it is a retelling.

The three are linear heads over the same input: the telling's vector, its event type, its terms, and the
roles of the people in it.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from graphcore.model.vectors import Vectors, unpack
from graphcore.story.mentions import EventMention
from graphcore.story.numeric.arrays import Floats, Rows, blocks, linear, on_host, softmax
from graphcore.story.themes import LIFE_THEMES
from graphcore.story.weights import Weights

AGE_BINS = np.array([0.0, 5, 10, 15, 20, 25, 31, 38, 46, 55, 65, 75, 85])
"""The centres of the age head's classes."""
THEME_COLUMNS = slice(0, len(LIFE_THEMES))
AGE_COLUMNS = slice(THEME_COLUMNS.stop, THEME_COLUMNS.stop + len(AGE_BINS))
TERM_BUCKETS = 4096
TYPE_SCALE, TERM_SCALE = 0.5, 0.7
"""The lengths of those parts of the input, beside a vector of length one."""


class HeadInput(NamedTuple):
    dense: Vectors
    """A row for each telling."""
    buckets: Rows
    """Of all the tellings' terms, one telling after another. Each has at least one."""
    counts: Rows
    """How many of them each telling has."""


class Judgements(NamedTuple):
    """Each has a row for each telling."""

    themes: Floats
    """The probability of each of `LIFE_THEMES`."""
    ages: Floats
    """The probability of each of `AGE_BINS`."""
    retold: Floats
    """The log odds that it goes back to something told before, as "that first night" does."""


def head_input(mentions: Sequence[EventMention]) -> HeadInput:
    vectors = unpack(b"".join([mention.telling.vector for mention in mentions]))
    odds = np.array([mention.odds for mention in mentions])
    bags = [
        sorted({0, *map(_bucket, [*told.telling.terms, *(f"@{person.concept}" for person in told.people)])})
        for told in mentions
    ]
    return HeadInput(
        np.concatenate([vectors, TYPE_SCALE * np.sqrt(odds)], axis=1),
        np.array([bucket for bag in bags for bucket in bag]),
        np.array([len(bag) for bag in bags]),
    )


@lru_cache(maxsize=50_000)
def _bucket(term: str) -> int:
    return crc32(term.encode(errors="replace")) % TERM_BUCKETS


def judge(mentions: Sequence[EventMention], weights: Weights) -> Judgements:
    layer, table = on_host(weights.heads), on_host(weights.head_terms)
    parts = []
    for dense, buckets, counts in (head_input(mentions[block]) for block in blocks(len(mentions))):
        by_terms = np.add.reduceat(table[buckets], counts.cumsum() - counts)
        parts.append(
            linear(dense, layer) + by_terms * (TERM_SCALE / np.sqrt(counts, dtype=np.float32))[:, None]
        )
    scores = np.concatenate(parts)
    return Judgements(softmax(scores[:, THEME_COLUMNS]), softmax(scores[:, AGE_COLUMNS]), scores[:, -1])

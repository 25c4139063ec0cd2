"""A small network that reads a run of words from the encoder's vectors, which the parse already holds.

The encoder brings meaning and the context of the turn. Hashed embeddings of the words as written bring what
it blurs: a negation, a pronoun, a slang term.
"""

import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from msgspec import Struct
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from graphcore.errors import ModelError
from graphcore.model.parse import Parse
from graphcore.model.text import fold
from graphcore.model.vectors import WIDTH, Vectors, unpack
from graphcore.resources import WEIGHTS

HIDDEN = 192
BUCKETS = 4096
SPELLING_WIDTH = 24
STEM_LETTERS = 5
_ROW_BYTES = 2 * WIDTH
_OUTSIDE = -1e4


class Span(Struct, frozen=True):
    """A head's input: a row a word."""

    vectors: Vectors
    keys: NDArray[np.int64]


class SpanHead(nn.Module):
    """Reads each word with its neighbours and its span's mean, and pools by attention and by maximum."""

    def __init__(self, outputs: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.spelling = nn.Embedding(BUCKETS, SPELLING_WIDTH)
        self.word = nn.Linear(WIDTH, HIDDEN)
        self.gist = nn.Linear(WIDTH, HIDDEN, bias=False)
        self.neighbours = nn.Linear(3 * SPELLING_WIDTH, HIDDEN, bias=False)
        self.attention = nn.Linear(HIDDEN, 1)
        self.output = nn.Linear(2 * HIDDEN, outputs)
        nn.init.normal_(self.spelling.weight, std=0.02)

    def forward(self, vectors: Tensor, keys: Tensor, present: Tensor) -> Tensor:
        """[span, word, width], [span, word, key] and [span, word] give [span, output]."""
        present = present[..., None]
        # One mask for all of a span's words: it regularises as well, and is far quicker to draw.
        vectors = nn.functional.layer_norm(vectors, (WIDTH,)) * self.dropout(torch.ones_like(vectors[:, :1]))
        mean = vectors.sum(dim=1, keepdim=True) / present.sum(dim=1, keepdim=True)
        spelt = nn.functional.pad(self.spelling(keys).sum(dim=2) * present, (0, 0, 1, 1))
        around = torch.cat([spelt[:, :-2], spelt[:, 1:-1], spelt[:, 2:]], dim=-1)
        words = nn.functional.gelu(self.word(vectors) + self.gist(mean) + self.neighbours(around))
        attention = self.attention(words).masked_fill(~present, _OUTSIDE).softmax(dim=1)
        pooled = [(words * attention).sum(dim=1), words.masked_fill(~present, _OUTSIDE).amax(dim=1)]
        scores: Tensor = self.output(self.dropout(torch.cat(pooled, dim=-1)))
        return scores

    def read(self, spans: Sequence[Span]) -> Tensor:
        """On the CPU wherever the encoder ran: moving so little to a GPU costs more than the work."""
        with torch.inference_mode():
            scores: Tensor = self(*batch(spans))
        return scores


def span_of(parse: Parse, first_word: int, end_word: int) -> Span:
    """The range is half-open and holds at least one word."""
    keys = [_keys(word.text) for word in parse.words[first_word:end_word]]
    vectors = unpack(parse.vectors[first_word * _ROW_BYTES : end_word * _ROW_BYTES])
    return Span(vectors, np.array(keys, dtype=np.int64))


def batch(spans: Sequence[Span]) -> tuple[Tensor, Tensor, Tensor]:
    shape = (len(spans), max(len(span.keys) for span in spans))
    vectors = np.zeros((*shape, WIDTH), dtype=np.float32)
    keys = np.zeros((*shape, spans[0].keys.shape[1]), dtype=np.int64)
    present = np.zeros(shape, dtype=np.bool_)
    for row, span in enumerate(spans):
        words = len(span.keys)
        vectors[row, :words], keys[row, :words], present[row, :words] = span.vectors, span.keys, True
    return torch.from_numpy(vectors), torch.from_numpy(keys), torch.from_numpy(present)


def head_file(name: str) -> Path:
    return WEIGHTS / f"{name}.safetensors"


@cache
def load_head(name: str, outputs: int) -> SpanHead:
    head = SpanHead(outputs)
    try:
        head.load_state_dict(load_file(head_file(name)))
    except (OSError, RuntimeError, SafetensorError) as error:
        raise ModelError(f"{head_file(name)} is missing or does not fit: install Lifeweave again.") from error
    return head.eval()


def _keys(word: str) -> tuple[int, int]:
    plain = fold(word).replace("'", "")
    return _bucket(plain), _bucket(plain[:STEM_LETTERS] + "-")


def _bucket(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) % BUCKETS

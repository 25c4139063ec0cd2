"""What a head reads: runs of a parse's words, as the encoder's vectors and as hashed spellings."""

import zlib
from functools import lru_cache

import numpy as np
from msgspec import Struct

from graphcore.language.scheme import Integers
from graphcore.model.parse import Parse
from graphcore.model.text import fold
from graphcore.model.vectors import WIDTH, Vectors, unpack

BUCKETS = 4096
SPELLING_KEYS = 2
STEM_LETTERS = 5
_ROW_BYTES = 2 * WIDTH


class Span(Struct, frozen=True):
    """A row a word."""

    vectors: Vectors
    keys: Integers


def span_of(parse: Parse, first_word: int, end_word: int) -> Span:
    """The range is half-open and holds at least one word."""
    keys = [_keys(word.text) for word in parse.words[first_word:end_word]]
    vectors = unpack(parse.vectors[first_word * _ROW_BYTES : end_word * _ROW_BYTES])
    return Span(vectors, np.array(keys, dtype=np.int64))


@lru_cache(maxsize=20_000)
def _keys(word: str) -> tuple[int, int]:
    plain = fold(word).replace("'", "")
    return _bucket(plain), _bucket(plain[:STEM_LETTERS] + "-")


def _bucket(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) % BUCKETS

"""Runs the heads: the small trained networks that make a judgement about some words of a parse.

A head is named for its files, `data/weights/NAME.safetensors` and `data/graphs/NAME.onnx`, and its class is
in `networks.py`. Heads always run on the CPU, since moving so little data to a GPU costs more than the work.

ONNX Runtime is imported on first use, so that quick commands and the crisis reply work without it.
"""

import zlib
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from graphcore.errors import as_model_error
from graphcore.language.cores import usable_cores
from graphcore.language.scheme import Floats, Integers
from graphcore.model.parse import Parse
from graphcore.model.text import fold
from graphcore.model.vectors import WIDTH, Vectors, unpack

if TYPE_CHECKING:
    from graphcore.language.onnx_models import Session

SPELLING_BUCKETS = 4096
SPELLING_KEYS = 2
"""Each word's spelling is hashed twice: whole, and by its first `STEM_LETTERS` letters."""
STEM_LETTERS = 5
_ROW_BYTES = 2 * WIDTH


class Span(Struct, frozen=True):
    """A head's input: some consecutive words, as the encoder's vectors and as hashed spellings."""

    vectors: Vectors
    keys: Integers


def span_of(parse: Parse, first_word: int, end_word: int) -> Span:
    """Return a head's input for a half-open range of at least one word."""
    keys = [_spelling_keys(word.text) for word in parse.words[first_word:end_word]]
    vectors = unpack(parse.vectors[first_word * _ROW_BYTES : end_word * _ROW_BYTES])
    return Span(vectors, np.array(keys, dtype=np.int64))


@as_model_error("A classifier")
def label_span(name: str, span: Span) -> Floats:
    """Run a `SpanHead`. Returns a score for each of its outputs."""
    present = np.ones(len(span.keys), dtype=np.bool_)
    return _head_session(name).run(vectors=span.vectors, keys=span.keys, present=present)[0]


@as_model_error("A classifier")
def tag_words(name: str, span: Span) -> tuple[Floats, Floats]:
    """Run a `Tagger`. Returns a score for each label, and the log odds that each word is marked."""
    scores, marks = _head_session(name).run(vectors=span.vectors, keys=span.keys)
    return scores, marks


@as_model_error("A classifier")
def label_words(name: str, vectors: Floats, keys: Integers) -> Floats:
    """Run a `WordTagger`. Returns its scores as [word, output]."""
    return _head_session(name).run(vectors=vectors, keys=keys)[0]


@as_model_error("A classifier")
def label_subwords(name: str, encoder: str, subwords: Floats, sources: Integers) -> Floats:
    """Run an `AdaptedEncoder`. Returns its scores as [subword, output]."""
    return _adapted_session(name, encoder).run(subwords=subwords, sources=sources)[0]


@cache
@as_model_error("A classifier")
def prepare_adapted(name: str, encoder: str) -> Path:
    """Build an `AdaptedEncoder`'s model without loading it. That takes seconds, once on each machine."""
    from graphcore.language.onnx_models import adapted_model

    return adapted_model(name, encoder)


@cache
def _adapted_session(name: str, encoder: str) -> "Session":
    from graphcore.language.onnx_models import Session

    return Session(prepare_adapted(name, encoder), usable_cores())


@cache
def _head_session(name: str) -> "Session":
    from graphcore.language.onnx_models import Session, head_model

    return Session(head_model(name))


@lru_cache(maxsize=20_000)
def _spelling_keys(word: str) -> tuple[int, int]:
    plain = fold(word).replace("'", "")
    return _bucket(plain), _bucket(plain[:STEM_LETTERS] + "-")


def _bucket(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) % SPELLING_BUCKETS

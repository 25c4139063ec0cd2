"""A turn as search keeps it: keys, and word vectors at a sixteenth of their size."""

import numpy as np

from graphcore.model.parse import Parse
from graphcore.model.recall import Passage
from graphcore.model.truth import Turn
from graphcore.model.vectors import WIDTH, Vectors, unpack
from graphcore.recall.terms import terms


def passage(turn: Turn, parse: Parse) -> Passage:
    found = terms(parse)
    words = [term.word for term in found]
    questions = [range(*span) for span in parse.sentences if "?" in parse.words[span[1] - 1].text]
    return Passage(
        turn.id,
        tuple(" ".join(term.keys) for term in found),
        parse.vector,
        tuple(parse.words[word].start for word in words),
        tuple(i for i, word in enumerate(words) if any(word in question for question in questions)),
        np.packbits(word_vectors(parse, words) > 0).tobytes(),
    )


def word_vectors(parse: Parse, words: list[int]) -> Vectors:
    return unit_length(unpack(parse.vectors)[words])


def similarities(vectors: Vectors, signs: bytes) -> Vectors:
    """The cosine of each vector (a row) with each stored word (a column), as their signs estimate it."""
    bits = np.unpackbits(np.frombuffer(signs, np.uint8)).reshape(-1, WIDTH).astype(np.float32)
    products = 2 * (vectors @ bits.T) - vectors.sum(axis=1, keepdims=True)
    estimate: Vectors = products / np.abs(vectors).sum(axis=1, keepdims=True).clip(min=1e-6)
    return estimate


def unit_length(vectors: Vectors) -> Vectors:
    scaled: Vectors = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6)
    return scaled

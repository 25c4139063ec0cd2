"""Predicts, from a question's vectors, the vector of the words that would answer it.

An answer often shares neither words nor meaning with its question: "What does she do?" "I'm a nurse". The
prediction is one matrix product. `python -m training --data DIR search` fits the matrix.
"""

from functools import cache

import numpy as np

from graphcore.language.files import read_weights
from graphcore.model.parse import Parse
from graphcore.model.vectors import WIDTH, Vectors, unpack
from graphcore.story.numeric.arrays import normalize

EXPECTED_ANSWER = "expected_answer"
OPENING_WORDS = 3
"""So many first words show what kind of thing is asked for: "how long has", "where did she"."""


def expected_answer(question: Parse) -> Vectors:
    """A vector of length 1, to be compared with those of turns and of their words."""
    weights = _weights()
    expected: Vectors = normalize((question_features(question) - weights["mean"]) @ weights["matrix"])
    return expected


def likeness_to_questions(vector: Vectors) -> float:
    """The cosine of a text's vector with the mean of those of the labelled questions about patients."""
    return float(vector @ normalize(_weights()["mean"][:WIDTH]))


def question_features(question: Parse) -> Vectors:
    """The question's vector, followed by what sets its opening words apart from that."""
    whole = unpack(question.vector)[0]
    opening = normalize(unpack(question.vectors[: OPENING_WORDS * 2 * WIDTH]).sum(axis=0))
    return np.concatenate([whole, (opening - whole) / 2])


@cache
def _weights() -> dict[str, Vectors]:
    return read_weights(EXPECTED_ANSWER)

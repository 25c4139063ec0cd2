"""Judges whether a question asks for a standing fact, and for which.

A small network reads the question's vectors. `python -m training --data DIR search` trains it.
"""

from functools import cache
from typing import Literal, NamedTuple, get_args

import numpy as np

from graphcore.language.files import read_weights
from graphcore.model.claims import FIELDS, Field
from graphcore.model.parse import Parse
from graphcore.model.vectors import Vectors
from graphcore.search.expected_answer import question_features
from graphcore.story.numeric.arrays import softmax

ASKED_FACT = "asked_fact"

Aspect = Literal["value", "amount", "earlier_value", "earlier_amount", "holds", "ended"]
"""What is asked of a field: "What does she take?", "How much?", each of those about an earlier time, "Does
she take it?" and "Has she stopped it?"."""
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)


class AskedFact(NamedTuple):
    field: Field
    aspect: Aspect
    probability: float


def asked_facts(question: Parse, least: float) -> list[AskedFact]:
    """The readings that have at least that probability, the likeliest first."""
    weights = _weights()
    hidden = np.maximum(weights["hidden.weight"] @ question_features(question) + weights["hidden.bias"], 0)
    asks, fields, aspects = (
        softmax(hidden[None] @ weights[f"{name}.weight"].T + weights[f"{name}.bias"])[0]
        for name in ("asks", "field", "aspect")
    )
    joint = asks[1] * np.outer(fields, aspects)
    likely = (AskedFact(FIELDS[f], ASPECTS[a], float(joint[f, a])) for f, a in np.argwhere(joint >= least))
    return sorted(likely, key=lambda one: -one.probability)


@cache
def _weights() -> dict[str, Vectors]:
    return read_weights(ASKED_FACT)

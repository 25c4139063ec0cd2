"""What the network believes of each word's tags."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from graphcore.language.scheme import TAGS, Floats

_FIRST_COLUMNS = accumulate(map(len, TAGS.values()), initial=0)
COLUMNS = {
    tag: {value: column for column, value in enumerate(values, first)}
    for (tag, values), first in zip(TAGS.items(), _FIRST_COLUMNS, strict=False)
}
"""Where the network's output scores each value of each tag."""

# A row a tag, filled up with its first column, so that one argmax serves them all.
_WIDEST = max(map(len, TAGS.values()))
_GRID = np.array(
    [[*each.values()] + [min(each.values())] * (_WIDEST - len(each)) for each in COLUMNS.values()]
)
_VALUES = np.array([[*values] + [""] * (_WIDEST - len(values)) for values in TAGS.values()], dtype=object)


class Beliefs:
    """One word's. Only differences between the scores of one tag mean anything: they are log odds."""

    def __init__(self, scores: Floats, likeliest: Sequence[str]) -> None:
        self._scores = scores
        self.likeliest = dict(zip(TAGS, likeliest, strict=True))

    def score(self, tag: str, value: str) -> float:
        return self._scores.item(COLUMNS[tag][value])

    def favour(self, tag: str, value: str, log_odds: float) -> None:
        self._scores[COLUMNS[tag][value]] += log_odds
        if self.score(tag, value) > self.score(tag, self.likeliest[tag]):
            self.likeliest[tag] = value


def beliefs_of(tags: Floats) -> list[Beliefs]:
    """From the network's scores, a row a word."""
    likeliest = _VALUES[np.arange(len(TAGS)), tags[:, _GRID].argmax(axis=2)].tolist()
    return list(map(Beliefs, tags, likeliest))

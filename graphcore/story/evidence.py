"""What speaks for two tellings being one event, besides the bilayer graph."""

from collections import Counter
from collections.abc import Sequence
from math import hypot, log, sqrt

import numpy as np

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.vectors import Vectors
from graphcore.story.account import Account
from graphcore.story.vocabulary import rarities
from graphcore.story.years import YEAR, hinted_bounds

RECURS = np.array([kind.frequency == "often" for kind in EVENT_TYPES.values()], dtype=np.float32)
_THEMES = [kind.theme for kind in EVENT_TYPES.values()]
THEMES = np.equal.outer(_THEMES, sorted(set(_THEMES))).astype(np.float32)
LIFETIME = 80.0
ACTS = 0.5
"""A shared verb or adjective counts for less than a shared thing."""
COLUMNS = 20

Pair = tuple[int, int]


class _Clues:
    """What is compared of one telling, worked out once for all its pairs."""

    __slots__ = ("account", "length", "nouns", "people", "span", "total", "weights")

    def __init__(self, account: Account, uses: Counter[str]) -> None:
        self.account, self.span = account, hinted_bounds(account.when)
        self.nouns, self.people = set(account.telling.nouns), {person.id for person in account.people}
        things, rarity = self.nouns | self.people, rarities(account.telling.language)
        self.weights = {
            term: rarity[term]
            * (1.0 if term in things else ACTS)
            / (sqrt(uses[term] - 1) if uses[term] > 2 else 1)
            for term in sorted(account.terms)
        }
        """A word tells more the rarer it is in the language, and the fewer other tellings use it."""
        self.total, self.length = sum(self.weights.values()) + 1e-6, hypot(*self.weights.values())


def evidence(accounts: Sequence[Account], pairs: Sequence[Pair], uses: Counter[str]) -> Vectors:
    """One row a pair. `uses` counts the tellings with each term."""
    clues = {row: _Clues(accounts[row], uses) for row in {row for pair in pairs for row in pair}}
    ours, theirs = (np.array([accounts[row].odds for row in rows]) for rows in zip(*pairs, strict=True))
    types, themes = np.sqrt(ours * theirs), np.sqrt((ours @ THEMES) * (theirs @ THEMES))
    kinds = zip(types.sum(1).tolist(), (types @ RECURS).tolist(), themes.sum(1).tolist(), strict=True)
    rows = (_of_pair(clues[a], clues[b], *alike) for (a, b), alike in zip(pairs, kinds, strict=True))
    return np.fromiter(rows, (np.float32, COLUMNS), len(pairs))


def _of_pair(
    ours: _Clues, theirs: _Clues, same_type: float, same_recurring_type: float, same_theme: float
) -> tuple[float, ...]:
    a, b = ours.account, theirs.account
    shared = sorted([ours.weights[term] for term in a.terms & b.terms], reverse=True)
    common, lesser = sum(shared), min(ours.total, theirs.total)
    same_kind = bool(a.milestone and b.milestone and a.milestone.kind == b.milestone.kind)
    same_act, coincidence = bool(a.action) and a.action == b.action, _coincidence(ours.span, theirs.span)
    strangers = ours.people.isdisjoint(theirs.people)
    return (
        hypot(*shared) ** 2 / (ours.length * theirs.length + 1e-6),
        log(1 + common),
        sum(shared[:1]),
        sum(shared[1:3]),
        common / lesser,
        log(1 + lesser),
        rouge_l(a.telling.terms, b.telling.terms) if shared else 0.0,
        same_type,
        same_recurring_type,
        same_kind,
        same_kind and a.milestone == b.milestone and bool(a.milestone and a.milestone.person),
        same_act,
        same_act and not (ours.nouns <= b.terms or theirs.nouns <= a.terms),
        a.action != b.action and a.telling.event_type != b.telling.event_type,
        not strangers,
        strangers and bool(ours.people and theirs.people),
        coincidence,
        coincidence * same_theme,
        a.turn.session is not None and a.turn.session == b.turn.session and not (a.brief and b.brief),
        a.brief and b.brief,
    )


def rouge_l(ours: Sequence[str], theirs: Sequence[str]) -> float:
    """The F-measure of the longest common subsequence (LSH-GEFR's text similarity), bit-parallel."""
    places: dict[str, int] = {}
    for place, term in enumerate(ours):
        places[term] = places.get(term, 0) | 1 << place
    full = row = (1 << len(ours)) - 1
    for term in filter(places.__contains__, theirs):
        matches = row & places[term]
        row = ((row + matches) | (row - matches)) & full
    return 2 * (len(ours) - row.bit_count()) / max(1, len(ours) + len(theirs))


def _coincidence(ours: tuple[float, float], theirs: tuple[float, float]) -> float:
    """How unlikely the two times are to overlap by chance: from zero, for no time, to one, for one day."""
    (a_first, a_last), (b_first, b_last) = ours, theirs
    widths = a_last - a_first + 1 / YEAR, b_last - b_first + 1 / YEAR
    if max(widths) >= LIFETIME:
        return 0.0
    overlap = max(0.0, min(a_last, b_last) - max(a_first, b_first) + 1 / YEAR) / min(widths)
    return sqrt(min(1.0, overlap) * log(LIFETIME / max(widths)) / log(LIFETIME * YEAR))

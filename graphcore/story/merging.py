"""Which tellings are one event: the pairs' evidence is weighed, and a conflict vetoes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import tanh
from typing import NamedTuple

import numpy as np

from graphcore.story.account import Account
from graphcore.story.conflicts import Conflict, conflict
from graphcore.story.evidence import Pair, evidence
from graphcore.story.milestones import SURE, Milestone, is_named
from graphcore.story.numeric.arrays import Floats, beside, linear, on_host
from graphcore.story.numeric.bilayer import GRAPH_COLUMNS, Refined, compare
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights
from graphcore.story.years import bounds, is_firm

FEW = 3
"""Tellings that alone share a word are weighed, however far apart their vectors are."""
WITNESSES = 8
"""A much-told event answers for itself by so many of its tellings."""

FAINT = 0.05
"""A less probable pair is forgotten."""

ONLY_ONCE = ("birth", "wedding", "death", "funeral", "retirement")
ONCE = 2.0
"""The least log odds of two tellings of such a milestone."""
RIVALRY = 0.25
NO_RIVAL = -2.5
"""Log odds below which another pair is no rival."""
NARRATIVES_ALIKE = 0.2
"""The correlation that any two of a person's narratives have, which a short life cannot show."""
NARRATIVE_WORDS = 2.0
NARRATIVE_EVEN = 0.36
NARRATIVE_SLOPE = 12.0


class Match(NamedTuple):
    probability: float
    first: int
    second: int


def candidate_pairs(accounts: Sequence[Account], refined: Refined) -> list[Pair]:
    pairs = {
        (min(row, other), max(row, other))
        for row, others in enumerate(refined.neighbours.tolist())
        for other in others
        if row != other
    }
    by_term = defaultdict(list)
    by_milestone: dict[Milestone, list[int]] = defaultdict(list)
    for row, account in enumerate(accounts):
        for term in account.terms:
            by_term[term].append(row)
        if account.milestone:
            pairs.update((other, row) for other in by_milestone[account.milestone][-FEW:])
            by_milestone[account.milestone].append(row)
    dated = sorted(
        (bounds(account.when), row) for row, account in enumerate(accounts) if is_firm(account.when)
    )
    for place, ((_, last), row) in enumerate(dated):
        pairs.update(
            (min(row, other), max(row, other))
            for (first, _), other in dated[place + 1 : place + FEW]
            if first <= last
        )
    shared = Counter(pair for rows in by_term.values() if len(rows) <= FEW for pair in combinations(rows, 2))
    return sorted(pairs.union(pair for pair, words in shared.items() if words > 1))


def pair_features(
    accounts: Sequence[Account], refined: Refined, pairs: Sequence[Pair], uses: Counter[str]
) -> Floats:
    graphed = on_host(compare(refined, beside(refined.text, np.array(pairs))))
    return np.concatenate([graphed, evidence(accounts, pairs, uses)], axis=1)


def with_brevity(features: Floats) -> Floats:
    """Plain statements and anecdotes weigh the same evidence differently. The last column says which."""
    return np.concatenate([features, features * features[:, -1:]], axis=1)


def contested(odds: Sequence[float], pairs: Sequence[Pair]) -> list[float]:
    """A telling that resembles several others is less likely to retell any one of them."""
    rivals: dict[int, list[float]] = defaultdict(lambda: [NO_RIVAL])
    for value, pair in zip(odds, pairs, strict=True):
        for row in pair if value > NO_RIVAL else ():
            rivals[row] = sorted({value, *rivals[row]}, reverse=True)[:2]

    def lead_of_rival(row: int, own: float) -> float:
        best = rivals[row]
        return (best[-1] if best[0] == own else best[0]) - NO_RIVAL

    return [
        value - RIVALRY * (lead_of_rival(a, value) + lead_of_rival(b, value)) / 2
        for value, (a, b) in zip(odds, pairs, strict=True)
    ]


def same_narrative(features: Floats) -> float:
    """Long retellings misremember dates and stray to other people, but share their gist and rare words."""
    correlation, lead, words = features[0], features[1], features[GRAPH_COLUMNS]
    score = min(lead, correlation - NARRATIVES_ALIKE) + NARRATIVE_WORDS * words
    return NARRATIVE_SLOPE * (float(score) - NARRATIVE_EVEN)


def _happens_once(a: Account, b: Account) -> bool:
    """Both plainly tell of one person's birth, wedding or death, in whatever words."""
    if a.milestone != b.milestone or not (
        a.milestone and a.milestone.person and a.milestone.kind in ONLY_ONCE
    ):
        return False
    return all(is_named(told.telling) and told.certainty >= SURE for told in (a, b))


def find_matches(
    accounts: Sequence[Account],
    refined: Refined,
    pairs: Sequence[Pair],
    uses: Counter[str],
    weights: Weights,
) -> list[Match]:
    """The pairs that may be one event, likeliest first."""
    if not pairs:
        return []
    features = pair_features(accounts, refined, pairs, uses)
    fitted = linear(with_brevity(features), on_host(weights.merge))[:, 0]
    matches = []
    for row, (odds, (a, b)) in enumerate(zip(contested(fitted.tolist(), pairs), pairs, strict=True)):
        if accounts[a].long and accounts[b].long:
            odds = same_narrative(features[row])
        elif _happens_once(accounts[a], accounts[b]):
            odds = max(odds, ONCE)
        # Rounded, so that the order does not hang on a device's last digits.
        if (probability := round((1 + tanh(odds / 2)) / 2, 4)) >= FAINT:
            matches.append(Match(probability, a, b))
    return sorted(matches, key=lambda match: (-match.probability, match.first, match.second))


def conflicts_between(ours: Sequence[Account], theirs: Sequence[Account]) -> Iterator[Conflict]:
    for a in ours[:WITNESSES]:
        for b in theirs[:WITNESSES]:
            if found := conflict(a, b):
                yield found


def merge(accounts: Sequence[Account], matches: Sequence[Match], settings: StorySettings) -> list[list[int]]:
    """Groups of rows. The likeliest pairs join first, and no group ever holds a conflict."""
    groups = [[row] for row in range(len(accounts))]
    for match in matches:
        ours, theirs = sorted((groups[match.first], groups[match.second]), key=len, reverse=True)
        if match.probability < settings.merge or ours is theirs:
            continue
        witnesses = ([accounts[row] for row in group[:WITNESSES]] for group in (ours, theirs))
        if conflict(accounts[match.first], accounts[match.second]) or any(conflicts_between(*witnesses)):
            continue
        ours.extend(theirs)
        for row in theirs:
            groups[row] = ours
    return sorted(sorted(group) for row, group in enumerate(groups) if group[0] == row)

"""What speaks for two tellings being one event, besides the bilayer graph."""

from collections.abc import Callable, Sequence
from math import log, sqrt

import numpy as np
from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.story.account import Account
from graphcore.story.vocabulary import rarity
from graphcore.story.years import YEAR, bounds

RECURS = np.array([kind.frequency == "often" for kind in EVENT_TYPES.values()], dtype=np.float32)
_THEMES = [kind.theme for kind in EVENT_TYPES.values()]
THEMES = np.equal.outer(_THEMES, sorted(set(_THEMES))).astype(np.float32)
LIFETIME = 80.0
ACTS = 0.5
"""A shared verb or adjective counts for less than a shared thing."""

TermWeights = dict[str, float]


def weigh_terms(account: Account, tellings_with: Callable[[str], int]) -> TermWeights:
    """A word tells more the rarer it is in the language, and the fewer other tellings use it."""
    language = account.telling.language
    things = {*account.telling.nouns, *(person.id for person in account.people)}
    return {
        term: rarity(term, language)
        * (1.0 if term in things else ACTS)
        / sqrt(max(1, tellings_with(term) - 1))
        for term in sorted(account.terms)
    }


def evidence(a: Account, b: Account, ours: TermWeights, theirs: TermWeights) -> list[float]:
    shared = sorted((weight for term, weight in ours.items() if term in theirs), reverse=True)
    common, totals = sum(shared), sorted((sum(ours.values()) + 1e-6, sum(theirs.values()) + 1e-6))
    lengths = sqrt(sum(w * w for w in ours.values()) * sum(w * w for w in theirs.values())) + 1e-6
    same_type = np.sqrt(a.odds * b.odds)
    people = [{person.id for person in told.people} for told in (a, b)]
    nouns = set(a.telling.nouns) - b.terms, set(b.telling.nouns) - a.terms
    same_kind = bool(a.milestone and b.milestone and a.milestone.kind == b.milestone.kind)
    return [
        sum(weight * weight for weight in shared) / lengths,
        log(1 + common),
        sum(shared[:1]),
        sum(shared[1:3]),
        common / totals[0],
        log(1 + totals[0]),
        rouge_l(a.telling.terms, b.telling.terms),
        float(same_type.sum()),
        float(same_type @ RECURS),
        same_kind,
        same_kind and a.milestone == b.milestone and bool(a.milestone and a.milestone.person),
        bool(a.action) and a.action == b.action,
        bool(a.action) and a.action == b.action and all(nouns),
        a.action != b.action and a.telling.event_type != b.telling.event_type,
        bool(people[0] & people[1]),
        all(people) and not people[0] & people[1],
        _coincidence(a, b),
        _coincidence(a, b) * float(np.sqrt((a.odds @ THEMES) * (b.odds @ THEMES)).sum()),
        a.turn.session is not None and a.turn.session == b.turn.session and not (a.brief and b.brief),
        a.brief and b.brief,
    ]


def rouge_l(ours: Sequence[str], theirs: Sequence[str]) -> float:
    """The F-measure of the longest common subsequence (LSH-GEFR's text similarity), bit-parallel."""
    places: dict[str, int] = {}
    for place, term in enumerate(ours):
        places[term] = places.get(term, 0) | 1 << place
    full = row = (1 << len(ours)) - 1
    for term in theirs:
        matches = row & places.get(term, 0)
        row = ((row + matches) | (row - matches)) & full
    return 2 * (len(ours) - row.bit_count()) / max(1, len(ours) + len(theirs))


def _coincidence(a: Account, b: Account) -> float:
    """How unlikely the two times are to overlap by chance: from zero, for no time, to one, for one day."""
    (a_first, a_last), (b_first, b_last) = spans = [
        bounds(told.when and replace(told.when, doubtful=False)) for told in (a, b)
    ]
    widths = [min(LIFETIME, last - first) + 1 / YEAR for first, last in spans]
    overlap = (min(a_last, b_last) - max(a_first, b_first) + 1 / YEAR) / min(widths)
    if max(widths) >= LIFETIME or overlap <= 0:
        return 0.0
    return sqrt(min(1.0, overlap) * log(LIFETIME / max(widths)) / log(LIFETIME * YEAR))

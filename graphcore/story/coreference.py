"""Event coreference: score pairs of mentions, and group those that tell of the same event."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import hypot, log, sqrt, tanh
from typing import NamedTuple

import numpy as np

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.grammar import tables_of
from graphcore.extract.lexicon.vocabulary import rarities
from graphcore.extract.milestones import SURE, Milestone, is_named
from graphcore.model.sessions import same_named_session
from graphcore.model.text import fold
from graphcore.model.vectors import Vectors, unpack
from graphcore.story.conflicts import Conflict, conflict, other_date
from graphcore.story.features import life_centre
from graphcore.story.heads import judge
from graphcore.story.mentions import OPENING, EventMention
from graphcore.story.numeric.arrays import Floats, Rows, beside, linear, normalize, on_host
from graphcore.story.numeric.bilayer import GRAPH_COLUMNS, Refined, compare
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights
from graphcore.time.years import YEAR, bounds, hinted_bounds, is_firm

RECURS = np.array([kind.frequency == "often" for kind in EVENT_TYPES.values()], dtype=np.float32)
_THEMES = [kind.theme for kind in EVENT_TYPES.values()]
THEMES = np.equal.outer(_THEMES, sorted(set(_THEMES))).astype(np.float32)
LIFETIME = 80.0
ACTION_WEIGHT = 0.5
"""The weight of a shared verb or adjective. A shared noun or person weighs one."""
COLUMNS = 20
"""How many features `evidence` gives for a pair."""
BOTH_BRIEF = GRAPH_COLUMNS + COLUMNS - 1
"""The column of `pair_features` that says whether both are plain statements."""

Pair = tuple[int, int]


class _Comparable:
    """The parts of a mention that are compared, worked out once for all its pairs."""

    __slots__ = ("length", "mention", "nouns", "people", "span", "total", "weights")

    def __init__(self, mention: EventMention, uses: Counter[str]) -> None:
        self.mention, self.span = mention, hinted_bounds(mention.when)
        self.nouns, self.people = set(mention.telling.nouns), {person.id for person in mention.people}
        things, rarity = self.nouns | self.people, rarities(mention.telling.language)
        self.weights = {
            term: rarity[term]
            * (1.0 if term in things else ACTION_WEIGHT)
            / (sqrt(uses[term] - 1) if uses[term] > 2 else 1)
            for term in sorted(mention.terms)
        }
        """A term weighs more the rarer it is in the language, and the fewer other tellings use it."""
        self.total, self.length = sum(self.weights.values()) + 1e-6, hypot(*self.weights.values())


def evidence(mentions: Sequence[EventMention], pairs: Sequence[Pair], uses: Counter[str]) -> Vectors:
    """Compute the features of words, type, people and time, with a row for each pair.

    `uses` counts the tellings that have each term.
    """
    clues = {row: _Comparable(mentions[row], uses) for row in {row for pair in pairs for row in pair}}
    ours, theirs = (np.array([mentions[row].odds for row in rows]) for rows in zip(*pairs, strict=True))
    types, themes = np.sqrt(ours * theirs), np.sqrt((ours @ THEMES) * (theirs @ THEMES))
    kinds = zip(types.sum(1).tolist(), (types @ RECURS).tolist(), themes.sum(1).tolist(), strict=True)
    rows = (_of_pair(clues[a], clues[b], *alike) for (a, b), alike in zip(pairs, kinds, strict=True))
    return np.fromiter(rows, (np.float32, COLUMNS), len(pairs))


def _of_pair(
    ours: _Comparable, theirs: _Comparable, same_type: float, same_recurring_type: float, same_theme: float
) -> tuple[float, ...]:
    a, b = ours.mention, theirs.mention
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
        same_named_session(a.turn, b.turn) and not (a.brief and b.brief),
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
    """How unlikely the two times are to overlap by chance: 0 with no time, 1 for the same day."""
    (a_first, a_last), (b_first, b_last) = ours, theirs
    widths = a_last - a_first + 1 / YEAR, b_last - b_first + 1 / YEAR
    if max(widths) >= LIFETIME:
        return 0.0
    overlap = max(0.0, min(a_last, b_last) - max(a_first, b_first) + 1 / YEAR) / min(widths)
    return sqrt(min(1.0, overlap) * log(LIFETIME / max(widths)) / log(LIFETIME * YEAR))


FEW = 3
"""If at most this many tellings use a word, they are paired however far apart their vectors are."""
WITNESSES = 8
"""At most this many tellings of an event are checked for conflicts."""

LEAST_PROBABILITY = 0.05
"""A pair with a lower probability than this is dropped."""

ONLY_ONCE = ("birth", "wedding", "death", "funeral", "retirement")
ONCE_ONLY_ODDS = 2.0
"""Two tellings of one person's once-only milestone get at least these log odds."""
RIVALRY = 0.25
"""The share of a rival pair's lead that is taken off a pair's log odds."""
NO_RIVAL = -2.5
"""A pair with lower log odds than this is no rival to another."""
NARRATIVES_ALIKE = 0.2
"""The correlation that is usual between any two of one person's narratives."""
NARRATIVE_WORDS = 2.0
NARRATIVE_EVEN = 0.36
NARRATIVE_SLOPE = 12.0
ACCOUNT_EVEN = 0.46
"""With this score of gist and rare words, two long turns are as likely as not to be one story."""


class Match(NamedTuple):
    """Two rows of mentions, with the probability that they tell of the same event."""

    probability: float
    first: int
    second: int


def candidate_pairs(mentions: Sequence[EventMention], refined: Refined) -> list[Pair]:
    """Choose the pairs worth scoring: near by vector or date, or sharing a milestone or rare words."""
    pairs = {
        (min(row, other), max(row, other))
        for row, others in enumerate(refined.neighbours.tolist())
        for other in others
        if row != other
    }
    by_term = defaultdict(list)
    by_milestone: dict[Milestone, list[int]] = defaultdict(list)
    for row, mention in enumerate(mentions):
        for term in mention.terms:
            by_term[term].append(row)
        if mention.milestone:
            pairs.update((other, row) for other in by_milestone[mention.milestone][-FEW:])
            by_milestone[mention.milestone].append(row)
    dated = sorted(
        (bounds(mention.when), row) for row, mention in enumerate(mentions) if is_firm(mention.when)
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
    mentions: Sequence[EventMention],
    refined: Refined,
    pairs: Sequence[Pair],
    uses: Counter[str],
    weights: Weights,
) -> Floats:
    """The bilayer graph's features of each pair, then those of `evidence` and `circumstances`."""
    rows = np.array(pairs)
    graphed = on_host(compare(refined, beside(refined.text, rows)))
    told = circumstances(mentions, rows, on_host(refined.neighbours), weights)
    return np.concatenate([graphed, evidence(mentions, pairs, uses), told], axis=1)


def circumstances(
    mentions: Sequence[EventMention], pairs: Rows, neighbours: Rows, weights: Weights
) -> Floats:
    """Features of how each pair was told. Its first row must be the earlier telling.

    A retelling sounds like one, is set at the same age, seldom gives the date again, and is nearer to the
    first telling than to any other.
    """
    themes, ages, retold = judge(mentions, weights)
    earlier, later = pairs.T
    dated, timed = np.array([(is_firm(one.when), one.when is not None) for one in mentions]).T
    is_nearest = neighbours[pairs] == pairs[:, ::-1, None]
    nearness = (is_nearest / np.arange(1, neighbours.shape[1] + 1)).sum(2)
    columns = (
        retold[earlier],
        retold[later],
        np.sqrt(themes[earlier] * themes[later]).sum(1),
        np.sqrt(ages[earlier] * ages[later]).sum(1),
        dated[earlier],
        timed[later],
        timed[earlier] & timed[later],
        nearness[:, 0],
        nearness[:, 1],
        nearness.prod(1),
    )
    return np.column_stack(columns).astype(np.float32)


def with_brevity(features: Floats) -> Floats:
    """Add a second copy of the features, which is zero unless both mentions are brief.

    The linear model can then weigh plain statements and anecdotes differently.
    """
    return np.concatenate([features, features * features[:, BOTH_BRIEF, None]], axis=1)


def discounted_by_rivals(odds: Sequence[float], pairs: Sequence[Pair]) -> list[float]:
    """Lower the log odds of pairs that have rivals.

    A telling that resembles several others is less likely to retell any one of them.
    """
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


def narrative_odds(features: Floats) -> float:
    """The log odds that two long narratives are one event, from their gist and rare words alone.

    Long retellings misremember dates and stray to other people, so those are ignored.
    """
    correlation, lead, words = features[0], features[1], features[GRAPH_COLUMNS]
    score = min(lead, correlation - NARRATIVES_ALIKE) + NARRATIVE_WORDS * words
    return NARRATIVE_SLOPE * (float(score) - NARRATIVE_EVEN)


def _retold_accounts(
    mentions: Sequence[EventMention],
    pairs: Sequence[Pair],
    correlations: Sequence[float],
    uses: Counter[str],
    weights: Weights,
) -> dict[Pair, float]:
    """For two long turns that tell the same story, the log odds of their closest pair with a main telling.

    A long story is cut into several episodes, and seldom at the same places when it is told again.
    """
    accounts: dict[str, list[EventMention]] = defaultdict(list)
    for mention in (mention for mention in mentions if mention.gist):
        accounts[mention.turn.id].append(mention)
    number = {turn_id: place for place, turn_id in enumerate(accounts)}
    closest: dict[Pair, Pair] = {}
    for _, (a, b) in sorted(zip(correlations, pairs, strict=True)) if len(accounts) > 1 else ():
        ours, theirs = mentions[a], mentions[b]
        is_main = 0 in (ours.telling.rank, theirs.telling.rank)
        is_later = ours.turn is not theirs.turn and not same_named_session(ours.turn, theirs.turn)
        if ours.gist and theirs.gist and is_main and is_later:
            closest[number[ours.turn.id], number[theirs.turn.id]] = a, b
    if not closest:
        return {}
    gists = unpack(b"".join([told[0].gist for told in accounts.values()]))
    gists = normalize(gists - on_host(life_centre(gists.sum(0), len(gists), weights)))
    terms = [
        {term: rarity for one in told for term, rarity in _Comparable(one, uses).weights.items()}
        for told in accounts.values()
    ]
    odds = []
    for a, b in closest:
        shared = hypot(*(rarity for term, rarity in terms[a].items() if term in terms[b])) ** 2
        words = shared / (hypot(*terms[a].values()) * hypot(*terms[b].values()) + 1e-6)
        odds.append(NARRATIVE_SLOPE * (float(gists[a] @ gists[b]) + NARRATIVE_WORDS * words - ACCOUNT_EVEN))
    return dict(zip(closest.values(), discounted_by_rivals(odds, list(closest)), strict=True))


def _happens_once(a: EventMention, b: EventMention) -> bool:
    """Whether both clearly tell of the same once-only milestone of the same person."""
    if a.milestone != b.milestone or not (
        a.milestone and a.milestone.person and a.milestone.kind in ONLY_ONCE
    ):
        return False
    partners = [{one.id for one in told.people if one.proper_name} for told in (a, b)]
    if a.milestone.kind == "wedding" and all(partners) and partners[0].isdisjoint(partners[1]):
        return False
    return all(is_named(told.telling) and told.certainty >= SURE for told in (a, b))


def find_matches(
    mentions: Sequence[EventMention],
    refined: Refined,
    pairs: Sequence[Pair],
    uses: Counter[str],
    weights: Weights,
) -> list[Match]:
    """Score the pairs, and return those that may be one event, likeliest first."""
    if not pairs:
        return []
    features = pair_features(mentions, refined, pairs, uses, weights)
    fitted = linear(with_brevity(features), on_host(weights.merge))[:, 0]
    accounts = _retold_accounts(mentions, pairs, features[:, 0].tolist(), uses, weights)
    matches = []
    for row, (odds, (a, b)) in enumerate(
        zip(discounted_by_rivals(fitted.tolist(), pairs), pairs, strict=True)
    ):
        if mentions[a].long and mentions[b].long:
            odds = narrative_odds(features[row])
        elif _happens_once(mentions[a], mentions[b]):
            odds = max(odds, ONCE_ONLY_ODDS)
        odds = max(odds, accounts.get((a, b), odds))
        # Rounded, so that the order does not hang on a device's last digits.
        if (probability := round((1 + tanh(odds / 2)) / 2, 4)) >= LEAST_PROBABILITY:
            matches.append(Match(probability, a, b))
    return sorted(matches, key=lambda match: (-match.probability, match.first, match.second))


def conflicts_between(ours: Sequence[EventMention], theirs: Sequence[EventMention]) -> Iterator[Conflict]:
    """The conflicts between the mentions of one event and those of another."""
    for a in ours[:WITNESSES]:
        for b in theirs[:WITNESSES]:
            if found := conflict(a, b):
                yield found


def merge(
    mentions: Sequence[EventMention], matches: Sequence[Match], settings: StorySettings
) -> list[list[int]]:
    """Group the rows of the mentions into events.

    The parts of one account are joined first, and then the likeliest pairs, unless they conflict. Last, a
    mention that would be a new event, but only recalls an earlier one, joins that.
    """
    groups = [[row] for row in range(len(mentions))]
    row_of = {mention.telling.id: row for row, mention in enumerate(mentions)}
    for row, mention in enumerate(mentions):
        if mention.telling.continues in row_of:
            _join(groups, groups[row_of[mention.telling.continues]], groups[row])
    for match in matches:
        ours, theirs = sorted((groups[match.first], groups[match.second]), key=len, reverse=True)
        if match.probability < settings.merge or ours is theirs:
            continue
        witnesses = ([mentions[row] for row in group[:WITNESSES]] for group in (ours, theirs))
        if conflict(mentions[match.first], mentions[match.second]) or any(conflicts_between(*witnesses)):
            continue
        _join(groups, ours, theirs)
    for row, mention in enumerate(mentions):
        is_new = mention.telling.recalls and row == min(groups[row])
        if is_new and (occasion := occasion_recalled(mention, reversed(mentions[:row]))):
            _join(groups, groups[row_of[occasion.telling.id]], groups[row])
    return sorted(sorted(group) for row, group in enumerate(groups) if group[0] == row)


def _join(groups: list[list[int]], ours: list[int], theirs: list[int]) -> None:
    ours.extend(theirs)
    for row in theirs:
        groups[row] = ours


def occasion_recalled(mention: EventMention, earlier: Iterable[EventMention]) -> EventMention | None:
    """The mention that tells of the occasion which this one presupposes. `earlier` has the latest first."""
    term, *participants = mention.telling.recalls
    for other in earlier:
        if term not in other.terms or not other.core or other.current or other.status != "happened":
            continue
        # "I had a fall" names its occasion in a noun.
        is_light = fold(other.core.lemma) in tables_of(other.telling.language).light_verbs
        names_it = term == other.action or (is_light and term in other.telling.terms[:OPENING])
        involved = {*other.core.subjects, *other.core.others}
        is_same = names_it and not other.telling.recalls and involved.issuperset(participants)
        if is_same and not other_date(mention, other):
            return other
    return None

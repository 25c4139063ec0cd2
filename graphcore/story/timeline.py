"""The timeline: dated events form a backbone, and a year is estimated for each of the others (CARE-ET)."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from math import inf

import numpy as np
from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.lexicon.people import ages_with_kin
from graphcore.extract.milestones import COUPLES, DEATHS, Milestone
from graphcore.model.ids import SELF
from graphcore.model.story import Dated, Event
from graphcore.model.time import When
from graphcore.story.anchors import BIRTH, date_by_links
from graphcore.story.coreference import Match
from graphcore.story.events import FusedEvent
from graphcore.story.features import Relevance
from graphcore.story.heads import AGE_BINS, judge
from graphcore.story.numeric.arrays import TINY, Floats, Rows, blocks, shares, softmax
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights
from graphcore.time.anchors import Link, link_of, narrowed_time
from graphcore.time.years import FIRM_YEARS, bounds, hinted_bounds, is_firm, year_of

TIE = 1e-7
"""A tiny step in years, which keeps the events of one day in the order told."""


def how_dated(event: Event, *, grounded: bool) -> Dated:
    """Say where an event's date comes from.

    `grounded` tells whether the life has enough dates for an estimated year to mean anything.
    """
    when = event.when
    if when and (is_firm(when) or when.source == "corrected"):
        return "derived" if when.anchor or when.source == "inferred" else "told"
    return "guessed" if (grounded and event.status == "happened") or (when and when.days) else "unknown"


def own_year(one: FusedEvent) -> float | None:
    """The year that an event has without any estimate, or None.

    That is its date. A present state is placed when it began, or else when it was told.
    """
    when = one.event.when
    first, last = window_of(one)
    if when and (is_firm(when) or when.source == "corrected"):
        return (first + last) / 2 if last - first < inf else min(first, last, key=abs)
    if all(mention.current for mention in one.mentions):
        return first if first > -inf else min(year_of(one.earliest.day), last)
    return None


def window_of(one: FusedEvent) -> tuple[float, float]:
    """The years between which an event must lie. A past one is no later than its first telling."""
    when = one.event.when
    first, last = bounds(when)
    told = year_of(one.earliest.day)
    over = first <= told and one.event.status != "planned" and not (when and when.source == "corrected")
    return first, min(last, told) if over else last


AGES = np.arange(0.0, 101.0)
BY_WORDS, BY_TYPE = 1.4, 0.2
"""The weights of the age head and of the usual age for the event's type."""
STAGES = ("retirement", "divorce", "graduation", "emigration")
"""A telling that names one of these in passing usually tells of the time after it."""
MOST_MARRIAGES = 4
UNLIKELY = 0.1
"""The factor on the probability of a year that breaks the usual order of events."""


def bell(centres: Floats, spreads: Floats) -> Floats:
    """One distribution over `AGES` for each centre."""
    bells: Floats = softmax(-0.5 * ((AGES - centres[:, None]) / spreads[:, None]) ** 2)
    return bells


_USUAL = np.array([kind.ages or (15, 85) for kind in EVENT_TYPES.values()], dtype=np.float64)
AGES_OF_TYPE = bell(_USUAL.mean(1), (_USUAL[:, 1] - _USUAL[:, 0]) / 2.5 + 1)
AGES_OF_BIN = bell(AGE_BINS, 2 + AGE_BINS / 15)
_LATER = {name: [later for later, kind in EVENT_TYPES.items() if name in kind.after] for name in EVENT_TYPES}


def likely_ages(fused: Sequence[FusedEvent], weights: Weights) -> Floats:
    """For each event, a distribution over `AGES`, from its words and the usual age for its type."""
    counts = np.array([len(one.mentions) for one in fused])
    mentions = [mention for one in fused for mention in one.mentions]
    by_words, by_type = (
        np.add.reduceat(chances, counts.cumsum() - counts) / counts[:, None]
        for chances in (judge(mentions, weights).ages, np.array([mention.odds for mention in mentions]))
    )
    ages: Floats = (by_words @ AGES_OF_BIN + 1e-4) ** BY_WORDS * (by_type @ AGES_OF_TYPE + 1e-3) ** BY_TYPE
    for row, one in enumerate(fused):
        for first, last in _usual_ages(one):
            ages[row] *= np.where(AGES.clip(first, last) == AGES, 1.0, UNLIKELY)
    chances: Floats = shares(ages)
    return chances


def _usual_ages(one: FusedEvent) -> Iterator[tuple[float, float]]:
    """The ages to which its people, and what its time counts from, confine an event.

    Nobody visits a grandmother at 60, and "when I retired" is not at 30 even if no retirement is told.
    """
    for person in (person for told in one.mentions for person in (*told.subjects, *told.others)):
        ages = ages_with_kin().get(person.concept or "")
        if ages and person.owner_id == SELF and one.event.event_type != "grief":
            yield ages
    when = one.event.when
    kind = (
        EVENT_TYPES.get((when.anchor or "").partition(":")[0]) if when and when.source == "linked" else None
    )
    if when and kind and kind.ages and kind.frequency == "once" and kind.ages[1]:
        least, most = link_of(when, 0, 0)[2:]
        yield kind.ages[0] + least, kind.ages[1] + most


def natural_sequence(fused: Sequence[FusedEvent]) -> Iterator[tuple[int, int]]:
    """Pairs of rows whose order is certain: a couple meet before they marry, and a funeral follows a death.

    The later steps come first. Of two weddings, a meeting is known to precede only the one to that person.
    """
    rows: dict[Milestone, list[int]] = defaultdict(list)
    for row, one in enumerate(fused):
        if one.milestone and one.milestone.person and one.event.status == "happened":
            rows[one.milestone].append(row)
    for person in dict.fromkeys(milestone.person for milestone in rows):
        for steps in (COUPLES, DEATHS):
            for kinds in reversed([*combinations(steps, 2)]):
                earlier, later = (rows.get(Milestone(kind, person), [])[:MOST_MARRIAGES] for kind in kinds)
                for first, second in product(earlier, later):
                    ours, theirs = ({*fused[row].event.people} for row in (first, second))
                    if ours & theirs or (len(earlier) == len(later) == 1 and not (ours and theirs)):
                        yield first, second


def estimate_birth(ages: Floats, years: Floats, grid: Floats) -> float:
    """Choose the year of birth in `grid` that best fits the events' years to their likely ages."""
    age = (years[:, None] - grid).round().astype(np.intp)
    chance = np.take_along_axis(ages, age.clip(0, len(AGES) - 1), 1) * ((age >= 0) & (age < len(AGES)))
    return float(grid[np.log(chance + 1e-3).sum(0).argmax()])


def usual_order(fused: Sequence[FusedEvent], years: Sequence[float | None]) -> list[tuple[float, float]]:
    """The years between which each event usually falls, given the dated milestones.

    School comes before retirement, and people take part in things between their birth and their death.
    """
    dated: dict[Milestone, float] = {}
    for one, year in zip(fused, years, strict=True):
        if year is not None and one.milestone and one.event.status == "happened":
            dated.setdefault(one.milestone, year)
    spans = []
    for one in fused:
        kind, person = one.event.event_type, one.milestone.person if one.milestone else SELF
        after = [Milestone(earlier, person) for earlier in EVENT_TYPES[kind].after]
        before = [Milestone(later, person) for later in _LATER[kind]]
        named = {name for told in one.mentions for name in told.telling.named_types if name != kind}
        after += [Milestone(name, SELF) for name in named.intersection(STAGES)]
        after += [Milestone("birth", someone) for someone in one.event.people]
        if kind not in (*DEATHS, "grief"):
            before += [Milestone("death", someone) for someone in one.event.people]
        first = max((dated[key] for key in after if key in dated), default=-inf)
        spans.append((first, min((dated[key] for key in before if key in dated), default=inf)))
    return spans


NEAR_MATCH_WEIGHT = 3.0
"""The weight of a dated near match, which is usually close in time even if it is another event."""
POSSIBLE = 1e-4
"""A near match can move an event only to a year with at least this share of its best prior."""


class Backbone:
    """The dated events, which draw the undated events that are related to them towards their years."""

    def __init__(self, grid: Floats, years: Floats, spread: float) -> None:
        self._grid = grid
        distance = grid - years[:, None]
        self._near = shares((1 + (distance / spread) ** 2) ** -1.5)
        same_year = np.abs(distance) < 0.5
        self._at = same_year / (same_year.sum(1, keepdims=True) + TINY)

    def likeliest_years(self, priors: Floats, related: Floats, same: Floats) -> Floats:
        """The median year of each event, given its prior over the grid and the dated events that pull on it.

        Both pulls are events x dated events: the chance of belonging to the same stretch of life, and the
        chance of being the same event. The median, not the mode, puts the fewest pairs out of order.
        """
        unrelated = (1 - related.sum(1, keepdims=True)) / len(self._grid)
        posterior = shares(priors * (unrelated + related @ self._near))
        matches, possible = same.any(0), priors > priors.max(1, keepdims=True) * POSSIBLE
        posterior += NEAR_MATCH_WEIGHT * (same[:, matches] @ self._at[matches]) * possible
        below = shares(posterior).cumsum(1)
        years: Floats = self._grid[(below < 0.5).sum(1).clip(max=len(self._grid) - 1)]
        return years


STEP = 0.25
"""Years between the points at which an undated event is tried."""
IMPOSSIBLE = 1e-9
BIRTH_YEARS = 5.0
"""If the patient's birth is known to within this many years, it is not estimated."""
USUAL_AGE = 70.0
"""The patient's assumed age when nothing is dated. It serves only to order the events."""


def place_events(
    fused: Sequence[FusedEvent],
    tie_breaks: Sequence[float],
    relevance: Relevance,
    near_misses: Sequence[Match],
    born: When | None,
    weights: Weights,
    settings: StorySettings,
) -> tuple[list[FusedEvent], float | None]:
    """Give the events their times and positions. Also returns the year of birth, if it is known.

    The events come in the order first told, each with a `tie_break` to add to its position.
    """
    links, intervals = date_by_links(fused, born)
    first, last = intervals[BIRTH]
    birth = (first + last) / 2 if last - first <= BIRTH_YEARS else None
    fused = [
        one._replace(event=replace(one.event, when=narrowed_time(one.event.when, interval)))
        for one, interval in zip(fused, intervals, strict=False)
    ]
    estimator = _YearEstimator(fused, weights)
    if settings.insertion == "greedy":
        from graphcore.story.papers.methods import greedy_years  # It imports torch.

        every = np.arange(len(fused))
        years = greedy_years(
            estimator.years,
            estimator.dated,
            estimator.windows,
            relevance(every, every),
            settings.insertion_alpha,
        )
    else:
        years = estimator.estimate(links, birth, relevance, near_misses, settings)
    grounded = birth is not None or bool(estimator.remote.any())
    placed = []
    for one, year, tie_break in zip(fused, years.tolist(), tie_breaks, strict=True):
        event = replace(one.event, position=year + tie_break, dated=how_dated(one.event, grounded=grounded))
        placed.append(one._replace(event=event))
    return placed, birth


class _YearEstimator:
    """Holds the events' years as arrays, and estimates those of the undated ones."""

    def __init__(self, fused: Sequence[FusedEvent], weights: Weights) -> None:
        self.fused, self.weights = fused, weights
        self.own = [own_year(one) for one in fused]
        self.dated = np.array([year is not None for year in self.own])
        firm = np.array([is_firm(one.event.when) for one in fused])
        self.backbone = np.flatnonzero(firm)
        self.windows = np.array([window_of(one) for one in fused])
        self.told = np.array([year_of(one.earliest.day) for one in fused])
        start = self.told.clip(*self.windows.T)
        self.years = np.where(self.dated, [year or 0.0 for year in self.own], start)
        self.remote = firm & (self.told - self.years > FIRM_YEARS)
        self.grid = self.told.max() - np.arange(len(AGES) - 1, -STEP, -STEP)

    def estimate(
        self,
        links: Sequence[Link],
        birth: float | None,
        relevance: Relevance,
        near_misses: Sequence[Match],
        settings: StorySettings,
    ) -> Floats:
        """Put each undated event at the median of its prior, weighted by related dated events."""
        free, years = np.flatnonzero(~self.dated), self.years.copy()
        backbone = Backbone(self.grid, self.years[self.backbone], settings.pull_years)
        priors, matches = self._priors(links, birth), self._near_matches(near_misses)
        for rows in (free[block] for block in blocks(len(free))):
            pull = np.exp(settings.pull_sharpness * relevance(rows, self.backbone)).astype(np.float64)
            pull /= pull.sum(1, keepdims=True) + settings.pull_floor
            likeliest = backbone.likeliest_years(priors(rows), pull, matches(rows))
            # The last points of the grid stand for "lately", which is as late as the window allows.
            years[rows] = np.where(likeliest >= self.told[rows] - 2 * STEP, years[rows], likeliest)
        for event, anchor, least, most in links:
            if anchor != BIRTH and not self.dated[event]:
                years[event] = min(max(years[event], years[anchor] + least), years[anchor] + most)
        for earlier, later in natural_sequence(self.fused):
            if years[earlier] >= years[later] and not self.dated[earlier]:
                years[earlier] = years[later] - STEP
            elif years[earlier] >= years[later] and not self.dated[later]:
                years[later] = years[earlier] + STEP
        years[free] = years[free].clip(*self.windows[free].T)
        return years

    def _near_matches(self, near_misses: Sequence[Match]) -> Callable[[Rows], Floats]:
        """Return a function that gives, for some events, their match with each dated event."""
        column_of = {row: column for column, row in enumerate(self.backbone.tolist())}
        chances: dict[int, dict[int, float]] = defaultdict(dict)
        for chance, first, second in near_misses:
            for event, other in ((first, second), (second, first)):
                if other in column_of:
                    chances[event].setdefault(column_of[other], chance)

        def of_events(rows: Rows) -> Floats:
            matches = np.zeros((len(rows), len(column_of)))
            for line, row in zip(matches, rows.tolist(), strict=True):
                for column, chance in chances[row].items():
                    line[column] = chance
            return matches

        return of_events

    def _priors(self, links: Sequence[Link], birth: float | None) -> Callable[[Rows], Floats]:
        """Return a function that gives, for some events, the prior of each year in the grid."""
        ages = likely_ages(self.fused, self.weights)
        if birth is None and self.remote.any():
            birth = estimate_birth(ages[self.backbone], self.years[self.backbone], self.grid)
        birth = birth or float(self.told.max()) - USUAL_AGE
        age_at = (self.grid - birth).round().astype(np.intp).clip(0, len(AGES) - 1)
        alive = self._within(np.array([(birth - 1, inf)]), UNLIKELY**3)
        usual = np.array(usual_order(self.fused, self.own))
        hints = np.array([hinted_bounds(one.event.when) for one in self.fused])
        told_ages = [link for link in links if link.anchor == BIRTH]
        aged = np.array([link.event for link in told_ages], np.intp)
        spans = birth + np.array([(link.least, link.most) for link in told_ages]).reshape(-1, 2)

        def of_events(rows: Rows) -> Floats:
            priors: Floats = ages[rows][:, age_at] * alive
            priors *= self._within(usual[rows], UNLIKELY)
            priors *= self._within(hints[rows], UNLIKELY**3)
            lines, told = (rows[:, None] == aged).nonzero()
            np.multiply.at(priors, lines, self._within(spans[told], UNLIKELY**4))
            return priors * self._within(self.windows[rows], IMPOSSIBLE)

        return of_events

    def _within(self, intervals: Floats, outside: float) -> Floats:
        """For each interval, weight the grid's years: 1 inside it, and `outside` elsewhere."""
        first, last = intervals.T[:, :, None]
        return np.where((self.grid >= first - STEP) & (self.grid <= last + STEP), 1.0, outside)

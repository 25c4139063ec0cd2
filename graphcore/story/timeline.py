"""The timeline: a backbone of dated events, and the others put in among them (CARE-ET)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from math import inf

import numpy as np
from msgspec.structs import replace

from graphcore.story.anchors import BIRTH, Link, derived_time, find_links, propagate
from graphcore.story.fusion import Fused
from graphcore.story.merging import Match
from graphcore.story.numeric.arrays import Floats, Rows, blocks
from graphcore.story.numeric.backbone import Backbone
from graphcore.story.placing import TIE, how_dated, own_year, window_of
from graphcore.story.priors import AGES, UNLIKELY, estimate_birth, likely_ages, usual_order
from graphcore.story.relating import Relevance
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights
from graphcore.story.years import FIRM_YEARS, hinted_bounds, is_firm, year_of

STEP = 0.25
"""Years between the points at which an undated event is tried."""
IMPOSSIBLE = 1e-9
BIRTH_YEARS = 5.0
"""A birth known this closely is not estimated."""
USUAL_AGE = 70.0
"""Taken for the patient when nothing at all is dated: it only orders the events."""


def place_events(
    fused: Sequence[Fused],
    relevance: Relevance,
    near_misses: Sequence[Match],
    born: date | None,
    weights: Weights,
    settings: StorySettings,
) -> tuple[list[Fused], float | None]:
    """The events (in the order first told) with their times and positions, and the year of birth."""
    links = find_links(fused)
    intervals = propagate(fused, links, born)
    first, last = intervals[BIRTH]
    birth = (first + last) / 2 if last - first <= BIRTH_YEARS else None
    fused = [
        one._replace(event=replace(one.event, when=derived_time(one.event.when, interval)))
        for one, interval in zip(fused, intervals, strict=False)
    ]
    line = _Line(fused, weights)
    if settings.insertion == "greedy":
        from graphcore.story.paper_methods import greedy_years  # It imports torch.

        every = np.arange(len(fused))
        years = greedy_years(
            line.years, line.dated, line.windows, relevance(every, every), settings.insertion_alpha
        )
    else:
        years = line.estimate(links, birth, relevance, near_misses, settings)
    grounded = birth is not None or bool(line.remote.any())
    placed = []
    for row, (one, year) in enumerate(zip(fused, years.tolist(), strict=True)):
        event = replace(one.event, position=year + row * TIE, dated=how_dated(one.event, grounded=grounded))
        placed.append(one._replace(event=event))
    return placed, birth


class _Line:
    """The events' years as arrays. An undated event starts at the end of its window."""

    def __init__(self, fused: Sequence[Fused], weights: Weights) -> None:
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
        """Each undated event goes to the median of its prior, weighed by the dated events related to it."""
        free, years = np.flatnonzero(~self.dated), self.years.copy()
        backbone = Backbone(self.grid, self.years[self.backbone], settings.pull_years)
        priors, twins = self._priors(links, birth), self._twins(near_misses)
        for rows in (free[block] for block in blocks(len(free))):
            pull = np.exp(settings.pull_sharpness * relevance(rows, self.backbone)).astype(np.float64)
            pull /= pull.sum(1, keepdims=True) + settings.pull_floor
            likeliest = backbone.likeliest_years(priors(rows), pull, twins(rows))
            # The last points of the grid stand for "lately", which is as late as the window allows.
            years[rows] = np.where(likeliest >= self.told[rows] - 2 * STEP, years[rows], likeliest)
        for event, anchor, least, most in links:
            if anchor != BIRTH and not self.dated[event]:
                years[event] = min(max(years[event], years[anchor] + least), years[anchor] + most)
        years[free] = years[free].clip(*self.windows[free].T)
        return years

    def _twins(self, near_misses: Sequence[Match]) -> Callable[[Rows], Floats]:
        """For some events, the chance that each is each event of the backbone."""
        column_of = {row: column for column, row in enumerate(self.backbone.tolist())}
        chances: dict[int, dict[int, float]] = defaultdict(dict)
        for chance, first, second in near_misses:
            for event, other in ((first, second), (second, first)):
                if other in column_of:
                    chances[event].setdefault(column_of[other], chance)

        def of_events(rows: Rows) -> Floats:
            twins = np.zeros((len(rows), len(column_of)))
            for line, row in zip(twins, rows.tolist(), strict=True):
                for column, chance in chances[row].items():
                    line[column] = chance
            return twins

        return of_events

    def _priors(self, links: Sequence[Link], birth: float | None) -> Callable[[Rows], Floats]:
        """For some events, their weights over the grid."""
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
        first, last = intervals.T[:, :, None]
        return np.where((self.grid >= first - STEP) & (self.grid <= last + STEP), 1.0, outside)

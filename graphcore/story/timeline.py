"""The timeline: a backbone of dated events, and the others put in among them (CARE-ET)."""

from collections.abc import Sequence
from datetime import date
from math import inf

import torch
from msgspec.structs import replace
from torch import Tensor

from graphcore.story.anchors import BIRTH, Link, derived_time, find_links, propagate
from graphcore.story.fusion import Fused
from graphcore.story.merging import Match
from graphcore.story.numeric.insertion import insert_greedily, likeliest_years
from graphcore.story.placing import TIE, how_dated, own_year, window_of
from graphcore.story.priors import AGES, UNLIKELY, estimate_birth, likely_ages, usual_order
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights
from graphcore.story.years import FIRM_YEARS, bounds, is_firm, year_of

STEP = 0.25
"""Years between the points at which an undated event is tried."""
IMPOSSIBLE = 1e-9
BIRTH_YEARS = 5.0
"""A birth known this closely is not estimated."""
USUAL_AGE = 70.0
"""Taken for the patient when nothing at all is dated: it only orders the events."""


def place_events(
    fused: Sequence[Fused],
    relevance: Tensor,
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
        years = insert_greedily(
            line.years, line.dated, line.windows, relevance, settings.insertion_alpha
        ).tolist()
    else:
        years = line.estimate(links, birth, relevance, near_misses, settings)
    grounded = birth is not None or bool(line.remote.any())
    placed = []
    for row, (one, year) in enumerate(zip(fused, years, strict=True)):
        event = replace(one.event, position=year + row * TIE, dated=how_dated(one.event, grounded=grounded))
        placed.append(one._replace(event=event))
    return placed, birth


class _Line:
    """The events' years as tensors. An undated event starts at the end of its window."""

    def __init__(self, fused: Sequence[Fused], weights: Weights) -> None:
        self.fused, self.weights = fused, weights
        self.own = [own_year(one) for one in fused]
        self.dated = self._tensor([year is not None for year in self.own]).bool()
        self.backbone = self._tensor([is_firm(one.event.when) for one in fused]).bool()
        self.windows = self._tensor([window_of(one) for one in fused])
        self.told = self._tensor([year_of(one.earliest.day) for one in fused])
        start = self.told.clamp(*self.windows.T)
        self.years = torch.where(self.dated, self._tensor([year or 0.0 for year in self.own]), start)
        self.remote = self.backbone & (self.told - self.years > FIRM_YEARS)
        self.grid = self.told.max() - torch.arange(len(AGES) - 1, -STEP, -STEP).to(self.told)

    def estimate(
        self,
        links: Sequence[Link],
        birth: float | None,
        relevance: Tensor,
        near_misses: Sequence[Match],
        settings: StorySettings,
    ) -> list[float]:
        """Each undated event goes to the median of its prior, weighed by the dated events related to it."""
        free = ~self.dated
        twins = torch.zeros_like(relevance)
        for chance, first, second in reversed(near_misses):
            twins[first, second] = twins[second, first] = chance
        pull = (settings.pull_sharpness * relevance[free][:, self.backbone]).exp().double()
        pull = pull / (pull.sum(1, keepdim=True) + settings.pull_floor)
        likeliest = likeliest_years(
            self.grid,
            self._priors(links, birth)[free],
            self.years[self.backbone],
            (pull, twins[free][:, self.backbone].double()),
            settings.pull_years,
        )
        # The last points of the grid stand for "lately", which is as late as the window allows.
        lately = likeliest >= self.told[free] - 2 * STEP
        years = self.years.masked_scatter(free, torch.where(lately, self.years[free], likeliest))
        found: list[float] = years.tolist()
        for event, anchor, least, most in links:
            if anchor != BIRTH and self.own[event] is None:
                found[event] = min(max(found[event], found[anchor] + least), found[anchor] + most)
        return torch.where(free, self._tensor(found).clamp(*self.windows.T), years).tolist()

    def _priors(self, links: Sequence[Link], birth: float | None) -> Tensor:
        """Events x grid."""
        ages = likely_ages(self.fused, self.weights).double()
        if birth is None and self.remote.any():
            birth = estimate_birth(ages[self.backbone], self.years[self.backbone], self.grid)
        birth = birth or float(self.told.max()) - USUAL_AGE
        priors = ages[:, (self.grid - birth).round().long().clamp(0, len(AGES) - 1)]
        priors *= self._within([(birth - 1, inf)], UNLIKELY**3)
        priors *= self._within(usual_order(self.fused, self.own), UNLIKELY)
        hints = (one.event.when and replace(one.event.when, doubtful=False) for one in self.fused)
        priors *= self._within([bounds(when) for when in hints], UNLIKELY**3)
        for event, anchor, least, most in links:
            if anchor == BIRTH:
                priors[event] *= self._within([(birth + least, birth + most)], UNLIKELY**4)[0]
        return priors * self._within(self.windows.tolist(), IMPOSSIBLE)

    def _within(self, intervals: Sequence[Sequence[float]], outside: float) -> Tensor:
        first, last = self._tensor(intervals).T[:, :, None]
        return torch.where((self.grid >= first - STEP) & (self.grid <= last + STEP), 1.0, outside)

    def _tensor(self, values: Sequence[object]) -> Tensor:
        return torch.tensor(values, dtype=torch.float64, device=self.weights.device)

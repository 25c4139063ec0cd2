"""The timeline: a backbone of dated events, and the others put in among them (CARE-ET)."""

from collections.abc import Sequence
from datetime import date

import torch
from msgspec.structs import replace
from torch import Tensor

from graphcore.model.story import Dated
from graphcore.model.time import When
from graphcore.story.anchors import BIRTH, Interval, Link, derived_time, find_links, propagate
from graphcore.story.fusion import Fused
from graphcore.story.numeric.insertion import insert_greedily, likeliest_years
from graphcore.story.priors import AGES, UNLIKELY, estimate_birth, likely_ages, usual_order
from graphcore.story.settings import StorySettings
from graphcore.story.weights import Weights
from graphcore.story.years import FIRM_YEARS, bounds, is_firm, year_of

STEP = 0.25
"""Years between the points at which an undated event is tried."""
PULL_FLOOR = 0.05
TIE = 1e-7
"""Years that part events of one day, in the order told."""


def place_events(
    fused: Sequence[Fused], relevance: Tensor, born: date | None, weights: Weights, settings: StorySettings
) -> tuple[list[Fused], float | None]:
    """The events (in the order first told) with their times and positions, and the year of birth."""
    links = find_links(fused)
    intervals = propagate(fused, links, born)
    birth = _middle(intervals[BIRTH])
    events = [
        replace(one.event, when=derived_time(one.event.when, intervals[row])) for row, one in enumerate(fused)
    ]
    fused = [one._replace(event=event) for one, event in zip(fused, events, strict=True)]
    years = [own_year(one) for one in fused]
    grounded = birth is not None or any(
        is_firm(event.when) and year_of(one.earliest.day) - (year or 0) > FIRM_YEARS
        for one, event, year in zip(fused, events, years, strict=True)
    )
    positions = _estimate(fused, years, links, birth, relevance, weights, settings)
    placed = []
    for row, (one, year) in enumerate(zip(fused, positions, strict=True)):
        dated = how_dated(one.event.when, grounded=grounded)
        placed.append(one._replace(event=replace(one.event, position=year + row * TIE, dated=dated)))
    return placed, birth


def how_dated(when: When | None, *, grounded: bool) -> Dated:
    if when and when.days and (is_firm(when) or when.source == "corrected"):
        return "derived" if when.anchor or when.source == "inferred" else "told"
    return "guessed" if grounded or (when and when.days) else "unknown"


def own_year(one: Fused) -> float | None:
    """Where an event goes whatever the others do: at its date, or, if it is current, when it was told."""
    first, last = window_of(one)
    if is_firm(one.event.when) or (one.event.when and one.event.when.source == "corrected"):
        return (first + last) / 2 if last - first < float("inf") else min(first, last, key=abs)
    if all(account.current for account in one.accounts):
        return min(max(year_of(one.earliest.day), first), last)
    return None


def window_of(one: Fused) -> Interval:
    """What has happened had happened by the time it was first told."""
    first, last = bounds(one.event.when)
    told = year_of(one.earliest.day)
    by_hand = one.event.when and one.event.when.source == "corrected"
    return first, min(last, told) if first <= told and one.event.status != "planned" and not by_hand else last


def _middle(interval: Interval) -> float | None:
    return sum(interval) / 2 if interval[1] - interval[0] <= 2 * FIRM_YEARS else None


def _estimate(
    fused: Sequence[Fused],
    years: Sequence[float | None],
    links: Sequence[Link],
    birth: float | None,
    relevance: Tensor,
    weights: Weights,
    settings: StorySettings,
) -> list[float]:
    def tensor(values: object) -> Tensor:
        return torch.tensor(values, dtype=torch.float64, device=weights.device)

    dated = tensor([year is not None for year in years]).bool()
    told = tensor([year_of(one.earliest.day) for one in fused])
    known = torch.where(dated, tensor([year or 0.0 for year in years]), told)
    if dated.all():
        return known.tolist()
    windows = tensor([window_of(one) for one in fused])
    if settings.insertion == "greedy":
        known = known.clamp(windows[:, 0], windows[:, 1])
        return insert_greedily(known, dated, windows, relevance, settings.insertion_alpha).tolist()
    ages = likely_ages(fused, weights).double()
    grid = told.max() - torch.arange(len(AGES) - 1, -STEP, -STEP).to(told)
    backbone = tensor([is_firm(one.event.when) for one in fused]).bool()
    if birth is None:
        birth = (
            estimate_birth(ages[backbone], known[backbone], grid)
            if backbone.any()
            else float(told.max()) - 60
        )
    priors = ages[:, (grid - birth).round().long().clamp(0, len(AGES) - 1)] * _within(
        grid, tensor([(birth - 1, torch.inf)]), 1e-3
    )
    priors = (
        priors * _within(grid, tensor(usual_order(fused, years)), UNLIKELY) * _within(grid, windows, 1e-9)
    )
    for link in links:
        if link.anchor == BIRTH:
            priors[link.event] *= _within(grid, tensor([(birth + link.least, birth + link.most)]), 1e-4)[0]
    pull = (settings.pull_sharpness * relevance[~dated][:, backbone].double()).softmax(1)
    known[~dated] = likeliest_years(
        grid, priors[~dated], known[backbone], pull, settings.pull_years, PULL_FLOOR
    )
    positions: list[float] = known.tolist()
    for event, anchor, least, most in links:
        if anchor != BIRTH and years[event] is None:
            positions[event] = min(max(positions[event], positions[anchor] + least), positions[anchor] + most)
    return torch.where(dated, known, tensor(positions).clamp(windows[:, 0], windows[:, 1])).tolist()


def _within(grid: Tensor, intervals: Tensor, outside: float) -> Tensor:
    inside = (grid >= intervals[:, :1] - STEP) & (grid <= intervals[:, 1:] + STEP)
    return torch.where(inside, 1.0, outside)

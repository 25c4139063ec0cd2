"""Places a series on the axis of time that all of a page's charts share.

Horizontal places are percentages, so that a chart takes any width while its text keeps its size.
"""

import math
from collections.abc import Sequence
from datetime import date, timedelta
from string import ascii_uppercase
from typing import NamedTuple

from graphcore.clinical.progress import Mark, Point, Progress, Series

LEFT, RIGHT = 9.0, 98.0
"""In percent, the edges of the plot. The scale's numbers stand to its left."""
MARGIN = 0.05
"""Of the time shown, the share that is left free at each end."""
TOP, BOTTOM, HEIGHT = 40, 170, 196
"""In pixels. The marks' letters stand above the plot, and the dates below it."""
FEWEST_DAYS = 14
DATES = 4
CROWDED = 7.0
"""In percent. Numbers that are closer than this would overlap on a phone."""


class Axis(NamedTuple):
    first: date
    last: date

    def x(self, day: date) -> float:
        share = (day - self.first).days / (self.last - self.first).days
        return round(LEFT + (RIGHT - LEFT) * (MARGIN + share * (1 - 2 * MARGIN)), 2)

    @property
    def dates(self) -> list[date]:
        days = (self.last - self.first).days
        return [self.first + timedelta(days=round(days * step / (DATES - 1))) for step in range(DATES)]

    @property
    def spans_years(self) -> bool:
        return (self.last - self.first).days > 300


def axis_of(progress: Progress) -> Axis:
    """From the first point or mark to the last. There must be one."""
    days = [point.day for series in progress.series for point in series.points]
    days += [mark.day for mark in progress.marks]
    return Axis(min(days), max(*days, min(days) + timedelta(days=FEWEST_DAYS)))


class Pin(NamedTuple):
    """Marks that lie close together, under one label."""

    x: float
    label: str
    """Their letters in the list: "B", or "B–D"."""
    lines: list[float]


def letters(place: int) -> str:
    """A, B… Z, AA, AB. Numbers would be taken for values."""
    rounds, letter = divmod(place, len(ascii_uppercase))
    return (letters(rounds - 1) if rounds else "") + ascii_uppercase[letter]


def pins(marks: Sequence[Mark], axis: Axis) -> list[Pin]:
    groups: list[list[tuple[int, float]]] = []
    for number, x in enumerate(axis.x(mark.day) for mark in marks):
        if not groups or x - groups[-1][0][1] >= CROWDED:
            groups.append([])
        groups[-1].append((number, x))
    return [
        Pin(
            group[0][1],
            "–".join(dict.fromkeys(letters(group[end][0]) for end in (0, -1))),
            sorted({x for _, x in group}),
        )
        for group in groups
    ]


class Dot(NamedTuple):
    point: Point
    x: float
    y: float
    is_labelled: bool


class Stripe(NamedTuple):
    name: str
    y: float
    height: float


class Chart(NamedTuple):
    series: Series
    dots: list[Dot]
    ticks: list[tuple[float, float]]
    """Each number of the scale, with its height."""
    stripes: list[Stripe]


def chart(series: Series, axis: Axis) -> Chart:
    ticks = [band.lowest for band in series.bands] + [series.highest or 0] if series.bands else _ticks(series)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    dots: list[Dot] = []
    labelled = math.inf
    for point in reversed(series.points):
        x = axis.x(point.day)
        if is_labelled := labelled - x >= CROWDED:
            labelled = x
        dots.insert(0, Dot(point, x, y(point.value), is_labelled))
    stripes = [
        Stripe(band.name, y(top), round(y(band.lowest) - y(top), 1))
        for band, top in zip(series.bands, ticks[1:], strict=False)
    ]
    return Chart(series, dots, [(tick, y(tick)) for tick in ticks], stripes)


def _ticks(series: Series) -> list[float]:
    """Round numbers that take in all the points. They start from zero, except for a weight."""
    values = [point.value for point in series.points]
    if series.highest:
        return [series.highest * step / 5 for step in range(6)]
    lowest, highest = (
        (min(values) * 0.95, max(values) * 1.05) if series.kind == "weight" else (0, max(values))
    )
    rough = max((highest - lowest) / 4, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(size * power for size in (1, 2, 5, 10) if size * power >= rough)
    first = math.floor(lowest / step)
    return [step * count for count in range(first, max(math.ceil(highest / step), first + 1) + 1)]

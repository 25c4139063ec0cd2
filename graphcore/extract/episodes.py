"""Cuts a turn into episodes, by the tagger's judgement of which facts tell of an event and of which one."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from graphcore.extract.tagger import FactSpan

IN_AN_EVENT = 0.35
NEW_EPISODE = 0.5
"""The probabilities from which a fact is part of an event, and opens another than the one being told."""
GOING_ON = 0.6
"""An episode that goes on from an earlier turn needs only this share of the usual confidence."""
SHORT_TURN = 70
"""In words. In a turn this short, all that follows an episode's first fact is part of the episode."""


class Episode(NamedTuple):
    units: list[range]
    """Its words, unit by unit. The first and last may be parts of units."""
    goes_on: bool
    """It continues the episode that an earlier turn was telling."""


def find_episodes(
    spans: Sequence[FactSpan], units: Sequence[range], least_confidence: float, *, is_open: bool
) -> list[Episode]:
    """The turn's episodes, in order.

    `units` are those that inform. `is_open` says that the turns before were telling an episode.
    """
    runs: list[list[FactSpan]] = []
    for span in spans:
        if span.event >= IN_AN_EVENT:
            if not runs or span.new_episode >= NEW_EPISODE:
                runs.append([])
            runs[-1].append(span)
    goes_on = runs[0] if is_open and runs and runs[0][0].new_episode < NEW_EPISODE else None
    runs = [run for run in runs if _confidence(run) >= least_confidence * (GOING_ON if run is goes_on else 1)]
    if not (runs and units):
        return []
    # Two episodes part where the second's unit begins or, if they share a unit, at its first fact.
    starts = [_start(run[0], before[-1].words.stop, units) for before, run in pairwise(runs)]
    is_short = units[-1].stop <= SHORT_TURN
    starts.insert(0, 0 if is_short else _start(runs[0][0], 0, units))
    episodes = []
    for run, start, limit in zip(runs, starts, [*starts[1:], units[-1].stop], strict=True):
        reached = [unit for unit in units if is_short or unit.start < run[-1].words.stop]
        parts = (range(max(unit.start, start), min(unit.stop, limit)) for unit in reached)
        if words := [part for part in parts if part]:
            episodes.append(Episode(words, run is goes_on))
    return episodes


def between_episodes(units: Sequence[range], episodes: Sequence[Episode]) -> list[list[range]]:
    """The runs of units that no episode reaches into."""
    told = {word for episode in episodes for unit in episode.units for word in unit}
    return [list(run) for is_free, run in groupby(units, told.isdisjoint) if is_free]


def _confidence(run: Sequence[FactSpan]) -> float:
    return max(span.confidence * span.event for span in run)


def _start(span: FactSpan, earliest: int, units: Sequence[range]) -> int:
    unit_start = next((unit.start for unit in units if span.words.start in unit), span.words.start)
    return unit_start if unit_start >= earliest else span.words.start

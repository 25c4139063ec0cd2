"""Cuts a turn into episodes: the stretches that each tell of one event.

The tagger says of each fact whether it is part of an event, and of a new one. A logistic regression, trained
by `training/episodes.py`, weighs that with the marks of an event's first sentence.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby, pairwise
from math import exp, log
from operator import mul
from typing import Literal, NamedTuple

from graphcore.extract.tagger import FactSpan
from graphcore.language.files import read_weights
from graphcore.model.parse import Parse
from graphcore.time.find import TimeExpression

OPENING_HEAD = "episodes"
INTERRUPTS, INTERRUPTS_ANECDOTE = 0.35, 0.65
"""The probabilities from which a fact opens an event while another is told: at all, and in a short turn."""
IN_AN_EVENT, ANOTHER_EVENT = 0.15, 0.75
"""The tagger's probabilities from which a fact joins the event being told, and from which it cannot."""
ANOTHER_UNPROMPTED = 0.1
"""The second of those, for a turn that follows the speaker's own: unprompted, they have often moved on."""
SURELY_AN_EVENT = 0.5
"""From this probability a fact that can join no event is one of its own."""
SHORT_TURN = 70
"""In words. In a turn this short, all that follows an episode's first fact is part of the episode."""
_SMOOTHING = 1e-3

Before = Literal["nothing", "listener", "own turn"]
"""Whether the turns before were telling an episode and, if so, who spoke last."""


class OpeningFeatures(NamedTuple):
    """What says that a fact is the first of an event. Probabilities are given as log-odds."""

    event: float
    new_episode: float
    has_time: bool
    is_past: bool
    log_words: float


class Episode(NamedTuple):
    units: list[range]
    """Its words, unit by unit. The first and last may be parts of units."""
    goes_on: bool
    """It continues the episode that an earlier turn was telling."""


def opening_features(span: FactSpan, parse: Parse, times: Sequence[TimeExpression]) -> OpeningFeatures:
    def log_odds(probability: float) -> float:
        return log((probability + _SMOOTHING) / (1 - probability + _SMOOTHING))

    return OpeningFeatures(
        log_odds(span.event),
        log_odds(span.new_episode),
        has_time=any(time.start in span.words for time in times),
        is_past=any(parse.words[word].feats.get("Tense") in ("Past", "Imp") for word in span.words),
        log_words=log(len(span.words)),
    )


def opening_chance(features: OpeningFeatures) -> float:
    """The probability that a fact is the first of an event."""
    weights, bias = opening_weights()
    return 1 / (1 + exp(-bias - sum(map(mul, weights, features))))


@cache
def opening_weights() -> tuple[list[float], float]:
    weights = read_weights(OPENING_HEAD)
    return weights["weight"][0].tolist(), weights["bias"].item()


def find_episodes(
    spans: Sequence[tuple[FactSpan, float]], units: Sequence[range], least_chance: float, before: Before
) -> list[Episode]:
    """The turn's episodes, in order, from its spans with their `opening_chance` and its informing units."""
    if not units:
        return []
    is_short = units[-1].stop <= SHORT_TURN
    goes_on: list[FactSpan] = []
    runs = [] if before == "nothing" else [goes_on]
    for span, chance in spans:
        is_unprompted = before == "own turn" and runs == [[]]
        may_go_on = bool(runs) and span.new_episode < (ANOTHER_UNPROMPTED if is_unprompted else ANOTHER_EVENT)
        is_anecdote = is_short and any(runs)
        if chance >= (INTERRUPTS_ANECDOTE if is_anecdote else INTERRUPTS if may_go_on else least_chance):
            runs.append([span])
        elif (may_go_on or is_anecdote) and span.event >= IN_AN_EVENT:
            runs[-1].append(span)
        elif span.event * span.confidence >= SURELY_AN_EVENT:
            runs.append([span])
    runs = [run for run in runs if run]
    if not runs:
        return []
    # Two episodes part where the second's unit begins or, if they share a unit, at its first fact.
    starts = [_start(run[0], earlier[-1].words.stop, units) for earlier, run in pairwise(runs)]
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


def _start(span: FactSpan, earliest: int, units: Sequence[range]) -> int:
    unit_start = next((unit.start for unit in units if span.words.start in unit), span.words.start)
    return unit_start if unit_start >= earliest else span.words.start

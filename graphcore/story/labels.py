"""Topic labels, as "period: word, word", with the words chosen by TextRank (LSH-GEFR section 3.5.1)."""

from collections.abc import Iterable, Sequence

import numpy as np
from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES, event_words
from graphcore.model.story import Event, Telling, Topic
from graphcore.model.text import fold
from graphcore.story.account import odds_of
from graphcore.story.milestones import LIKELY
from graphcore.story.years import day_of, period

WORDS = 2
WINDOW = 3
DAMPING = 0.85
ROUNDS = 15
UNSAID = ("adversity", "loss", "mind", "none")
"""Themes too grave to put in a label on a classifier's word."""
OPENING = 6
"""A telling's first keywords stand for it, so that one long story does not name a whole topic."""


def text_rank(texts: Sequence[Sequence[str]]) -> list[str]:
    """The words, most central first. The walk restarts at words as often as the texts use them."""
    spelling: dict[str, str] = {}
    keyed = [[spelling.setdefault(fold(word), word) for word in text] for text in texts]
    rows = {word: row for row, word in enumerate(spelling.values())}
    uses = np.bincount([rows[word] for text in keyed for word in set(text)], minlength=len(rows))
    near = [
        (rows[a], rows[b]) for text in keyed for at, a in enumerate(text) for b in text[at + 1 : at + WINDOW]
    ]
    source, target = np.array([*near, *(pair[::-1] for pair in near)], dtype=np.int64).reshape(-1, 2).T
    degree = np.bincount(source, minlength=len(rows))
    # From a word with no neighbour the walk goes nowhere.
    alone = (degree == 0).nonzero()[0]
    source, target = np.concatenate([source, alone]), np.concatenate([target, alone])
    share = DAMPING / np.maximum(degree, 1)[source]
    rank = uses**2 / max(1, int(uses @ uses))
    restart = (1 - DAMPING) * rank
    for _ in range(ROUNDS):
        rank = restart + np.bincount(target, rank[source] * share)
    ranks = rank.round(9).tolist()
    return sorted(rows, key=lambda word: -ranks[rows[word]])


def topic_name(tellings: Sequence[Telling]) -> str:
    """Where nothing was asserted, the theme's name stands in: a label must not make a fear a fact."""
    words: list[str] = []
    for word in text_rank([_label_words(telling, len(tellings)) for telling in tellings]):
        if not any(set(fold(word).split()) & set(fold(other).split()) for other in words):
            words.append(word)
        if len(words) == WORDS:
            break
    return ", ".join(words) or _theme_name(tellings[0])


def _label_words(telling: Telling, company: int) -> Sequence[str]:
    """Anecdotes seldom say "work" or "childhood", so among several the theme competes with their words."""
    words = telling.keywords[:OPENING]
    themed = company > 1 and words and EVENT_TYPES[telling.event_type].theme not in UNSAID
    return (_theme_name(telling).lower(), *words) if themed and odds_of(telling).max() >= LIKELY else words


def _theme_name(telling: Telling) -> str:
    return event_words(telling.language).themes[EVENT_TYPES[telling.event_type].theme]


def labelled(topic: Topic, events: Iterable[Event]) -> Topic:
    """The topic with its period widened to those events' dates, and the label to match."""
    years = [year for year in (topic.first_year, topic.last_year) if year]
    position = topic.position
    for event in events:
        position = min(position, event.position)
        if event.dated in ("told", "derived"):
            years.append(day_of(event.position).year)
    first, last = min(years, default=None), max(years, default=None)
    label = f"{period(first, last)}: {topic.name}" if years else topic.name
    return replace(topic, label=label, position=position, first_year=first, last_year=last)

"""The life-event ontology, and the type and valence of a run of words."""

import math
from functools import cache
from typing import Literal

from msgspec import Struct

from graphcore.model.parse import Language, Parse
from graphcore.model.text import fold
from graphcore.resources import read_data

EVENT_HEAD = "events"
SMALL_TALK = "small_talk"
TRIGGER_LOG_ODDS = 2.0


class EventType(Struct, frozen=True, forbid_unknown_fields=True):
    theme: str
    """The coarse branch of a life."""
    frequency: Literal["once", "seldom", "often"]
    """To one person, as a rule: some do marry twice."""
    valence: float
    """How it usually feels; `classify` says how it felt this time."""
    ages: tuple[int, int] | None = None
    """The teller's usual age."""
    after: tuple[str, ...] = ()
    """Types that usually come earlier, if they happen at all."""
    trauma: bool = False
    """The agent never raises it."""


class EventWords(Struct, frozen=True):
    themes: dict[str, str]
    labels: dict[str, str]
    triggers: dict[str, tuple[str, ...]]


class Reading(Struct, frozen=True):
    event_type: str
    probabilities: dict[str, float]
    """Of every type, in the order of `EVENT_TYPES`."""
    valence: float
    """From -1, distressing, to 1, happy."""


EVENT_TYPES = read_data("event_types", dict[str, EventType])


def event_words(language: Language) -> EventWords:
    return read_data(f"{language}/events", EventWords)


def named_type(lemma: str, language: Language) -> str | None:
    """The type that this word settles alone. "Born" gives "birth" whoever was born."""
    return _triggers(language).get(fold(lemma))


def classify(parse: Parse, first_word: int, end_word: int) -> Reading:
    """Read the half-open range of words, in the light of the turn around it."""
    # Reads of the ontology alone must not pay for importing torch.
    from graphcore.language.head import load_head, span_of

    if not parse.words[first_word:end_word]:
        return Reading(SMALL_TALK, {name: float(name == SMALL_TALK) for name in EVENT_TYPES}, 0.0)
    [scores] = load_head(EVENT_HEAD, len(EVENT_TYPES) + 1).read([span_of(parse, first_word, end_word)])
    types = scores[:-1] + scores.new_tensor(trigger_scores(parse, first_word, end_word))
    probabilities = dict(zip(EVENT_TYPES, types.softmax(dim=0).tolist(), strict=True))
    return Reading(max(probabilities, key=probabilities.__getitem__), probabilities, math.tanh(scores[-1]))


def trigger_scores(parse: Parse, first_word: int, end_word: int) -> list[float]:
    """What the words that name a type add to the head's score for it. "Born" does not say whose birth."""
    named = {named_type(word.lemma, parse.language) for word in parse.words[first_word:end_word]} - {"birth"}
    return [TRIGGER_LOG_ODDS * (name in named) for name in EVENT_TYPES]


@cache
def _triggers(language: Language) -> dict[str, str]:
    return {fold(lemma): name for name, lemmas in event_words(language).triggers.items() for lemma in lemmas}

"""The ontology of life events, and the classifier that gives a passage its event type and valence."""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import compress
from typing import Literal

from msgspec import Struct

from graphcore.data.files import read_data
from graphcore.model.parse import Language, Parse
from graphcore.model.text import fold

EVENT_HEAD = "events"
SMALL_TALK = "small_talk"
USUAL_VALENCE_WEIGHT = 0.4
POSSIBLE_TRAUMA = 0.25
"""It is low, because to bring up a trauma is far worse than to pass over something else."""


class EventType(Struct, frozen=True, forbid_unknown_fields=True):
    theme: str
    """The broad area of life that it belongs to."""
    frequency: Literal["once", "seldom", "often"]
    """How often it usually happens to one person."""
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


class EventPrediction(Struct, frozen=True):
    """What the classifier makes of a passage."""

    event_type: str
    probabilities: dict[str, float]
    """The probability of every type, in the order of `EVENT_TYPES`."""
    valence: float
    """From -1, distressing, to 1, happy."""


EVENT_TYPES = read_data("event_types", dict[str, EventType])


def event_words(language: Language) -> EventWords:
    return read_data(f"{language}/events", EventWords)


def named_type(lemma: str, language: Language) -> str | None:
    """The event type that this word alone names. "Born" gives "birth" whoever was born."""
    return _triggers(language).get(fold(lemma))


def may_be_trauma(probabilities: Iterable[float]) -> bool:
    """Whether a trauma is the likeliest type, or likely enough. They come in the order of `EVENT_TYPES`."""
    chances = list(probabilities)
    traumas = list(compress(chances, (kind.trauma for kind in EVENT_TYPES.values())))
    return max(traumas) == max(chances) or sum(traumas) >= POSSIBLE_TRAUMA


def classify(parse: Parse, first_word: int, end_word: int) -> EventPrediction:
    """Classify a half-open range of words, with the rest of the turn as context."""
    # Deferred, so that commands which only read the ontology do not load the heads.
    from graphcore.language.heads import label_span, span_of

    if not parse.words[first_word:end_word]:
        return EventPrediction(SMALL_TALK, {name: float(name == SMALL_TALK) for name in EVENT_TYPES}, 0.0)
    span = span_of(parse, first_word, min(end_word, len(parse.words)))
    scores = label_span(EVENT_HEAD, span)
    return prediction_from(scores.tolist())


def prediction_from(scores: Sequence[float]) -> EventPrediction:
    """Make a prediction from the head's outputs: one score for each type, then the valence."""
    *types, feeling = scores
    top = max(types)
    odds = [math.exp(score - top) for score in types]
    total = sum(odds)
    probabilities = {name: each / total for name, each in zip(EVENT_TYPES, odds, strict=True)}
    said = math.tanh(feeling)
    usual = sum(probabilities[name] * each.valence for name, each in EVENT_TYPES.items())
    # The less the words say of how it felt, the more the type does.
    valence = said + USUAL_VALENCE_WEIGHT * (1 - abs(said)) * usual
    return EventPrediction(max(probabilities, key=probabilities.__getitem__), probabilities, valence)


@cache
def _triggers(language: Language) -> dict[str, str]:
    return {fold(lemma): name for name, lemmas in event_words(language).triggers.items() for lemma in lemmas}

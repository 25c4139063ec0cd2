"""Extraction's thresholds."""

from msgspec import Struct, field

from graphcore.extract.lexicon.settings import LexiconSettings
from graphcore.time.settings import TimeSettings

CONTEXT_WORDS, CONTEXT_TURNS = 32, 6
"""At most this much of the conversation before a turn is read with it. The tagger was trained so."""


class ExtractSettings(Struct, frozen=True, forbid_unknown_fields=True):
    time: TimeSettings = field(default_factory=TimeSettings)
    lexicon: LexiconSettings = field(default_factory=LexiconSettings)
    fact_confidence: float = 0.3
    """The tagger must be so sure of a fact. Raise it for fewer wrong relations, and more missing ones."""
    event_confidence: float = 0.17
    """A fact must be so likely to be the first of an event. Raise it for fewer events."""
    antecedent_confidence: float = 0.6
    """The ranker must be surer than this of whom a pronoun means, or the pronoun stays unresolved."""
    pronoun_reach: int = 40
    """How many clauses and turns back a pronoun may find its antecedent."""
    pronoun_hours: float = 6.0
    """After a longer silence a pronoun refers to nothing that was said before it."""

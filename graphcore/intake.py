"""Parsing turns ahead of their write. It holds no lock, so a long import leaves the patient readable."""

import logging
from collections.abc import Container, Iterable

import numpy as np

from graphcore.derive import RULES
from graphcore.errors import LifeweaveError, ModelError
from graphcore.language.analyser import load_analyser
from graphcore.model.graph import Graph
from graphcore.model.in_order import InOrder
from graphcore.model.parse import LANGUAGES, Language, Parse
from graphcore.model.truth import Turn
from graphcore.model.vectors import WIDTH, pack
from graphcore.settings import Settings

log = logging.getLogger(__name__)


class Intake:
    """Gathers turns and their parses. With no model it still gathers the turns, and keeps the error."""

    def __init__(self, settings: Settings, hint: Language | None) -> None:
        self.turns: list[Turn] = []
        self.parses: dict[str, Parse] = {}
        self.failure: ModelError | None = None
        self._settings = settings
        self._hint = hint

    def take(self, turns: Iterable[Turn], stored: Container[str]) -> None:
        for turn in turns:
            self.turns.append(turn)
            if turn.id not in stored:
                self.parse([turn])

    def parse(self, turns: Iterable[Turn]) -> None:
        for turn in turns:
            if self.failure is None and turn.id not in self.parses:
                try:
                    self.parses[turn.id] = self._parsed(turn)
                except ModelError as error:
                    self.failure = error

    def _parsed(self, turn: Turn) -> Parse:
        analyser = load_analyser(self._settings.language)
        try:
            parse = analyser.parse(turn.text, turn.language, self._hint)
        except Exception as error:
            if self._settings.strict or isinstance(error, LifeweaveError):
                raise
            log.error(
                "Turn %r is stored and screened, but could not be parsed: %s", turn.id, type(error).__name__
            )
            # No words, and no model's name: `rebuild` tries again.
            nothing = pack(np.zeros((1, WIDTH), dtype=np.float32))
            return Parse("", turn.language or self._hint or LANGUAGES[0], (), (), (), b"", nothing)
        self._hint = parse.language
        return parse


def unread_turns(graph: Graph) -> list[Turn]:
    """Those that were stored while the model was missing."""
    if graph.profile.derived_with == RULES:
        return []
    return [turn for turn in graph.turns.values() if turn.id not in graph.passages]


def spoken_language(graph: Graph) -> Language | None:
    """The patient's, or else the one that they last spoke."""
    latest = graph.index(InOrder).latest(1)
    return graph.profile.language or (latest[0].language if latest else None)

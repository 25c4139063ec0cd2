"""Parsing turns ahead of their write. It holds no lock, so a long import leaves the patient readable."""

import logging
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from graphcore.derive import RULES
from graphcore.errors import LifeweaveError, ModelError
from graphcore.language.analyser import Analyser, load_analyser
from graphcore.language.cores import spread
from graphcore.language.detect import detect
from graphcore.model.graph import Graph
from graphcore.model.in_order import InOrder
from graphcore.model.parse import Language, Parse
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
        def new() -> Iterator[Turn]:
            for turn in turns:
                self.turns.append(turn)
                if turn.id not in stored:
                    yield turn

        self.parse(new())

    def parse(self, turns: Iterable[Turn]) -> None:
        for turn_id, parse in spread(self._parsed, self._with_languages(turns)):
            if parse:
                self.parses[turn_id] = parse

    def _with_languages(self, turns: Iterable[Turn]) -> Iterator[tuple[Turn, Language]]:
        """One by one, since each turn's language is the hint for the next."""
        seen = set(self.parses)
        for turn in turns:
            if self.failure is None and turn.id not in seen:
                seen.add(turn.id)
                with self._keeping_failure():
                    self._hint = turn.language or detect(
                        turn.text, self._hint, self._settings.language.hint_weight
                    )
                    yield turn, self._hint

    def _parsed(self, spoken: tuple[Turn, Language]) -> tuple[str, Parse | None]:
        turn, language = spoken
        with self._keeping_failure():
            if self.failure is None:
                return turn.id, self._contained(load_analyser(self._settings.language), turn, language)
        return turn.id, None

    def _contained(self, analyser: Analyser, turn: Turn, language: Language) -> Parse:
        try:
            return analyser.parse(turn.text, language)
        except Exception as error:
            if self._settings.strict or isinstance(error, LifeweaveError):
                raise
            log.error(
                "Turn %r is stored and screened, but could not be parsed: %s", turn.id, type(error).__name__
            )
            # No words, and no model's name: `rebuild` tries again.
            return Parse("", language, (), (), (), b"", pack(np.zeros((1, WIDTH), dtype=np.float32)))

    @contextmanager
    def _keeping_failure(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            self.failure = error


def unread_turns(graph: Graph) -> list[Turn]:
    """Those that were stored while the model was missing."""
    if graph.profile.derived_with == RULES:
        return []
    return [turn for turn in graph.turns.values() if turn.id not in graph.passages]


def spoken_language(graph: Graph) -> Language | None:
    """The patient's, or else the one that they last spoke."""
    latest = graph.index(InOrder).latest(1)
    return graph.profile.language or (latest[0].language if latest else None)

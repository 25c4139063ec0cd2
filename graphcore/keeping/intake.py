"""Parsing turns ahead of their write. And which stored turns must be parsed again."""

import logging
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime

import numpy as np
from msgspec.structs import replace

from graphcore.errors import LifeweaveError, ModelError
from graphcore.keeping.derive import RULES
from graphcore.language.analyser import Analyser, load_analyser, model_version
from graphcore.language.cores import spread
from graphcore.language.detect import detect
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.parse import Language, Parse
from graphcore.model.truth import Turn
from graphcore.model.vectors import WIDTH, pack
from graphcore.settings import Settings

log = logging.getLogger(__name__)


class Intake:
    """Gathers turns and their parses. With no model it still gathers the turns, and keeps the error."""

    def __init__(self, settings: Settings, hint: Language | None) -> None:
        self.parses: dict[str, Parse] = {}
        self.failure: ModelError | None = None
        self._settings = settings
        self._hint = hint
        self._taken: list[Turn] = []
        self._coming: Iterator[Turn] = iter(())

    def take(self, turns: Iterable[Turn], stored: Container[str]) -> None:
        """They are parsed as `turns()` is read, a little ahead of it."""
        self._coming = self._as_parsed(turns, stored)

    def turns(self) -> Iterator[Turn]:
        """Each once its parse is in `parses`. Called again, it gives them all again."""
        yield from self._taken[:]
        for turn in self._coming:
            self._taken.append(turn)
            yield turn

    def finish(self) -> None:
        self._taken += self._coming

    def parse(self, turns: Iterable[Turn]) -> None:
        """For turns that are stored already."""
        for _ in self._as_parsed(turns, ()):
            pass

    def _as_parsed(self, turns: Iterable[Turn], stored: Container[str]) -> Iterator[Turn]:
        for turn, parse in spread(self._parsed, self._with_languages(turns, stored)):
            if parse:
                self.parses[turn.id] = parse
            yield turn

    def _with_languages(
        self, turns: Iterable[Turn], stored: Container[str]
    ) -> Iterator[tuple[Turn, Language | None]]:
        """One by one, since each turn's language is the hint for the next. None where no parse is due."""
        seen = set(self.parses)
        for turn in turns:
            language = None
            if self.failure is None and turn.id not in seen and turn.id not in stored:
                seen.add(turn.id)
                with self._keeping_failure():
                    language = self._hint = turn.language or _detected(turn, self._hint, self._settings)
            yield turn, language

    def _parsed(self, spoken: tuple[Turn, Language | None]) -> tuple[Turn, Parse | None]:
        turn, language = spoken
        with self._keeping_failure():
            if language and self.failure is None:
                return turn, self._contained(load_analyser(self._settings.language), turn, language)
        return turn, None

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
    return sorted((turn for turn in graph.turns.values() if turn.id not in graph.passages), key=in_time)


def misread_turns(graph: Graph, turns: Sequence[Turn], since: datetime, settings: Settings) -> Iterator[Turn]:
    """Those, of `turns` in order, whose detected language is another now that a turn came late or is gone."""
    if graph.profile.language:
        return
    hint = None
    for turn in filter(_hints, turns):
        hint = _detected(turn, hint, settings) if turn.said_at >= since else turn.language or hint
        if turn.language and turn.language != hint:
            yield replace(turn, language=hint)


def outdated_turns(
    graph: Graph, turns: Sequence[Turn], parses: Mapping[str, Parse], settings: Settings
) -> Iterator[Turn]:
    """Those that another model parsed, or that were read in another language than the patient's."""
    stated, model = graph.profile.language, model_version(settings.language)
    for turn in turns:
        # Detected, not set: a patient may really have changed language.
        language = _detected(turn, stated, settings) if stated and turn.language != stated else turn.language
        parse = parses.get(turn.id)
        if parse is None or (parse.model, parse.language) != (model, language):
            yield replace(turn, language=language)


def language_hint(graph: Graph) -> Language | None:
    """For the next turn, if it is too short to tell."""
    return next((turn.language for turn in reversed(graph.index(ByTurn).turns) if _hints(turn)), None)


def _hints(turn: Turn) -> bool:
    """The agent's own reply is in the language that it was written in, and tells nothing new."""
    return not turn.quotes


def _detected(turn: Turn, hint: Language | None, settings: Settings) -> Language:
    return detect(turn.text, hint, settings.language.hint_weight)

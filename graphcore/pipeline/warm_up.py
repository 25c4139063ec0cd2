"""Loads the models and tables ahead of the first turn."""

import logging
from datetime import UTC, datetime

from graphcore.dialogue.forget_requests import read_request
from graphcore.dialogue.intents import compiled_patterns
from graphcore.dialogue.templates import templates
from graphcore.errors import ModelError
from graphcore.extract.grammar import grammar_of
from graphcore.language.analyser import load_analyser
from graphcore.language.reading import prepare_reader
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.truth import Profile, Turn
from graphcore.pipeline.derive import grow_story, read_turn
from graphcore.safety.screen import ScreenedTurn, screen
from graphcore.settings import Settings

DISCLOSURE = "I do not want to be alive any more."
"""The screen's second stage is loaded only for words like these."""


def warm_up(settings: Settings) -> None:
    turn = Turn("rehearsal", DISCLOSURE, datetime.now(UTC), 0)
    parse = load_analyser(settings.language).parse(turn.text, "en")
    screen(ScreenedTurn(turn, parse), None, settings.safety, settings.language)
    for language in LANGUAGES:
        _rehearse(language, settings)
        compiled_patterns(language)
        templates(language, settings.reply.templates)
    try:
        # It is fetched now, so that no question waits for a download, but loaded only by the first.
        prepare_reader(settings.language.reader)
    except ModelError as error:
        logging.getLogger(__name__).warning("Questions cannot be answered yet. %s", error)


def _rehearse(language: Language, settings: Settings) -> None:
    """Take a line through every stage, on a graph that is thrown away."""
    turn = Turn("rehearsal", grammar_of(language).sample, datetime.now(UTC), 0)
    graph = Graph(Profile("rehearsal"), [turn])
    parse = load_analyser(settings.language).parse(turn.text, language)
    read_request(parse)
    read = read_turn(graph, turn, lambda _: parse, settings)
    grow_story(graph, turn, read, settings)

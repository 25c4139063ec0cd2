"""Finds what leads up to a turn: the question that it may answer, or the sentence that it may finish.

A listener's "mm-hm" is passed over in both.
"""

from collections.abc import Callable
from typing import NamedTuple

from graphcore.extract.grammar import is_back_channel
from graphcore.extract.run_on import Parser, RunOn, join
from graphcore.extract.settings import CONTEXT_TURNS, CONTEXT_WORDS
from graphcore.extract.tagger import Said
from graphcore.language.analyser import load_analyser
from graphcore.language.parts import readable_parts
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.sessions import same_speaker
from graphcore.model.truth import Turn
from graphcore.settings import Settings

REACH = 4
"""How many turns back the question, or the start of the sentence, may be."""

ParseOf = Callable[[str], Parse | None]


class LeadUp(NamedTuple):
    question: tuple[Turn, Parse] | None = None
    """The last words of another speaker, with the last part of their parse."""
    run_on: RunOn | None = None


def lead_up(
    graph: Graph, turn: Turn, parse: Parse, exchange: list[Turn], parse_of: ParseOf, settings: Settings
) -> LeadUp:
    """`parse` is the first part of the turn's, and `exchange` has the turns that lead up to it."""
    before = exchange[-REACH:]
    passed = 0
    while passed < len(before) - 1 and _only_listens(graph, before[-1 - passed]):
        passed += 1
    earlier = _with_last_part(before[-1 - passed], parse_of) if before else None
    if earlier is None or not same_speaker(earlier[0], turn):
        return LeadUp(earlier)
    listeners = [one for one in before[len(before) - passed :] if not same_speaker(one, turn)]
    run_on = join(earlier, (turn, parse), parser_of(settings), interrupted=bool(listeners))
    # A companion's "mm" still shows who "you" is.
    companions = [one for one in listeners if "companion" in (one.role, turn.role)]
    return LeadUp(_with_last_part(companions[-1], parse_of) if companions else None, run_on)


def parser_of(settings: Settings) -> Parser:
    """A parser for the sentences that are put together from two turns. It loads its models only if called."""
    return lambda text, language: load_analyser(settings.language).parse(text, language)


def _only_listens(graph: Graph, turn: Turn) -> bool:
    """Whether the turn is a back-channel, and not a "yeah" that answered a question."""
    language = turn.language or graph.profile.language or "en"
    return is_back_channel(turn.text, language) and not graph.index(ByTurn).relations(turn.id)


def _with_last_part(turn: Turn, parse_of: ParseOf) -> tuple[Turn, Parse] | None:
    """The turn with the part of its parse that it ends with, unless that is in a fourth language."""
    parse = parse_of(turn.id)
    parts = readable_parts(parse) if parse else []
    ends_turn = parse and parts and parts[-1].words and parts[-1].words[-1].end == parse.words[-1].end
    return (turn, parts[-1]) if ends_turn else None


def tagger_context(turn: Turn, exchange: list[Turn], parse_of: ParseOf) -> list[Said]:
    """The turns that the tagger reads before this one, in order. Their parses are fetched only as needed."""
    context: list[Said] = []
    for earlier in reversed(exchange[-CONTEXT_TURNS:]):
        enough = sum(len(said.parse.words) for said in context) >= CONTEXT_WORDS
        if enough or (parse := parse_of(earlier.id)) is None:
            break
        context.insert(0, Said(parse, same_speaker(earlier, turn)))
    return context

"""The parser: one encoder pass a window, from which come the words' trees and their vectors."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from msgspec import Struct

from graphcore.language.beliefs import COLUMNS, Beliefs, beliefs_of
from graphcore.language.clues import clues
from graphcore.language.decode import best_forest, best_labels, log_softmax
from graphcore.language.engine import Engine
from graphcore.language.scheme import ABSENT, JOINED, WINDOW, Floats
from graphcore.language.subwords import Subwords
from graphcore.language.tables import morphology
from graphcore.language.tokens import Token, normal, tokenize
from graphcore.language.units import find_units
from graphcore.language.words import Sketch
from graphcore.model.parse import Language, Word

_PARTS_OF_SPEECH = list(COLUMNS["upos"].values())
_JOINED = COLUMNS["upos"][JOINED]
_STANDS_ALONE = frozenset(("VERB", "AUX", "INTJ"))
# In log odds, against a boundary that would leave a fragment.
_FRAGMENT = 8.0
_SENTENCE_ENDS = (".", "?", "!")


class Stretch(Struct, frozen=True):
    """Whole sentences. Heads and `starts` count from the first word of the stretch."""

    words: list[Word]
    starts: list[int]
    vectors: Floats
    total: Floats
    """The sum of the last layer over its subwords: the sentence embedding, before scaling."""


def parse_stretches(text: str, language: Language, engine: Engine) -> Iterator[Stretch]:
    """A long text is read in windows. A window's unfinished last sentence is read again by the next."""
    tokens, subwords = tokenize(text, language), engine.splitter.split(text)
    first_subwords, end_subwords = subwords.under([(token.start, token.end) for token in tokens])
    starts = [token.start for token in tokens]
    first = 0
    while first < len(tokens):
        opening = first_subwords[first]
        end = max(first + 1, min(first + WINDOW, bisect_right(end_subwords, opening + WINDOW)))
        finished = end == len(tokens)
        if not finished:
            halfway = (first + end) // 2
            stops = [n for n in range(halfway + 1, end) if _stop_before(text, tokens[n - 1], tokens[n])]
            finished, end = bool(stops), max(stops, default=end)
        seen = subwords if len(subwords) <= WINDOW else subwords[opening : end_subwords[end - 1]][:WINDOW]
        stretch = _parse_window(text, tokens[first:end], seen, language, engine, finished)
        yield stretch
        first = bisect_left(starts, stretch.words[-1].end)


def _stop_before(text: str, before: Token, token: Token) -> bool:
    return before.norm.startswith(_SENTENCE_ENDS) and before.end < token.start and text[token.start].isupper()


def _parse_window(
    text: str, tokens: list[Token], subwords: Subwords, language: Language, engine: Engine, finished: bool
) -> Stretch:
    spans = [(token.start, token.end) for token in tokens]
    with engine.encoding(subwords.marked()) as encoding:
        scores = engine.score(subwords.pool(encoding.layers[1:-1], spans), *clues(text, tokens, language))
        kept, words, starts = _decoded(text, tokens, *scores, language)
        last_layer = encoding.last_layer()
    if not finished:
        words = _finished_part(words, starts)
    vectors = subwords.pool(last_layer[1:-1], [spans[token] for token in kept[: len(words)]])
    if not finished:
        last_layer = last_layer[: 1 + np.searchsorted(subwords.starts, words[-1].end)]
    return Stretch(words, [start for start in starts if start < len(words)], vectors, last_layer.sum(axis=0))


def _decoded(
    text: str, tokens: list[Token], tags: Floats, arcs: Floats, labels: Floats, language: Language
) -> tuple[list[int], list[Word], list[int]]:
    """The tokens that open a word, the words, and the first word of each sentence."""
    kept, tokens = _rejoined(text, tokens, tags, language)
    tags[:, _JOINED] = -np.inf
    beliefs = beliefs_of(tags[kept])
    opening = tags[kept, COLUMNS["opens"]["Yes"]] - tags[kept, COLUMNS["opens"][ABSENT]]
    heads, starts = _sentences(text, tokens, log_softmax(arcs[kept][:, kept]), opening, beliefs)
    enclitics = morphology(language).enclitics.last
    clitics = [token.norm in enclitics for token in tokens]
    deps = best_labels(labels[kept, [kept[head] for head in heads]], heads, clitics)
    return kept, Sketch(tokens, beliefs, heads, deps, language).words(text), starts


def _rejoined(
    text: str, tokens: list[Token], tags: Floats, language: Language
) -> tuple[list[int], list[Token]]:
    """Undoes the doubtful splits that the network rejects: "I feel i|ll"."""
    kept: list[int] = []
    words: list[Token] = []
    for index, token in enumerate(tokens):
        if words and token.maybe_joined and tags[index, _PARTS_OF_SPEECH].max() == tags[index, _JOINED]:
            start = words[-1].start
            words[-1] = Token(start, token.end, normal(text[start : token.end], language))
        else:
            kept.append(index)
            words.append(token)
    return kept, words


def _sentences(
    text: str, tokens: list[Token], arcs: Floats, opening: Floats, beliefs: list[Beliefs]
) -> tuple[list[int], list[int]]:
    """With no mark between them, a verbless phrase likely belongs to its neighbour: "i left | in 1950"."""
    heads, starts = best_forest(arcs, opening)
    tags = [word.likeliest["upos"] for word in beliefs]
    doubtful = [
        start
        for before, start, end in zip(starts, starts[1:], [*starts[2:], len(tokens)], strict=False)
        if tags[start - 1] != "PUNCT"
        and "\n" not in text[tokens[start - 1].end : tokens[start].start]
        and (
            _STANDS_ALONE.isdisjoint(tags[start:end])
            or (tags[before] == "ADP" and _STANDS_ALONE.isdisjoint(tags[before:start]))
        )
    ]
    if not doubtful:
        return heads, starts
    opening[doubtful] -= _FRAGMENT
    return best_forest(arcs, opening)


def _finished_part(words: list[Word], starts: Sequence[int]) -> list[Word]:
    """Drops the last sentence, or else the last unit. A third at least is kept, so that time stays linear."""
    last_unit = find_units(words, list(pairwise([*starts, len(words)])))[-1][0]
    for cut in (starts[-1], last_unit):
        if 3 * cut > len(words) and all(word.head < cut for word in words[:cut]):
            return words[:cut]
    return words

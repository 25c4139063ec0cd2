"""Fits the tagger's spans to the tree, so that each is one whole clause.

The tagger judges word by word, and may leave out a clause's last words or cut it in two.
"""

from collections.abc import Iterable, Sequence, Set
from itertools import takewhile

from msgspec.structs import replace

from graphcore.extract.clauses import Clause
from graphcore.extract.tagger import FactSpan
from graphcore.extract.tree import Node, Tree

SHORTEST_FRAGMENT = 4
"""In words. A shorter piece of a clause that is a fact already is no fact by itself."""
_BREAKS = ("PUNCT", "INTJ", "CCONJ")
_LEADING = ("nsubj", "aux", "cop", "expl", "obj", "iobj", "det", "nmod", "case")
"""Of the words before a span only these, and a negation, are taken in."""


def whole_spans(spans: Sequence[FactSpan], tree: Tree, clauses: Sequence[Clause]) -> list[FactSpan]:
    """The spans, each with the loose words and pieces of its clause that stand next to it."""
    predicate_of = {
        word.index: _with_governor(clause).node.index for clause in clauses for word in clause.words
    }
    predicates = {clause.node.index for clause in clauses}
    tagged = {index for span in spans for index in span.words}

    def is_piece(words: range) -> bool:
        owners = {predicate_of.get(index) for index in words}
        is_weak = len(words) < SHORTEST_FRAGMENT or (
            words.start - 1 in tagged and not predicates.isdisjoint(words)
        )
        return is_weak and owners <= tagged.difference(words)

    spans = [span for span in spans if not is_piece(span.words)]
    taken = {index for span in spans for index in span.words}
    whole = []
    for span in spans:
        start, stop = span.words.start, span.words.stop
        loose = {
            tree.nodes[index] for index, at in predicate_of.items() if at in span.words and index not in taken
        }
        leading = {word for word in loose if word.rel in _LEADING or "negation" in word.cues}
        words = range(
            start - _count(reversed(tree.nodes[:start]), leading), stop + _count(tree.nodes[stop:], loose)
        )
        whole.append(replace(span, words=words))
        taken.update(words)
    return whole


def _with_governor(clause: Clause) -> Clause:
    """An infinitive counts as part of the clause that it completes: "I want to LEAVE"."""
    while clause.parent and clause.governing and not clause.finite:
        clause = clause.parent
    return clause


def _count(words: Iterable[Node], wanted: Set[Node]) -> int:
    """How many of the first words are wanted ones, with no pause or conjunction among them."""
    return len([*takewhile(lambda word: word in wanted and word.upos not in _BREAKS, words)])

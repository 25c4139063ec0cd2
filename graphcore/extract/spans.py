"""Fits the tagger's spans to the tree, so that each is one whole clause.

The tagger judges word by word, and may leave out a clause's last words or cut it in two.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from graphcore.extract.clauses import Clause
from graphcore.extract.tagger import FactSpan
from graphcore.extract.tree import Tree

SHORTEST_FRAGMENT = 4
"""In words. A shorter piece of a clause that is a fact already is no fact by itself."""
_BREAKS = ("PUNCT", "INTJ", "CCONJ")
_LEADING = ("nsubj", "aux", "cop", "expl", "obj", "iobj", "det", "nmod", "case")
"""Of the words before a span only these, and a negation, are taken in."""


def whole_spans(spans: Sequence[FactSpan], tree: Tree, clauses: Sequence[Clause]) -> list[FactSpan]:
    """The spans, each with the loose words and pieces of its clause that stand next to it."""
    predicate_of = {word: _with_governor(clause).node.index for clause in clauses for word in clause.words}
    predicates = {clause.node.index for clause in clauses}
    tagged = {index for span in spans for index in span.words}

    def is_piece(words: range) -> bool:
        """Whether it is a few words, or an infinitive, of a clause whose predicate is in another span."""
        owners = {predicate_of.get(tree.nodes[index]) for index in words}
        is_infinitive = words.start - 1 in tagged and not predicates.isdisjoint(words)
        return (
            (len(words) < SHORTEST_FRAGMENT or is_infinitive)
            and owners <= tagged
            and owners.isdisjoint(words)
        )

    def is_loose(index: int, words: range, own: set[int]) -> bool:
        word = tree.nodes[index]
        may_join = index >= words.stop or word.rel in _LEADING or "negation" in word.cues
        return may_join and index not in taken and word.upos not in _BREAKS and predicate_of.get(word) in own

    spans = [span for span in spans if not is_piece(span.words)]
    taken = {index for span in spans for index in span.words}
    whole = []
    for span in spans:
        start, stop = span.words.start, span.words.stop
        # A span that is only a subject takes in its predicate.
        subjects = (word for word in tree.nodes[start:stop] if word.rel == "nsubj" and word in predicate_of)
        own = predicates.intersection(span.words) or {predicate_of[word] for word in subjects} - taken
        while start and is_loose(start - 1, span.words, own):
            start -= 1
        while stop < len(tree.nodes) and is_loose(stop, span.words, own):
            stop += 1
        whole.append(replace(span, words=range(start, stop)))
        taken.update(range(start, stop))
    return whole


def _with_governor(clause: Clause) -> Clause:
    """An infinitive counts as part of the clause that it completes: "I want to LEAVE"."""
    while clause.parent and clause.governing and not clause.finite:
        clause = clause.parent
    return clause

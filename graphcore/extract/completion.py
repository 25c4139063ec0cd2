"""A turn's parse, completed with the words of an earlier turn that its opening depends on.

"In Leeds" is read as "I grew up in Leeds" after "Where did you grow up?". The completed parse goes through
the same steps as any other, and their results are then placed in the turn's own words.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

from msgspec.structs import replace

from graphcore.extract.statements import Statement
from graphcore.extract.tagger import Tags
from graphcore.extract.tree import Node
from graphcore.language.units import find_units
from graphcore.model.parse import ROOT, Parse, Word
from graphcore.model.personal import Excerpt, Relation
from graphcore.time.find import TimeExpression

BORROWED_END = -2
"""Borrowed words have offsets up to this one, so that the ids derived from them are no other word's."""


@dataclass(frozen=True)
class Completion:
    parse: Parse
    """The turn's own words, in order and with their offsets, and the borrowed ones, with negative offsets."""
    tags: Tags
    lead_in: Excerpt | None = None
    """Where the borrowed words were said."""
    opening: range = range(0)
    """The characters of the turn that they complete."""
    is_answer: bool = False

    def own_index(self, index: int) -> int:
        """The index in the turn's own parse of this word or, if it is borrowed, of the next own word."""
        return bisect_left(self._own, index)

    def is_own(self, index: int) -> bool:
        return self.parse.words[index].start >= 0

    def vouches_for(self, statement: Statement) -> bool:
        """Whether the turn itself states it, and not only a lesser clause of the borrowed words."""
        words = range(statement.words[0].index, statement.words[-1].index + 1)
        is_whole = any(span.words == words for span in self.tags.spans)
        return is_whole or self.is_own(statement.node.index)

    def placed(self, relation: Relation) -> Relation:
        """The relation with its offsets in the turn's own words, and with the lead-in if it needs that."""
        if relation.start >= self.opening.stop:
            return replace(relation, word=self.own_index(relation.word))
        own = [self.parse.words[index].start for index in self._own]
        first = bisect_left(own, self.opening.start)
        return replace(
            relation,
            start=max(relation.start, self.opening.start),
            end=relation.end if relation.end > self.opening.start else self.opening.stop,
            word=self.own_index(relation.word) if self.is_own(relation.word) else first,
            lead_in=self.lead_in,
        )

    def own_times(self, times: Sequence[TimeExpression]) -> list[TimeExpression]:
        """The expressions that have any of the turn's own words, with their indexes in its own parse."""

        def index(word: int | None) -> int | None:
            return self.own_index(word) if word is not None and self.is_own(word) else None

        return [
            replace(
                time,
                start=self.own_index(time.start),
                end=self.own_index(time.end),
                anchor_word=index(time.anchor_word),
                owner_word=index(time.owner_word),
            )
            for time in times
            if self.own_index(time.start) < self.own_index(time.end)
            and all(word is None or self.is_own(word) for word in (time.anchor_word, time.owner_word))
        ]

    @cached_property
    def _own(self) -> list[int]:
        return [index for index, word in enumerate(self.parse.words) if word.start >= 0]


def assembled(sentences: Sequence[Sequence[Node]], own: Parse) -> Parse:
    """A parse with these sentences in place of those of `own`. It has no word vectors.

    In each sentence, the word with most dependents among those that hang from none of it is made the root.
    """
    sentences = [sentence for sentence in sentences if sentence]
    words: list[Word] = []
    for sentence in sentences:
        place = {node: index for index, node in enumerate(sentence, len(words))}
        loose = [node for node in sentence if node.head not in place]
        root = max(loose, key=lambda node: (node.upos != "PUNCT", sum(one in place for one in node.children)))
        for node in sentence:
            if node.head in place:
                head, dep = place[node.head], node.dep
            else:
                head, dep = (ROOT, "root") if node is root else (place[root], _beside_root(node))
            words.append(replace(node.word, upos=node.upos, head=head, dep=dep))
    ranges = tuple(pairwise(accumulate(map(len, sentences), initial=0)))
    return replace(own, words=tuple(words), sentences=ranges, units=find_units(words, ranges), vectors=b"")


def _beside_root(node: Node) -> str:
    return "parataxis" if node.rel in ("root", "ccomp", "advcl", "acl") else node.dep

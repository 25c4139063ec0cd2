"""The parser's training text: turns made of treebank sentences and of sentences from the grammars."""

from collections.abc import Iterator
from random import Random

from graphcore.model.parse import Language
from training.parser.augment import spoken
from training.parser.grammar import Grammar
from training.parser.trees import Tree
from training.parser.turns import spoken_turn, typed_turn

AS_WRITTEN, AS_SPOKEN, FROM_GRAMMAR = 0.4, 0.28, 0.32
"""The shares of the words: treebank sentences as they are, the same retold in the first person, and chat."""
TRANSCRIBED = 0.35
"""The share of turns that are transcribed speech. The others are typed."""


class TrainingText:
    """An endless supply of one language's turns."""

    def __init__(self, language: Language, trees: list[Tree], random: Random) -> None:
        self.language, self._random = language, random
        self._grammar = Grammar(language, trees, random)
        self._sources = (
            (_shuffled(trees, random), AS_WRITTEN),
            ((spoken(tree, language, random) for tree in _shuffled(trees, random)), AS_SPOKEN),
            (self._grammar.sentences(), FROM_GRAMMAR),
        )

    def turns(self, words: int) -> list[Tree]:
        """Return new turns, of about so many words in all."""
        return [turn for source, share in self._sources for turn in take(self._joined(source), share * words)]

    def _joined(self, sentences: Iterator[Tree]) -> Iterator[Tree]:
        while True:
            if self._random.random() < TRANSCRIBED:
                yield spoken_turn(sentences, self._grammar, self._random)
            else:
                yield typed_turn(sentences, self._random)


def _shuffled(trees: list[Tree], random: Random) -> Iterator[Tree]:
    while True:
        yield from random.sample(trees, len(trees))


def take(trees: Iterator[Tree], words: float) -> list[Tree]:
    taken = []
    while words > 0:
        taken.append(next(trees))
        words -= len(taken[-1])
    return taken

"""Joins sentences into turns, and types them as carelessly as people do."""

import re
from collections.abc import Iterator
from random import Random

from graphcore.model.text import fold
from training.parser.trees import Tree, clone, without

_TURN_LENGTHS = (1, 1, 1, 2, 2, 3, 4)
_MOST_WORDS = 60
_APOSTROPHES = re.compile("['’]")
_ENDS = (".", "?", "!")


def turns(trees: list[Tree], random: Random, care: float) -> Iterator[Tree]:
    """Each has one root a sentence. A share `care` of them is typed properly."""
    waiting = [clone(tree) for tree in reversed(trees)]
    while waiting:
        sentences = [waiting.pop()]
        for _ in range(random.choice(_TURN_LENGTHS) - 1):
            if waiting and sum(map(len, sentences)) + len(waiting[-1]) <= _MOST_WORDS:
                sentences.append(waiting.pop())
        for sentence in sentences:
            first = next((node for node in sentence if node.upos != "PUNCT"), sentence[0])
            first.form = first.form[:1].upper() + first.form[1:]
            sentence[-1].space = True
        turn = [node for sentence in sentences for node in sentence]
        if random.random() < 0.3 and turn[-1].form in _ENDS:
            turn = without(turn, turn[-1:])
        if turn and (typed := turn if random.random() < care else _careless(turn, random)):
            yield typed


def _careless(turn: Tree, random: Random) -> Tree:
    everything = random.random() < 0.45
    lower, unpunctuated, unaccented, unapostrophised = (
        everything or random.random() < chance for chance in (0.65, 0.45, 0.4, 0.4)
    )
    if unpunctuated:
        marks = [node for node in turn if node.upos == "PUNCT" and node.head]
        for mark in marks:
            mark.space = True
        turn = without(turn, marks)
    shouted, spaced = random.random() < 0.02, random.random() < 0.7
    for before, node in zip([None, *turn], turn, strict=False):
        form = node.form
        if unaccented:
            form = "".join(fold(letter) if letter.islower() else fold(letter).upper() for letter in form)
        if unapostrophised and len(form) > 1 and _APOSTROPHES.search(form):
            # Italian "l'ho" becomes "l ho" or "lho"; English "don't" becomes "dont", or seldom "don t".
            node.space |= bool(_APOSTROPHES.match(form[-1])) and spaced
            if before and _APOSTROPHES.match(form) and random.random() < 0.04:
                before.space = True
            form = _APOSTROPHES.sub("", form)
        node.form = (form.upper() if shouted else form.lower() if lower else form) or node.form
    return turn

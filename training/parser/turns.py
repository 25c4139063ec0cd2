"""Joins sentences into turns, as people type them and as transcribers and automatic captions write them.

A turn is a list of words with one root for each sentence.
"""

import re
from collections.abc import Iterator
from itertools import groupby
from random import Random

from graphcore.model.text import fold
from training.parser.disfluency import Speaker, cut_short, resumed
from training.parser.grammar import Grammar
from training.parser.trees import Node, Tree, ancestors, base_label, children, clone, without

_TYPED_SENTENCES = (1, 1, 1, 2, 2, 3, 4)
_MOST_TYPED_WORDS = 60
# A turn takes no more sentences once it has this many words. The longest fill the encoder's window.
_SPOKEN_WORDS = (1, 8, 15, 25, 40, 55, 70, 75)
_LONGEST_CHAIN = 35
_APOSTROPHES = re.compile("['’]")
_ENDS = (".", "?", "!")


def typed_turn(sentences: Iterator[Tree], random: Random) -> Tree:
    """Take a few sentences and type them, properly about half of the time."""
    turn: Tree = []
    for _ in range(random.choice(_TYPED_SENTENCES)):
        sentence = clone(next(sentences))
        if not turn or len(turn) + len(sentence) <= _MOST_TYPED_WORDS:
            turn += _capitalised(sentence)
    if random.random() < 0.3 and len(turn) > 1 and turn[-1].form in _ENDS and turn[-1].head:
        turn = without(turn, turn[-1:])
    return turn if random.random() < 0.5 else _careless(turn, random)


def spoken_turn(sentences: Iterator[Tree], grammar: Grammar, random: Random) -> Tree:
    """Take some sentences, run them together with the disfluencies of speech, and transcribe them."""
    words, said = random.choice(_SPOKEN_WORDS), list[Tree]()
    while sum(map(len, said)) < words:
        sentence = _uncapitalised(clone(next(sentences)))
        if said and random.random() < 0.45:
            said[-1:] = _linked(said[-1], sentence, grammar, random)
        else:
            said.append(sentence)
    if random.random() < 0.12:
        said[0] = resumed(said[0], random)
    speaker, turn = Speaker(grammar, random), []
    for sentence in said:
        if random.random() < (0.2 if sentence is said[-1] else 0.02):
            sentence = cut_short(sentence, random)
        turn += _capitalised(speaker.say(sentence))
    return _transcribed(turn, random)


def _first_word(sentence: Tree) -> Node:
    return next((node for node in sentence if node.form[0].isalnum()), sentence[0])


def _capitalised(sentence: Tree) -> Tree:
    first = _first_word(sentence)
    first.form = first.form[:1].upper() + first.form[1:]
    sentence[-1].space = True
    return sentence


def _uncapitalised(sentence: Tree) -> Tree:
    first = _first_word(sentence)
    if first.upos != "PROPN" and first.form != "I":
        first.form = first.form.lower()
    sentence[-1].space = True
    return sentence


def _linked(before: Tree, sentence: Tree, grammar: Grammar, random: Random) -> list[Tree]:
    """Open a clause with "and", "so" or "because". Returns one sentence, or two if it stands alone."""
    first, second = (next(node for node in tree if node.head is None) for tree in (before, sentence))
    if not _is_clause(sentence, second) or base_label(sentence[0]) in ("cc", "mark", "discourse", "punct"):
        return [before, sentence]
    link = grammar.phrase("CONNECTIVE", second)
    subordinate = any(node.dep == "mark" for node in link)
    fits = len(before) + len(sentence) <= _LONGEST_CHAIN and before[-1].form != "?"
    if not (fits and _is_clause(before, first) and (subordinate or random.random() < 0.6)):
        return [before, link + sentence]
    if before[-1].form in _ENDS:
        before = without(before, before[-1:])
    if before[-1].upos != "PUNCT" and random.random() < 0.5:
        before[-1].space = False
        link.insert(0, Node(",", ",", "PUNCT", {}, "punct", second))
    if subordinate:
        second.head, second.dep = [first, *children(before, first, "conj", "parataxis")][-1], "advcl"
    else:
        second.head, second.dep = first, "conj" if any(n.dep == "cc" for n in link) else "conj|parataxis"
    return [before + link + sentence]


def _is_clause(tree: Tree, head: Node) -> bool:
    return head.upos == "VERB" or bool(children(tree, head, "cop"))


def _transcribed(turn: Tree, random: Random) -> Tree:
    """Write a turn down in one of four styles. Unlike typists, transcribers keep accents and apostrophes."""
    style = random.choices(("edited", "bare", "cased", "captions"), (35, 35, 18, 12))[0]
    if style == "edited":
        return turn
    turn = _without_fragments(turn)
    # A dash that marks a break is part of the word, and stays in any style.
    marks = [node for node in turn if node.upos == "PUNCT" and node.head and node.form not in ("-", "~")]
    turn = _without_marks(turn, [mark for mark in marks if style != "captions" or random.random() < 0.6])
    written: Tree = []
    for node in turn:
        if style == "bare" or (node.upos != "PROPN" and node.form != "I" and random.random() < 0.6):
            node.form = node.form.lower()
        if style != "bare" and written and written[-1].space and random.random() < 0.03:
            # Captions take a pause for the end of a sentence.
            mark = random.choice(".,") if style == "captions" and written[-1].upos != "PUNCT" else ""
            if mark:
                written[-1].space = False
                written.append(Node(mark, mark, "PUNCT", {}, "punct", written[-1]))
            if mark != ",":
                node.form = node.form[:1].upper() + node.form[1:]
        written.append(node)
    return written


def _without_fragments(turn: Tree) -> Tree:
    """Remove the verbless sentences from a turn that is about to lose its stops.

    "We moved. In 2004." would otherwise teach that "in 2004" is no part of "we moved in 2004".
    """
    roots = {node: [node, *ancestors(node)][-1] for node in turn}
    sentences = [(root, list(words)) for root, words in groupby(turn, roots.__getitem__)]
    kept = [words for root, words in sentences if root.upos in ("INTJ", "AUX") or _is_clause(words, root)]
    return [node for words in kept for node in words] or sentences[0][1]


def _without_marks(turn: Tree, marks: Tree) -> Tree:
    for mark in marks:
        mark.space = True
    return without(turn, marks)


def _careless(turn: Tree, random: Random) -> Tree:
    everything = random.random() < 0.45
    lower, unpunctuated, unaccented, unapostrophised = (
        everything or random.random() < chance for chance in (0.65, 0.45, 0.4, 0.4)
    )
    if unpunctuated:
        turn = _without_fragments(turn)
        turn = _without_marks(turn, [node for node in turn if node.upos == "PUNCT" and node.head])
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

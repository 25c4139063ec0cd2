"""Adds what transcribed speech has and the treebanks lack: fillers, stutters, restarts and cut-off sentences.

A word that the speaker takes back (a reparandum), or that the transcriber adds, gets the tag `X` and the
label `dep`. It hangs on the next word, so the clause keeps one subject and one verb.
"""

from collections import defaultdict
from random import Random

from training.parser.grammar import Grammar
from training.parser.trees import Node, Tree, ancestors, base_label, subtree

_CLAUSE_OPENERS = ("cc", "mark", "nsubj", "discourse")
_FUNCTION_WORDS = ("PRON", "DET", "ADP", "AUX", "CCONJ", "SCONJ", "PART", "ADV")
# A doubled interjection or number is meant: "yeah yeah", "twenty twenty".
_NEVER_DOUBLED = ("INTJ", "NUM", "PUNCT", "SYM", "X")
_LONGEST_RESTART = 4

# The ways in which a transcriber marks a break, each with whether a space follows it.
_BREAKS = (("", True), ("", True), (",", True), ("-", True), ("--", True), ("...", True), ("—", False))
_CUTS = ("-", "-", "~", "--")


class Speaker:
    """Makes the sentences of one turn disfluent, with one speaker's habits and one transcriber's."""

    def __init__(self, grammar: Grammar, random: Random) -> None:
        self._grammar, self._random = grammar, random
        self._rate = random.choice((0.02, 0.04, 0.07, 0.12))
        self._commas = random.choice((0.0, 0.9, 0.9))

    def say(self, sentence: Tree) -> Tree:
        """Return the sentence with disfluencies between its words. The words keep their heads."""
        words = _written_words(sentence)
        root = next(node for node in sentence if node.head is None)
        said: Tree = []
        for index, word in enumerate(words):
            first = word[0]
            opens = index == 0 or base_label(first) in _CLAUSE_OPENERS or said[-1].dep in ("cc", "mark")
            if first.upos != "PUNCT" and self._random.random() < self._rate * (2.5 if opens else 0.6):
                said += self._filler(
                    said, _common_head(words[index - 1][-1], first) if index else root, opens
                )
            chance = self._rate * (1.2 if first.upos in _FUNCTION_WORDS else 0.35)
            if first.upos not in _NEVER_DOUBLED and self._random.random() < chance:
                said += self._reparandum(words[index:], opens)
            said += word
        if self._random.random() < 1.5 * self._rate:
            end = len(said) - (said[-1].upos == "PUNCT" and len(said) > 1)
            tag = self._grammar.phrase("TAG", root)
            tag[-1].space, said[end - 1].space = said[end - 1].space, True
            said[end:end] = self._comma(said[:end], root) + tag
        return said

    def _filler(self, said: Tree, head: Node, opens: bool) -> Tree:
        if self._random.random() < 0.06:
            return self._note(head)
        rule = "MARKER" if self._random.random() < (0.6 if opens else 0.3) else "HESITATION"
        filler = self._grammar.phrase(rule, head)
        return [*self._comma(said, head), *filler, *self._comma(filler, head)]

    def _comma(self, before: Tree, head: Node) -> Tree:
        if not before or before[-1].upos == "PUNCT" or self._random.random() >= self._commas:
            return []
        before[-1].space = False
        return [_mark(",", head)]

    def _note(self, head: Node) -> Tree:
        """Return a transcriber's note, such as "[laughs]"."""
        opening, closing = self._random.choice(("[]", "[]", "[]", "()"))
        note = [_taken_back(node.form, head) for node in self._grammar.phrase("NOTE", head)]
        note[-1].space = False
        return [Node(opening, opening, "X", {}, "dep", head, False), *note, _taken_back(closing, head)]

    def _reparandum(self, words: list[Tree], opens: bool) -> Tree:
        """Return a false start of `words`: part of the first one, a repetition, or another beginning."""
        repair, kind = words[0][0], self._random.random()
        if kind < 0.2 and len(repair.form) > 2 and repair.form.isalpha():
            part = _taken_back(repair.form[: self._random.randint(1, min(5, len(repair.form) - 1))], repair)
            cut = self._random.choice(_CUTS)
            return _broken_off([part], cut, cut != "-" or self._random.random() < 0.7)
        if kind < 0.3 and len(words[0]) <= 2 and all(node.upos != "PUNCT" for node in words[0]):
            return _broken_off(_copied(words[:1], repair), "-", space=False)
        if kind < 0.55 and opens and (abandoned := self._abandoned_start()):
            start = _copied(abandoned, repair)
        else:
            start = _copied(words[: self._random.choice((1, 1, 1, 1, 2, 2, 3))], repair)
        start = _broken_off(start, *self._random.choice(_BREAKS))
        if start[-1].space and self._random.random() < 0.15:
            hesitation = self._grammar.phrase("HESITATION", repair)
            start += [*hesitation, *self._comma(hesitation, repair)]
        return start

    def _abandoned_start(self) -> list[Tree]:
        """Return the first words of another clause, up to its first content word: "I was", "en la"."""
        words = _written_words(self._grammar.phrase("SIMPLE", None))
        start: list[Tree] = []
        for word in words[: self._random.randint(1, _LONGEST_RESTART)]:
            if any(node.upos not in _FUNCTION_WORDS or node.head is None for node in word):
                break
            start.append(word)
        # Without its verb, a lone negation could not be told from one that belongs to the next clause.
        return start if start and start[-1][-1].upos != "ADV" else []


def _written_words(sentence: Tree) -> list[Tree]:
    """Group the nodes that have no space between them."""
    words: list[Tree] = [[]]
    for node in sentence:
        words[-1].append(node)
        if node.space:
            words.append([])
    return [word for word in words if word]


def _common_head(left: Node, right: Node) -> Node:
    """Return the lowest word above both, on which a word between them can hang without crossing an arc."""
    above = {left, *ancestors(left)}
    return next(node for node in (right, *ancestors(right)) if node in above)


def _taken_back(form: str, head: Node, space: bool = True) -> Node:
    return Node(form, form, "X", {}, "dep", head, space)


def _mark(form: str, head: Node | None, space: bool = True) -> Node:
    return Node(form, form, "PUNCT", {}, "punct", head, space)


def _copied(words: list[Tree], repair: Node) -> Tree:
    """Copy words as a reparandum, up to the first punctuation mark."""
    copies: Tree = []
    for node in (node for word in words for node in word):
        if node.upos == "PUNCT":
            break
        copies.append(_taken_back(node.form, repair, node.space))
    copies[-1].space = True
    return copies


def _broken_off(start: Tree, mark: str, space: bool) -> Tree:
    if not mark:
        return start
    start[-1].space = False
    return [*start, _mark(mark, start[-1].head, space)]


def cut_short(sentence: Tree, random: Random) -> Tree:
    """Return the beginning of a sentence, as when the speaker is interrupted or trails off."""
    words = _written_words(sentence)
    kept = _fragment(sentence, words[: random.randint((len(words) + 1) // 2, len(words))])
    if kept[-1].upos == "PUNCT" or not (mark := random.choice(("", "", "-", "--", "...", "—"))):
        return kept
    kept[-1].space = False
    return [*kept, _mark(mark, next(node for node in kept if node.head is None))]


def resumed(sentence: Tree, random: Random) -> Tree:
    """Return the end of a sentence, as when the speaker goes on after the listener's "mm-hm"."""
    words = _written_words(sentence)
    # The main word stays, so that the words around it keep their labels.
    main = next(index for index, word in enumerate(words) if any(node.head is None for node in word))
    kept = _fragment(sentence, words[random.randint(0, min(main, len(words) // 2)) :])
    if mark := random.choice(("", "", "", "-", "--", "...")):
        return [_mark(mark, next(node for node in kept if node.head is None), space=False), *kept]
    return kept


def _fragment(sentence: Tree, words: list[Tree]) -> Tree:
    """Make one tree of part of a sentence. As in UD's ellipsis, a dependent stands in for a missing head."""
    kept = [node for word in words for node in word]
    missing = [node for node in sentence if node not in kept]
    below: dict[Node | None, Tree] = defaultdict(list)
    for node in kept:
        below[node.head].append(node)
    for head in sorted(missing, key=lambda node: -len(list(ancestors(node)))):
        if not below[head]:
            continue
        heir = max(
            below[head],
            key=lambda node: (node.upos == "AUX", node.upos not in ("PUNCT", "X"), len(subtree(kept, node))),
        )
        for node in below[head]:
            node.head = heir
            if heir.upos != "AUX" and node.upos not in ("PUNCT", "INTJ") and node.dep != "cc":
                node.dep = "dep"
        inherits = heir.upos in ("AUX", "VERB") or head.head is None
        heir.head, heir.dep = head.head, head.dep if inherits else "dep"
        below[head.head].append(heir)
    return kept

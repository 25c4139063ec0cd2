"""A parse as linked nodes, each marked with the cue phrases that cover it."""

from bisect import insort
from collections.abc import Iterator

from graphcore.extract.grammar import Cue, Pronoun, grammar_of, letters, tables_of
from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.senses import noun_sense, verb_concept
from graphcore.model.parse import ROOT, Parse, Word
from graphcore.model.personal import Gender
from graphcore.model.text import fold

NOMINAL = ("NOUN", "PROPN", "PRON", "NUM")
CONTENT = ("VERB", "NOUN", "PROPN", "ADJ", "NUM")
VERBAL = ("VERB", "AUX")
ASIDES = ("discourse", "vocative", "reparandum")
"""The relations of words that are no part of what their clause says."""

_CUT_MARKS = ("~", "-", "--")
_GENDERS: dict[str | None, Gender] = {"Fem": "Fem", "Masc": "Masc"}


class Node:
    """A word of the parse. Its `form` and `lemma` are folded."""

    __slots__ = (
        "broken",
        "children",
        "cues",
        "dep",
        "form",
        "head",
        "index",
        "lemma",
        "personhood",
        "rel",
        "sentence",
        "timed",
        "unit",
        "upos",
        "word",
    )

    def __init__(self, index: int, word: Word) -> None:
        self.index = index
        self.word = word
        self.form = fold(word.text)
        self.lemma = fold(word.lemma)
        self.upos = word.upos
        self.dep = word.dep
        self.rel = word.dep.partition(":")[0]
        """The dependency relation without its subtype, which `dep` has."""
        self.head: Node | None = None
        self.children: list[Node] = []
        self.cues: set[Cue] = set()
        self.sentence = self.unit = 0
        self.timed = False
        """Part of a time expression."""
        self.personhood: float | None = None
        """The tagger's probability that it names an individual in the patient's life, if tagged."""
        self.broken = False
        """Cut off by the speaker, or a transcriber's note: "bronchi--", "[laughs]"."""

    def kids(self, *relations: str) -> list["Node"]:
        """The dependents with one of these relations, named with or without a subtype."""
        found = []
        # This is extraction's hottest loop, and a comprehension would add a function call.
        for child in self.children:
            if child.rel in relations or child.dep in relations:
                found.append(child)
        return found

    def feat(self, name: str) -> str | None:
        return self.word.feats.get(name)

    @property
    def gender(self) -> Gender | None:
        return _GENDERS.get(self.feat("Gender"))

    @property
    def aside(self) -> bool:
        """Whether the word cannot be a participant: a time, a set phrase, or the source in "according to"."""
        if self.timed or self.broken or (self.upos == "NOUN" and self.cues):
            return True
        cases = self.kids("case", "mark")
        return bool(cases) and any("attribution" in case.cues for case in cases)

    @property
    def preposition(self) -> str | None:
        cases = self.kids("case")
        return cases[0].lemma if cases and cases[0].index < self.index else None

    def attach(self, head: "Node | None", dep: str) -> None:
        """Make this word a dependent of `head`, with that relation."""
        if self.head:
            self.head.children.remove(self)
        if head:
            insort(head.children, self, key=lambda child: child.index)
        self.head, self.dep, self.rel = head, dep, dep.partition(":")[0]

    def subtree(self) -> list["Node"]:
        """The word and all that depend on it, directly or not, in no order."""
        found = [self]
        for node in found:
            found += node.children
        return found

    def ancestors(self) -> Iterator["Node"]:
        node = self.head
        while node:
            yield node
            node = node.head


class Tree:
    """The nodes of one parse, with the grammar of its language."""

    def __init__(self, parse: Parse) -> None:
        self.parse = parse
        self.language = parse.language
        self.grammar = grammar_of(parse.language)
        self.tables = tables_of(parse.language)
        self.nodes = [Node(index, word) for index, word in enumerate(parse.words)]
        for node in self.nodes:
            if node.word.head != ROOT:
                node.head = self.nodes[node.word.head]
                node.head.children.append(node)
        for number, (start, end) in enumerate(parse.sentences):
            for node in self.nodes[start:end]:
                node.sentence = number
        for number, (start, end) in enumerate(parse.units):
            for node in self.nodes[start:end]:
                node.unit = number
        self._mark_cues()
        self._mark_broken()

    def unit(self, number: int) -> list[Node]:
        return self.nodes[slice(*self.parse.units[number])]

    def after(self, node: Node) -> Node | None:
        return self.nodes[node.index + 1] if node.index + 1 < len(self.nodes) else None

    def pronoun(self, node: Node) -> Pronoun | None:
        if node.upos in ("NOUN", "VERB", "ADP", "SCONJ", "CCONJ"):
            return None
        return self.tables.pronoun.get(f"{node.form} {node.rel}") or self.tables.pronoun.get(node.form)

    def is_clitic(self, node: Node) -> bool:
        pronoun = self.pronoun(node)
        return bool(pronoun and pronoun.clitic)

    def said(self, nodes: list[Node]) -> str:
        """The words in their order, joined as they were written."""
        text, end = "", None
        for node in sorted(set(nodes), key=lambda node: node.index):
            text += node.word.text if end in (None, node.word.start) else f" {node.word.text}"
            end = node.word.end
        return text

    def _mark_broken(self) -> None:
        opened: int | None = None
        for node in self.nodes:
            text = node.word.text
            if text == "]" and opened is not None:
                for noted in self.nodes[opened : node.index]:
                    noted.broken = True
            if text in ("[", "]"):
                opened = node.index if text == "[" else None
            if text.endswith("~"):
                node.broken = True
            if text in _CUT_MARKS and node.index and self._is_cut(self.nodes[node.index - 1], node):
                self.nodes[node.index - 1].broken = True

    def _is_cut(self, node: Node, mark: Node) -> bool:
        following = self.after(mark)
        if node.word.end != mark.word.start or (following and following.word.start == mark.word.end):
            return False
        # A dash also ends whole words ("I drank-- a lot"), so only an unknown word is taken for cut.
        return mark.word.text == "~" or not self._is_known(node)

    def _is_known(self, node: Node) -> bool:
        known = noun_sense(node.lemma, node.form, self.language) or verb_concept(node.lemma, self.language)
        return bool(known or name_sense(node.form, self.language)) or node.upos not in (
            "NOUN",
            "PROPN",
            "VERB",
            "X",
        )

    def _is_one_word(self, start: int, end: int) -> bool:
        written = self.nodes[start].form if end == start + 1 else fold(self.said(self.nodes[start:end]))
        return written == letters(written)

    def _mark_cues(self) -> None:
        pieces = [letters(node.form) for node in self.nodes]
        for start, piece in enumerate(pieces):
            phrase, end = piece, start + 1
            while (cues := self.tables.cues.get(phrase)) is not None:
                if cues and (phrase not in self.tables.one_word or self._is_one_word(start, end)):
                    for node in self.nodes[start:end]:
                        node.cues |= cues
                if end == len(pieces):
                    break
                phrase, end = phrase + pieces[end], end + 1


def possessor_of(noun: Node, tree: Tree) -> Node | None:
    for child in noun.children:
        if child.dep in ("nmod:poss", "det:poss") or (
            child.form in tree.tables.possessive
            and child.rel in ("det", "amod", "nmod")
            and not child.preposition
        ):
            return child
    return None

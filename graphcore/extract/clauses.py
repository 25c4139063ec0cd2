"""Finds the clauses of a turn, how each depends on another, and which one each time expression dates."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from graphcore.extract.grammar import Cue, Frame
from graphcore.extract.tree import CONTENT, VERBAL, Node, Tree
from graphcore.model.personal import Tense
from graphcore.time.find import TimeExpression

Link = Literal["main", "conjunct", "complement", "adverbial", "relative"]
"""How a clause depends on its parent."""

_NEVER_PREDICATES = ("aux", "cop", "amod", "fixed", "case", "mark", "compound", "reparandum", "det", "flat")
_TAKE_BARE_CLAUSES: tuple[Frame, ...] = ("say", "think", "fear", "wish", "dream", "hearsay", "wonder", "deny")
_LINKING: set[Cue] = {"simultaneous", "consequence"}


@dataclass(eq=False)
class Clause:
    """A predicate with its dependents."""

    node: Node
    """The content predicate: a verb, or the adjective or noun after a copula."""
    tree: Tree
    parent: "Clause | None" = None
    link: Link = "main"
    governing: Frame | None = None
    """For a complement, the frame of the word that it completes."""
    children: list["Clause"] = field(default_factory=list)
    words: list[Node] = field(default_factory=list)
    """Its own words, without those of the clauses inside it."""

    @cached_property
    def auxiliaries(self) -> list[Node]:
        """Its auxiliaries and copula. A non-finite conjunct shares the first one's: "has eaten and slept"."""
        own = self.node.kids("aux", "cop")
        shares = self.link == "conjunct" and not own and self.node.feat("VerbForm") != "Fin"
        return self.parent.auxiliaries if shares and self.parent else own

    @cached_property
    def finite(self) -> Node | None:
        """The verb that agrees with the subject."""
        verbs = (*self.auxiliaries, self.node)
        return next((verb for verb in verbs if verb.feat("VerbForm") == "Fin" or verb.feat("Mood")), None)

    @property
    def copular(self) -> bool:
        return self.node.upos not in VERBAL

    @property
    def passive(self) -> bool:
        return bool(self.node.kids("aux:pass", "nsubj:pass", "obl:agent"))

    @property
    def gerund(self) -> bool:
        form = self.node.feat("VerbForm")
        return form == "Ger" or (form == "Part" and self.node.feat("Tense") == "Pres")

    @property
    def imperfect(self) -> bool:
        return self.finite is not None and self.finite.feat("Tense") == "Imp"

    @property
    def perfect(self) -> bool:
        perfects = self.tree.grammar.perfect_auxiliaries
        has_participle = any(verb.feat("VerbForm") == "Part" for verb in (*self.auxiliaries, self.node))
        return has_participle and not self.gerund and any(aux.lemma in perfects for aux in self.auxiliaries)

    @property
    def tense(self) -> Tense | None:
        """Its tense, or None if it takes the tense of another clause."""
        tense = self.finite.feat("Tense") if self.finite else None
        if tense == "Fut" or "will" in self.operators:
            return "future"
        # "Have got" and "gotta" are past only in form.
        following = self.tree.after(self.node)
        fused = (
            following is not None and following.word.start == self.node.word.end and following.upos == "PART"
        )
        if self.node.form in self.tree.grammar.having and (fused or tense == "Pres"):
            return "present"
        is_diary = self.link == "main" and not self.finite and self.node.feat("Tense") == "Past"
        if tense in ("Past", "Imp", "Pqp") or self.perfect or is_diary:
            return "past"
        return "present" if self.finite else None

    @cached_property
    def operators(self) -> list[Frame]:
        """The frames of its modal auxiliaries."""
        frames = self.tree.tables.frame
        found = (frames.get(f"aux {aux.lemma}") for aux in self.auxiliaries)
        return [frame for frame in found if frame]

    @cached_property
    def keys(self) -> list[str]:
        """The predicate as the grammar's lists may name it, longest first: "give up", "give"."""
        node = self.node
        partners = node.kids("compound", "obj", "iobj", "xcomp", "advmod", "obl", "expl", "fixed", "nmod")
        pairs = [f"{node.lemma} {word}" for partner in partners for word in (partner.lemma, partner.form)]
        governed = [word for word in node.kids("obl", "xcomp", "advcl") if not word.timed]
        pairs += [f"{node.lemma} {mark.lemma}" for word in governed for mark in word.kids("case", "mark")]
        return [*pairs, node.form, node.lemma]

    def among(self, words: frozenset[str]) -> bool:
        """Whether the predicate is in that list of the grammar."""
        return not words.isdisjoint(self.keys)

    @cached_property
    def frame(self) -> Frame | None:
        """The frame of its verb, or of the noun that carries the meaning: "have a fear", "my dream is"."""
        carriers = self.node.kids("obj", "nsubj", "xcomp", "obl") if self._is_light() else []
        words = [*self.keys[:-2], *(f"noun {noun.lemma}" for noun in [self.node, *carriers]), *self.keys[-2:]]
        return next(filter(None, map(self.tree.tables.frame.get, words)), None)

    @cached_property
    def frame_nouns(self) -> list[Node]:
        """The nouns that are part of the predicate, and so no participants: "ho PAURA di cadere"."""
        frames = self.tree.tables.frame
        nouns = self.node.kids("obj", "nsubj", "obl")
        return [noun for noun in nouns if self.complements and f"noun {noun.lemma}" in frames]

    @cached_property
    def marks(self) -> set[Cue]:
        """The cues of the words that introduce it."""
        marks = [word for word in self.node.kids("mark", "case", "advmod") if word.index < self.node.index]
        # Without their accents, "sí" is "si" and "qué" is "que".
        return {
            cue
            for mark in marks
            for cue in mark.cues
            if cue != ("condition" if mark.rel == "advmod" else "question_word")
        }

    @cached_property
    def cues(self) -> set[Cue]:
        return {cue for word in self.words for cue in word.cues}

    @property
    def complements(self) -> list["Clause"]:
        return [child for child in self.children if child.link == "complement"]

    def _is_light(self) -> bool:
        return self.copular or self.among(self.tree.tables.light_verbs)


def find_clauses(tree: Tree, anchors: Set[int]) -> list[Clause]:
    """The tree's clauses, in the order of their predicates.

    `anchors` are the indexes of the words that times count from. Each is a predicate, even if it is a noun.
    """
    clauses: dict[Node, Clause] = {}
    for node in tree.nodes:
        if node.index in anchors or _is_predicate(node):
            clauses[node] = Clause(node, tree)
    for node in tree.nodes:
        if owner := _clause_at(node, clauses):
            owner.words.append(node)
    for clause in clauses.values():
        clause.parent = _clause_at(clause.node.head, clauses)
    for clause in sorted(clauses.values(), key=lambda clause: sum(1 for _ in clause.node.ancestors())):
        if clause.parent:
            clause.parent.children.append(clause)
            # Set first: whether a conjunct is finite depends on it.
            clause.link = "conjunct" if clause.node.rel == "conj" else "adverbial"
            clause.link, clause.governing = _link(clause, clause.parent)
    return list(clauses.values())


def with_verbless_facts(
    clauses: list[Clause], tree: Tree, anchors: Set[int], facts: Sequence[range]
) -> list[Clause]:
    """The clauses, and one more for each of the `facts` that has no predicate: "two kids and a dog"."""
    predicates, heads = {clause.node.index for clause in clauses}, set()
    for span in filter(predicates.isdisjoint, facts):
        words = [word for word in tree.nodes[span.start : span.stop] if word.upos != "PUNCT"]
        if any(word.upos in CONTENT for word in words):
            head = min(
                words, key=lambda word: (word.timed, word.upos not in CONTENT, len([*word.ancestors()]))
            )
            if len(words) > 1 or head.rel != "obj":  # A lone object is no fact without its verb.
                heads.add(head.index)
    return find_clauses(tree, anchors | heads) if heads else clauses


def _clause_at(node: Node | None, clauses: dict[Node, Clause]) -> Clause | None:
    """The clause whose predicate is the node, or else its nearest ancestor."""
    while node and node not in clauses:
        node = node.head
    return clauses[node] if node else None


def _is_predicate(node: Node) -> bool:
    if copulas := node.kids("cop"):
        return not copulas[0].timed
    return node.upos in VERBAL and not (node.timed or node.broken or node.rel in _NEVER_PREDICATES)


def _link(clause: Clause, parent: Clause) -> tuple[Link, Frame | None]:
    """How the clause depends on its parent and, for a complement, the frame of the word that governs it."""
    node, head, frames = clause.node, clause.node.head, clause.tree.tables.frame
    assert head
    if head is not parent.node:
        frame = frames.get(head.lemma if head.upos == "ADJ" else f"noun {head.lemma}")
        # "The dream I had" is a relative clause, and "the dream that he left" is not.
        has_gap = clause.finite and clause.among(clause.tree.tables.light_verbs) and not node.kids("obj")
        if frame and not has_gap:
            return "complement", frame
    if clause.finite and node.kids("mark") and any("degree" in word.cues for word in head.kids("advmod")):
        return "main", None  # "So frightened that she ran" tells what came of it, not what she feared.
    if node.rel in ("xcomp", "ccomp", "csubj", "obj") or _completes(clause, parent):
        return "complement", parent.frame
    if node.rel == "acl":
        return "relative", None
    if node.rel == "conj":
        return "conjunct", None
    return ("adverbial" if node.rel == "advcl" or node.kids("mark", "case") else "main"), None


def _completes(clause: Clause, parent: Clause) -> bool:
    """Whether it completes a word that takes a clause, though parsed otherwise: "I'm scared he'll leave"."""
    node = clause.node
    if not parent.frame or node.index < parent.node.index or node.kids("cc") or parent.complements:
        return False
    if node.kids("mark", "case"):
        is_asked = parent.frame in ("think", "wonder") and clause.marks & {"condition", "comparison"}
        return "complement" in clause.marks or bool(is_asked)
    between = clause.tree.nodes[parent.node.index : node.index]
    is_apart = any(word.upos in ("PUNCT", "CCONJ") or word.cues & _LINKING for word in between)
    return not clause.finite or (parent.frame in _TAKE_BARE_CLAUSES and not is_apart)


class ClauseTimes:
    """Assigns each time expression to the clause that it dates."""

    def __init__(self, tree: Tree, clauses: list[Clause], expressions: Sequence[TimeExpression]) -> None:
        self.loose: list[TimeExpression] = []
        """The expressions in a sentence with no clause: "In 2019."."""
        self._own: dict[Clause, list[TimeExpression]] = defaultdict(list)
        by_node = {clause.node: clause for clause in clauses}
        for expression in expressions:
            if clause := _dated_by(expression, tree, by_node):
                self._own[clause].append(expression)
            else:
                self.loose.append(expression)

    def own(self, clause: Clause) -> list[TimeExpression]:
        return self._own.get(clause, [])

    def of(self, clause: Clause) -> list[TimeExpression]:
        """The clause's own time expressions, or else those of a clause that happens at the same time."""
        return [
            time for time in self.own(clause) or self._shared(clause) if time.anchor_word != clause.node.index
        ]

    def _shared(self, clause: Clause) -> list[TimeExpression]:
        for child in clause.complements:
            if self.own(child) and _runs_with(child):
                return self.own(child)
        parent = clause.parent
        if parent is None:
            return []
        if clause.link == "conjunct":
            contrast = any("contrast" in word.cues for word in clause.node.kids("cc"))
            return self.of(parent) if clause.tense in (None, parent.tense) and not contrast else []
        at_once = clause.link == "adverbial" and ("simultaneous" in clause.marks or not clause.finite)
        return self.of(parent) if at_once or (clause.link == "complement" and _runs_with(clause)) else []


def _runs_with(complement: Clause) -> bool:
    """Whether a complement shares its parent's time: "started smoking", but not "said she would come"."""
    return not complement.finite and complement.governing not in (
        "say",
        "decide",
        "direct",
        "fear",
        "know",
        "think",
    )


def _beside_anchor(anchor: Node, clauses: dict[Node, Clause]) -> Clause | None:
    """The clause that an anchored time dates: "since he died" dates the main clause, and not the dying."""
    above = next((clauses[node] for node in anchor.ancestors() if node in clauses), None)
    beside = (
        clause for node, clause in clauses.items() if node.sentence == anchor.sentence and node is not anchor
    )
    return above or min(beside, key=lambda clause: abs(clause.node.index - anchor.index), default=None)


def _dated_by(expression: TimeExpression, tree: Tree, clauses: dict[Node, Clause]) -> Clause | None:
    inside = tree.nodes[expression.start : expression.end]

    def outside(node: Node) -> bool:
        return not expression.start <= node.index < expression.end

    if expression.anchor_word is not None:
        return _beside_anchor(tree.nodes[expression.anchor_word], clauses)
    if copular := next((word for word in inside if any(map(outside, word.kids("cop")))), None):
        return clauses.get(copular)
    top = max(inside, key=lambda word: (word.head is None or outside(word.head), len(word.children)))
    above = next((clauses[node] for node in top.ancestors() if node in clauses and outside(node)), None)
    if above:
        return above
    # The parser made the time the root, or a sentence of its own ahead of its clause.
    beside = [clause for node, clause in clauses.items() if node.sentence == top.sentence and outside(node)]
    following = tree.after(inside[-1])
    if not beside and following and following.sentence != top.sentence and following.upos != "PUNCT":
        beside = [clause for node, clause in clauses.items() if node.sentence == following.sentence]
    return min(beside, key=lambda clause: abs(clause.node.index - top.index), default=None)

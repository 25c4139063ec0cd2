"""Labels units with dialogue acts (a subset of ISO 24617-2), to tell content from conversational formulas."""

from typing import get_args

from graphcore.extract.clauses import Clause
from graphcore.extract.null_subjects import is_request
from graphcore.extract.tree import Node, Tree
from graphcore.model.personal import Act

FORMULAS: tuple[Act, ...] = (
    "thanking", "goodbye", "greeting", "apology", "disagreement", "agreement", "feedback", "stalling",
)  # fmt: skip
"""The acts that set phrases perform. If a unit has several, the first listed wins."""
_COURTESIES = frozenset(get_args(Act)) & {"thanking", "goodbye", "greeting", "apology"}
_CONTENT = ("nsubj", "obj", "iobj", "obl", "xcomp", "ccomp", "nmod")


def is_formula(clause: Clause) -> bool:
    """Whether the clause is only a set phrase: "I see", but not "I see my sister"."""
    node = clause.node
    if "conversation" in clause.cues:
        return True
    if node.cues & _COURTESIES and not (clause.finite and _has_own_content(clause, people_only=True)):
        return True
    if node.cues.intersection(FORMULAS):
        return not _has_own_content(clause, people_only=False)
    above = node.head
    courteous = (
        above and above.cues & (_COURTESIES - {"apology"}) and above.rel in ("root", "parataxis", "conj")
    )
    return bool(courteous and not clause.finite and node.kids("mark", "case"))


def is_question(tree: Tree, node: Node) -> bool:
    """Whether the node's unit is a question, by its question mark or, if unpunctuated, by its word order."""
    words = tree.unit(node.unit)
    marks = [word.form for word in words if word.upos == "PUNCT"]
    if any("?" in mark or "¿" in mark for mark in marks):
        return not _has_tag(words)
    opening = [word for word in words if word.upos not in ("PUNCT", "INTJ") and "connective" not in word.cues]
    if len(opening) < 2 or words[-1].upos == "PUNCT":
        return False
    first, second = opening[:2]
    root = (
        first.head
        if first.head and first.head.unit != first.unit
        else next(reversed([first, *first.ancestors()]))
    )
    in_main_clause = (
        first is root or first.head is root or (first.head and first.head.head is root and first.rel == "det")
    )
    if "question_word" in first.cues and first.rel != "mark":
        inverted = not tree.grammar.inverts_questions or first.rel == "nsubj" or second.upos == "AUX"
        return bool(in_main_clause and inverted and first.feat("PronType") == "Int")
    opens = first.upos == "AUX" and first.lemma in tree.grammar.question_openers
    subjects = first.head.kids("nsubj") if first.head else []
    return bool(opens and in_main_clause and subjects and first.index < subjects[0].index < root.index)


def act_of(tree: Tree, unit: int, clauses: list[Clause], *, informs: bool, answers: bool) -> Act:
    """The dialogue act of a unit, given its clauses.

    `informs` says that the unit gave a relation, and `answers` that it is a short answer to the turn before.
    """
    words = [word for word in tree.unit(unit) if word.upos not in ("PUNCT", "SYM")]
    if answers:
        return "answer"
    formulas = [act for act in FORMULAS if any(act in word.cues for word in words)]
    if formulas and not informs and all(is_formula(clause) for clause in clauses):
        # A closing phrase ("that's all", "good to see you") need not end the talk: see `with_goodbye`.
        return next((act for act in formulas if act != "goodbye"), "feedback")
    if words and is_question(tree, words[0]):
        return "question"
    if not informs and any(map(is_request, clauses)):
        return "request"
    return "inform" if words else "feedback"


def _has_own_content(clause: Clause, *, people_only: bool) -> bool:
    """Whether the clause has an argument that is not part of the set phrase."""
    for child in clause.node.kids(*_CONTENT):
        in_phrase = child.cues.intersection(FORMULAS)
        pronoun = clause.tree.pronoun(child)
        if in_phrase or (pronoun and (pronoun.person != 3 or pronoun.refers_to == "thing")):
            continue
        going_somewhere = child.rel == "obl" and "goodbye" in clause.node.cues and not child.timed
        if (
            not people_only
            or going_somewhere
            or child.rel in ("nsubj", "obj")
            or child.kids("nmod:poss", "det:poss")
        ):
            return True
    return False


def _has_tag(words: list[Node]) -> bool:
    """Whether the words are a statement with a question tag: "it was in May, wasn't it?"."""
    comma = next((word.index for word in reversed(words) if word.form == ","), None)
    if comma is None or words[0].form == "¿":
        return False
    before = [word for word in words if word.index < comma]
    tag = [word for word in words if word.index > comma and word.upos != "PUNCT"]
    states = any(word.rel == "root" and word.upos != "INTJ" for word in before)
    bare = all(word.upos in ("AUX", "PRON", "PART") or word.cues.intersection(FORMULAS) for word in tag)
    return states and bare and not any("question_word" in word.cues for word in before[:2])

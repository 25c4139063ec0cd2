"""Negation: of a clause, by its tree, and of a word or a whole text, by keywords.

`is_negated` gives `Relation.negated`, and is the one to use for facts. The other two need no parse and find
more, such as "without" and "less". Replies use them for fragments like "not great", which give no relation,
and to avoid cheering or consoling when a turn might mean the opposite.
"""

from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Cue, has_keyword
from graphcore.extract.tree import CONTENT, Node
from graphcore.model.parse import Language

NEGATION_REACH = 24
"""How many characters before a word are searched for a negative word."""
CLAUSE_MARKS = ",.;!?"
_LIMIT_NOTHING: set[Cue] = {"negation", "still", "nowadays", "reason", "consequence", "stalling", "feedback"}


def is_negated(clause: Clause) -> bool:
    """Whether one of the clause's own words denies it."""
    return any(_negates(word, clause) for word in clause.words)


def limits_of(clause: Clause) -> list[Node]:
    """The words that confine a clause to some times, places or circumstances.

    "I don't drive AT NIGHT" and "I don't drive MUCH" do not deny driving. "Any more" and "since my fall"
    confine nothing.
    """
    adjuncts = clause.node.kids("obl", "advmod", "advcl")
    adjuncts += [word for word in clause.words if word.timed and word.upos in CONTENT]
    return [
        word
        for word in adjuncts
        if all(_LIMIT_NOTHING.isdisjoint(one.cues) for one in (word, *word.kids("case", "mark")))
        and not clause.tree.pronoun(word)
    ]


def has_negative_word(text: str, language: Language) -> bool:
    return has_keyword("negative", text, language)


def follows_negative_word(text: str, offset: int, language: Language) -> bool:
    """Whether a negative word stands shortly before the offset, with no punctuation in between."""
    before = text[max(0, offset - NEGATION_REACH) : offset]
    return has_negative_word(before[max(map(before.rfind, CLAUSE_MARKS)) + 1 :], language)


def _negates(word: Node, clause: Clause) -> bool:
    if "negation" not in word.cues or "not_negation" in word.cues or word.head is None:
        return False
    following = clause.tree.after(word)
    if (
        ("disagreement" in word.cues and (word.upos == "INTJ" or word.rel == "discourse"))
        or word.rel in ("iobj", "expl")
        or (following and following.form == "," and word.index < clause.node.index)
    ):
        return False
    # After the verb it may only repeat an earlier negative, or be a comment: "I did it, never again".
    between = clause.tree.nodes[clause.node.index : word.index]
    if between and (clause.tree.grammar.negative_concord or any(node.form == "," for node in between)):
        return False
    head = word.head
    in_phrase = head.head is clause.node and head.rel in ("nsubj", "obj", "advmod", "aux", "cop", "xcomp")
    return head is clause.node or in_phrase

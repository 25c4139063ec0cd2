"""Finds what a turn asks or sums up, and whether the listener can confirm it."""

from collections.abc import Iterator
from dataclasses import dataclass

from graphcore.extract.acts import FORMULAS, is_question
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame
from graphcore.extract.null_subjects import is_impersonal, is_request
from graphcore.extract.tree import ASIDES, CONTENT, VERBAL, Node, Tree

LONGEST_AFTERTHOUGHT = 8
"""In words. After a question that is followed by more, a "yes" may be to what followed."""
LONGEST_PROMPT = 16
"""In words. After a longer question or summary, a "yes" may be to any part of it."""
_ASKING: tuple[Frame, ...] = ("say", "know", "wonder", "hearsay")
"""The frames of the verbs that only put a question or a summary: "can you TELL me where you live?"."""


@dataclass
class Prompt:
    """One question, or one clause of a summary."""

    tree: Tree
    top: Node
    """Its predicate or, if it has none, its main word."""
    clause: Clause | None
    words: list[Node]
    gap: Node | None
    """Its question word. With none, it can be answered by yes or no."""
    is_marked: bool
    """Its punctuation or its word order shows that it is a question."""


def find_prompts(question: TurnAnalysis) -> list[Prompt]:
    """The questions that the turn ends with or, if it has none, the clauses of its last sentence."""
    tree = question.tree
    units = [tree.unit(number) for number in range(len(tree.parse.units))]
    units = [unit for unit in units if any(map(_says_something, unit))]
    asked = [unit for unit in units if is_question(tree, unit[0])]
    if asked and sum(len(unit) for unit in units[units.index(asked[-1]) + 1 :]) <= LONGEST_AFTERTHOUGHT:
        sentences = {unit[0].sentence for unit in asked[-3:]}
        units = [unit for unit in units if unit[0].sentence in sentences]
    else:
        units = [unit for unit in units if unit[0].sentence == units[-1][0].sentence]
    return [_prompt(unit, question, is_marked=unit in asked) for unit in units]


def _says_something(word: Node) -> bool:
    is_formula = word.cues.intersection((*FORMULAS, "tag"))
    return (word.upos in CONTENT and not is_formula) or "question_word" in word.cues


def _prompt(unit: list[Node], question: TurnAnalysis, *, is_marked: bool) -> Prompt:
    tops = (word for word in unit if word.head not in unit)
    top = max(tops, key=lambda word: (word.upos != "PUNCT", len(word.children)))
    clause = next((clause for clause in question.clauses if clause.node is top), None)
    while clause and (inner := _put_by(clause, question)) and inner.node in unit:
        clause, top = inner, inner.node
    words = [word for word in unit if word is top or _is_part(word, top)]
    spine = {word for part in _spine(clause) for word in part.words} if clause else set(words)
    gaps = (word for word in words if word in spine and _is_gap(word, top, words))
    return Prompt(question.tree, top, clause, words, next(gaps, None), is_marked)


def _put_by(clause: Clause, question: TurnAnalysis) -> Clause | None:
    """The clause that this one only introduces: "tell me WHERE YOU LIVE", "it sounds like YOU'RE LONELY"."""
    subjects = question.participants.subjects(clause)
    is_between_them = set(subjects) <= {question.voice.speaker, question.voice.addressee}
    introduces = (
        (clause.frame in _ASKING and is_between_them)
        or question.voice.speaker in subjects
        or (not subjects and is_impersonal(clause) and not clause.copular)
    )
    inner = (child for child in clause.children if child.node.index > clause.node.index and child.finite)
    return (
        next((one for one in inner if one.link in ("complement", "adverbial")), None) if introduces else None
    )


def _spine(clause: Clause) -> Iterator[Clause]:
    yield clause
    for inner in clause.complements:
        yield from _spine(inner)


def _is_part(word: Node, top: Node) -> bool:
    """Whether the word belongs to the statement that `top` heads, and not just to the asking of it."""
    path = [word, *word.ancestors()]
    if top not in path or word.broken or (word.upos in ("PUNCT", "INTJ") and word.form != "-"):
        return False
    if word.head is top and not word.children and "question_word" not in word.cues:
        opens = word.rel in ("mark", "cc") or (
            word.rel == "advmod" and word.cues & {"connective", "summing_up"}
        )
        if (opens and word.index < top.index) or word.upos == "CCONJ" or word.cues & {"tag", "thanking"}:
            return False
    return not any(node.rel in (*ASIDES, "parataxis") for node in path[: path.index(top)])


def _is_gap(word: Node, top: Node, words: list[Node]) -> bool:
    """Whether a question word asks, unlike those that are also conjunctions: "che", "como", "when"."""
    opens = all(other.upos in ("ADP", "ADV") for other in words[: words.index(word)])
    asks = word.feat("PronType") == "Int" or (opens and "question_word" in word.cues)
    return asks and (word.rel != "mark" or word.head is top)


def can_be_confirmed(prompt: Prompt, question: TurnAnalysis) -> bool:
    """Whether it is a question or a statement about the listener, and not an offer, advice or information."""
    clause, voice, tree = prompt.clause, question.voice, question.tree
    inner = (one for one in question.clauses if one.node in prompt.words)
    is_askers = any(voice.speaker in question.participants.subjects(one) for one in inner)
    if (
        len(prompt.words) > LONGEST_PROMPT
        or is_askers
        or any(_is_first_person(word, tree) for word in prompt.words)
    ):
        return False
    if clause is None:
        return True
    subjects, stance = question.participants.subjects(clause), question.stances.of(clause)
    if "conversation" in clause.cues or _supposes(clause):
        return False
    if prompt.is_marked or prompt.gap:
        return True
    concerns_them = (
        voice.addressee in subjects
        or any(map(question.linker.is_person, subjects))
        or any(addresses(word, question) for word in prompt.words)
    )
    advises = is_request(clause) or stance.tense == "future" or "able" in (*clause.operators, clause.frame)
    return concerns_them and not advises and stance.modality in (None, "wish", "fear", "belief", "question")


def _supposes(clause: Clause) -> bool:
    is_conditional = clause.finite is not None and clause.finite.feat("Mood") == "Cnd"
    has_condition = any("condition" in child.marks for child in clause.children if child.link == "adverbial")
    return is_conditional or has_condition or not {"would", "could"}.isdisjoint(clause.operators)


def invites_yes_or_no(prompt: Prompt, question: TurnAnalysis) -> bool:
    """Whether its form alone shows that a "yeah" is an answer, and no back-channel.

    It is a finished question, or a finished summary of what someone did or feels.
    """
    tree, clause = question.tree, prompt.clause
    if tree.nodes[-1].form.strip("-–—….") == "" and tree.nodes[-1].form != ".":
        return False
    if clause is None:
        return prompt.is_marked
    subjects, opener = question.participants.subjects(clause), prompt.words[0]
    is_asked = prompt.is_marked and (opener.upos == "AUX" or not tree.grammar.inverts_questions)
    is_plain = not clause.complements and any(map(question.linker.is_person, subjects))
    return is_asked or (is_plain and sums_up(prompt, question))


def sums_up(prompt: Prompt, question: TurnAnalysis) -> bool:
    """Whether a statement gives the listener's words back to be confirmed: "So you left in March".

    A bare "so" is not enough for what they have or are: "So you have an infection" may be a diagnosis.
    """
    clause, tree = prompt.clause, question.tree
    start, _ = tree.parse.sentences[prompt.top.sentence]
    cues = [word.cues for word in tree.nodes[start : prompt.top.index]]
    has_tag = not prompt.is_marked and tree.nodes[-1].form == "?"
    if (
        clause is None
        or has_tag
        or any("tag" in word.cues for word in tree.nodes[prompt.words[-1].index + 1 :])
    ):
        return clause is not None
    is_finding = clause.tense == "present" and (
        clause.among(tree.grammar.having | tree.grammar.frames["must"])
        or (clause.copular and not clause.among(tree.grammar.feelings))
    )
    return any("recalling" in one or ("summing_up" in one and not is_finding) for one in cues)


def _is_first_person(word: Node, tree: Tree) -> bool:
    pronoun = tree.tables.possessive.get(word.form) if word.dep.endswith(":poss") else tree.pronoun(word)
    # "Ci va ancora?" is about going there.
    return bool(pronoun and pronoun.person == 1 and not (pronoun.clitic and pronoun.plural))


def addresses(word: Node, question: TurnAnalysis) -> bool:
    """Whether a pronoun or a possessive means the listener."""
    tree, voice = question.tree, question.voice
    if word.upos in VERBAL:
        return False
    if word.dep.endswith(":poss") or (word.rel == "det" and word.form in tree.tables.possessive):
        owner = tree.tables.possessive.get(word.form)
        return bool(owner and owner.person == 2) or (voice.polite and word.form in tree.grammar.polite)
    pronoun = tree.pronoun(word) if word.rel != "det" else None
    meant = question.referents.mentions.get(word.index)
    return bool(pronoun and (pronoun.person == 2 or meant == (voice.addressee,)))

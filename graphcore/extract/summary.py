"""A telling's summary: its own sentences, chosen by maximal marginal relevance (CARE-ET).

Only whole clauses are taken, each with the clauses that it depends on, so a denial or a fear stays one.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from graphcore.extract.annotated_turn import NOMINAL, AnnotatedTurn
from graphcore.extract.elements import mean_vector
from graphcore.model.parse import Word
from graphcore.model.personal import Relation
from graphcore.model.truth import Turn
from graphcore.model.vectors import Vectors

WORDS = 30
"""A summary grows to about so many words."""
ENOUGH = 4
"""With so many content words it needs no second sentence."""
LONGEST = 60
MOST_SENTENCES = 3
RELEVANCE = 0.7
"""The weight of relevance against redundancy."""
TRIGGER, ELEMENT, OPENING, DANGLING = 0.6, 0.1, 0.15, 0.2
"""What a sentence gains or loses beside its cosine with the whole."""


class Sentence(NamedTuple):
    words: range
    vector: Vectors
    relevance: float


def summarise(annotated: AnnotatedTurn, units: Sequence[range], core: Relation | None, whole: Vectors) -> str:
    sentences = _sentences(annotated, units, core)
    chosen = _chosen(annotated, sentences, core, whole, units[0].start) if len(sentences) > 1 else sentences
    return attributed(_written(annotated, chosen), annotated.turn)


def attributed(text: str, turn: Turn) -> str:
    """Put a companion's name before their words, so that their "I" is not taken for the patient."""
    return f"{turn.speaker}: {text}" if turn.role == "companion" and turn.speaker else text


def _chosen(
    annotated: AnnotatedTurn, sentences: Sequence[range], core: Relation | None, whole: Vectors, opening: int
) -> list[range]:
    """In the order said."""
    left = [_scored(annotated, words, core, whole, opening) for words in sentences]
    chosen: list[Sentence] = []

    def marginal(sentence: Sentence) -> float:
        redundancy = max((float(sentence.vector @ other.vector) for other in chosen), default=0.0)
        return RELEVANCE * sentence.relevance - (1 - RELEVANCE) * redundancy

    while left and len(chosen) < MOST_SENTENCES:
        best = max(left, key=marginal)
        chosen.append(best)
        taken = [index for sentence in chosen for index in sentence.words]
        if len(annotated.content.intersection(taken)) >= ENOUGH:
            break
        left = [other for other in left if other is not best and len(taken) + len(other.words) <= WORDS]
    return sorted((sentence.words for sentence in chosen), key=lambda words: words.start)


def _sentences(annotated: AnnotatedTurn, units: Sequence[range], core: Relation | None) -> list[range]:
    """The telling's sentences. A long one is shortened by whole units, but keeps the core and its denial."""
    found = []
    for _, of_sentence in groupby(units, lambda unit: annotated.sentence_of(unit.start)):
        inside = list(of_sentence)
        while len(inside) > 1 and inside[-1].stop - inside[0].start > WORDS:
            if core and core.word in inside[-1] and core.word - inside[0].start > WORDS:
                inside.pop(0)
            elif (core and core.word in inside[-1]) or _denies(annotated, inside[-1], core):
                break
            else:
                inside.pop()
        found.append(range(inside[0].start, inside[-1].stop))
    return found


def _denies(annotated: AnnotatedTurn, unit: range, core: Relation | None) -> bool:
    """Whether a negated unit closely follows the core: "I thought he had left, but he hadn't"."""
    near = core is not None and 0 < unit.start - core.word <= WORDS // 2
    return near and any(annotated.words[index].feats.get("Polarity") == "Neg" for index in unit)


def _scored(
    annotated: AnnotatedTurn, words: range, core: Relation | None, whole: Vectors, opening: int
) -> Sentence:
    vector = mean_vector(annotated, words)
    participants = {*core.subjects, *core.others} if core else set()
    held = {
        key for index in annotated.mentions.keys() & words for key in annotated.mentions[index]
    } & participants
    relevance = float(vector @ whole) + OPENING * (words.start == opening)
    relevance += ELEMENT * len(held) / max(1, len(participants))
    if core and core.word in words:
        relevance += TRIGGER
    relevance += ELEMENT * (not annotated.timing.isdisjoint(words))
    if _unnamed(annotated, words):
        relevance -= DANGLING
    return Sentence(words, vector, relevance)


def _unnamed(annotated: AnnotatedTurn, indexes: Sequence[int]) -> dict[int, str]:
    """The first pronoun for each person whom these words never name, with the name."""
    people = [
        (index, annotated.people[index][0])
        for index in sorted(annotated.people.keys() & indexes)
        if len(annotated.entities[index]) == 1 and annotated.words[index].feats.get("Person", "3") == "3"
    ]
    named = {person.id for index, person in people if annotated.words[index].upos in NOMINAL}
    firsts = {person.id: (index, person.name) for index, person in reversed(people) if person.id not in named}
    return {index: name for index, name in firsts.values() if _is_he_or_she(annotated.words[index])}


def _is_he_or_she(word: Word) -> bool:
    """Whether it is a subject "he" or "she". Other pronouns are resolved too unreliably to show a name."""
    return (
        word.upos == "PRON" and word.dep.startswith("nsubj") and word.feats.get("Gender") in ("Fem", "Masc")
    )


def _written(annotated: AnnotatedTurn, sentences: Sequence[range]) -> str:
    """The sentences' text, with a name in brackets after each pronoun that they leave unexplained."""
    unnamed = _unnamed(annotated, [index for words in sentences for index in words])
    named = annotated.people_named
    # Someone from an earlier turn is only a guess, and a poor one if this turn names others.
    unnamed = {
        index: name if name in named else f"{name}?"
        for index, name in unnamed.items()
        if name in named or not named
    }
    parts = []
    for words in sentences:
        first, end = words.start, min(words.stop, words.start + LONGEST)
        while (
            end - first > 1
            and annotated.words[first].upos in ("CCONJ", "PUNCT")
            and annotated.words[first].text not in '¿¡"“«'
        ):
            first += 1
        text = annotated.turn.text[annotated.words[first].start : annotated.words[end - 1].end]
        for index in sorted((index for index in unnamed if first <= index < end), reverse=True):
            cut = annotated.words[index].end - annotated.words[first].start
            text = f"{text[:cut]} [{unnamed[index]}]{text[cut:]}"
        text = " ".join(text.split()).rstrip(",;:–—- ")
        parts.append(text[:1].upper() + text[1:] + (" …" if end < words.stop else ""))
    return " ".join(parts)

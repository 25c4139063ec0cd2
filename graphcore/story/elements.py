"""A telling's elements (LSH-GEFR section 3.3) and the words by which it is compared and labelled."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from graphcore.extract.lexicon.senses import noun_sense, verb_concept
from graphcore.model.ids import SELF
from graphcore.model.parse import Language
from graphcore.model.personal import Relation
from graphcore.model.text import fold
from graphcore.model.vectors import WIDTH, Vectors, pack
from graphcore.story.account import is_person
from graphcore.story.vocabulary import contrasts, rarity, story_words
from graphcore.story.wording import Wording

PART_OF_SPEECH = {"NOUN": 0, "PROPN": 0, "ADV": 1, "VERB": 2, "ADJ": 3}
OTHER_PART = 4
ENTITY_TYPE = {"person": 0, "self": 0, "organisation": 1, "place": 2}
OTHER_TYPE = 3
LABEL_LETTERS = 3
LABEL_RARITY = 0.3
"""A commoner noun names no topic."""


class Elements(NamedTuple):
    words: tuple[str, ...]
    codes: tuple[int, ...]
    vectors: bytes


def find_elements(wording: Wording, span: range, core: Relation | None) -> Elements:
    """Trigger, time, place, agent and patient, each as the words that tell it."""
    content = [index for index in span if index in wording.content]
    mentions = [index for index in span if wording.entities(index) and index not in wording.timing]
    mentions.sort(key=lambda index: wording.clause_of[index] != core)

    def first_mention(ids: Sequence[str]) -> list[int]:
        return [index for index in mentions if set(wording.mentions[index]) & set(ids)][:1]

    places = [
        index
        for index in mentions
        if any(e.kind in ("place", "organisation") for e in wording.entities(index))
    ]
    places.sort(key=lambda index: wording.words[index].upos != "PROPN")
    place_ids = wording.mentions[places[0]] if places else ()
    roles = (
        [core.word] if core else content[:1],
        [index for index in span if index in wording.timing and wording.words[index].upos != "PUNCT"],
        places[:1],
        first_mention([key for key in core.subjects if key != SELF] if core else ()),
        first_mention([key for key in core.others if key != SELF and key not in place_ids] if core else ()),
    )
    words = [_trigger(wording, roles[0], core), _said(wording, roles[1])]
    words += [wording.entities(role[0])[0].name if role else "" for role in roles[2:]]
    told = [role for role, said in zip(roles, words, strict=True) if said]
    vectors = np.array([mean_vector(wording, role) for role in told]).reshape(-1, WIDTH)
    return Elements(
        tuple(words), tuple(code for role in told for code in _codes(wording, role[-1])), pack(vectors)
    )


def _trigger(wording: Wording, role: Sequence[int], core: Relation | None) -> str:
    return core.lemma if core else _said(wording, role)


def _said(wording: Wording, indexes: Sequence[int]) -> str:
    return " ".join(wording.words[index].text for index in indexes)


def _codes(wording: Wording, index: int) -> tuple[int, int]:
    kind = next((entity.kind for entity in wording.entities(index)), "")
    return PART_OF_SPEECH.get(wording.words[index].upos, OTHER_PART), ENTITY_TYPE.get(kind, OTHER_TYPE)


def mean_vector(wording: Wording, indexes: Sequence[int]) -> Vectors:
    total = wording.vectors[list(indexes)].sum(axis=0)
    unit: Vectors = total / max(float(np.linalg.norm(total)), 1e-9)
    return unit


def find_terms(wording: Wording, span: Sequence[int]) -> tuple[str, ...]:
    """People are left to the entities, which know their aliases."""
    words = (
        wording.words[index]
        for index in span
        if index in wording.content and not any(map(is_person, wording.entities(index)))
    )
    return tuple(term_of(word.lemma, word.text, word.upos, wording.parse.language) for word in words)


def find_anchor_terms(wording: Wording, span: range) -> tuple[str, ...]:
    """The words and people of the event that the telling's time counts from."""
    terms: list[str] = []
    for index in (index for index in wording.anchors if index in span):
        word = wording.words[index]
        people = [entity.id for entity in wording.entities(index) if is_person(entity)]
        said = [term_of(word.lemma, word.text, word.upos, wording.parse.language)] * wording.tells(index)
        terms += people or said
    return tuple(terms)


def find_entities(wording: Wording, span: range) -> tuple[str, ...]:
    """Whom "we" or "they" takes in is too unsure to join two tellings by."""
    mentions = (
        wording.mentions.get(index, ())
        for index in span
        if index not in wording.timing
        and (wording.words[index].upos in ("NOUN", "PROPN") or _is_one_person(wording, index))
    )
    return tuple(dict.fromkeys(key for keys in mentions for key in keys))


def _is_one_person(wording: Wording, index: int) -> bool:
    entities = wording.entities(index)
    return (
        len(entities) == 1 and not entities[0].plural and wording.words[index].feats.get("Number") != "Plur"
    )


def term_of(lemma: str, form: str, upos: str, language: Language) -> str:
    """Synonyms and translations share a term."""
    sense = noun_sense(lemma, form, language) if upos == "NOUN" else None
    concept = verb_concept(lemma, language) if upos == "VERB" else sense and sense.concept
    return fold(concept or lemma).removeprefix(f"{language}:").replace(" ", "_")


def find_keywords(wording: Wording, span: range) -> tuple[str, ...]:
    """Only from what is asserted: "cancer" in "I was afraid it was cancer" must not label a topic."""
    keywords, language = [], wording.parse.language
    for index in span:
        word, clause = wording.words[index], wording.clause_of[index]
        if index not in wording.content or word.upos not in ("NOUN", "PROPN") or word.dep.startswith("flat"):
            continue
        if clause and (clause.status != "happened" or clause.negated):
            continue
        if len(word.text) < LABEL_LETTERS or not word.text.isalpha():
            continue
        if word.upos == "PROPN":
            names = (entity.proper_name for entity in wording.entities(index))
            keywords.append(next(filter(None, names), word.text))
        elif rarity(term_of(word.lemma, word.text, word.upos, language), language) >= LABEL_RARITY:
            keywords.append(word.text.lower())
    return tuple(keywords)


def find_contrasts(wording: Wording, span: Sequence[int], core: Relation | None) -> tuple[str, ...]:
    """Of those words, and of the core's clause."""
    known, language = contrasts(wording.parse.language), wording.parse.language
    indexes = {
        *span,
        *(index for index, clause in enumerate(wording.clause_of) if core and clause is core),
    } - wording.timing
    words = (
        wording.words[index] for index in sorted(indexes) if wording.words[index].dep not in ("case", "mark")
    )
    sides = (side for word in words for side in known.get(fold(word.lemma)) or known.get(fold(word.text), []))
    return tuple(dict.fromkeys(f"{language}{line}:{part}" for line, part in sides))


def says_again(wording: Wording, span: range) -> bool:
    said = f" {fold(_said(wording, span))} ".replace("' ", "'")
    return any(f" {phrase} " in said for phrase in story_words(wording.parse.language).again)

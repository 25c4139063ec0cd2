"""Computes a telling's features: its elements (LSH-GEFR section 3.3), time, terms and keywords."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from math import sqrt
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.extract.annotated_turn import NOMINAL, AnnotatedTurn
from graphcore.extract.lexicon.vocabulary import rarities
from graphcore.model.ids import SELF
from graphcore.model.parse import Language
from graphcore.model.personal import Relation
from graphcore.model.time import OWN_BIRTH, SOME_EVENT, When
from graphcore.model.vectors import Vectors, pack
from graphcore.time.find import TimeExpression
from graphcore.time.grammar import Phrase, grammar_of
from graphcore.time.history import date_public_event, history_of
from graphcore.time.resolve import resolve
from graphcore.time.settings import TimeSettings
from graphcore.time.tokens import as_said, tokenize
from graphcore.time.years import width

PART_OF_SPEECH = {"NOUN": 0, "PROPN": 0, "ADV": 1, "VERB": 2, "ADJ": 3}
OTHER_PART = 4
ENTITY_TYPE = {"person": 0, "self": 0, "organisation": 1, "place": 2}
OTHER_TYPE = 3
LABEL_LETTERS = 3
LABEL_RARITY = 0.3
"""A noun must be at least this rare to appear in a topic's label."""


class Elements(NamedTuple):
    words: tuple[str, ...]
    codes: tuple[int, ...]
    vectors: bytes


def find_elements(annotated: AnnotatedTurn, span: range, core: Relation | None) -> Elements:
    """The trigger, time, place, agent and patient of the span, with their words, codes and vectors."""
    mentions = sorted((annotated.entities.keys() & span) - annotated.timing)
    mentions.sort(key=lambda index: annotated.clause_of[index] is not core)

    def first_mention(ids: set[str]) -> list[int]:
        return [index for index in mentions if not ids.isdisjoint(annotated.mentions[index])][:1]

    places = [
        index
        for index in mentions
        for one in annotated.entities[index]
        if one.kind in ("place", "organisation")
    ]
    places.sort(key=lambda index: annotated.words[index].upos != "PROPN")
    place_ids = annotated.mentions[places[0]] if places else ()
    roles = (
        [core.word] if core else sorted(annotated.content.intersection(span))[:1],
        [
            index
            for index in sorted(annotated.timing.intersection(span))
            if annotated.words[index].upos != "PUNCT"
        ],
        places[:1],
        first_mention({*core.subjects} - {SELF}) if core else [],
        first_mention({*core.others} - {SELF, *place_ids}) if core else [],
    )
    words = [core.lemma if core else _said(annotated, roles[0]), _said(annotated, roles[1])]
    words += [annotated.entities[role[0]][0].name if role else "" for role in roles[2:]]
    told = [role for role, said in zip(roles, words, strict=True) if said]
    codes = tuple([code for role in told for code in _codes(annotated, role[-1])])
    return Elements(tuple(words), codes, b"".join([pack(mean_vector(annotated, role)) for role in told]))


def _said(annotated: AnnotatedTurn, indexes: Sequence[int]) -> str:
    return " ".join(annotated.words[index].text for index in indexes)


def _codes(annotated: AnnotatedTurn, index: int) -> tuple[int, int]:
    kind = annotated.entities[index][0].kind if index in annotated.entities else ""
    return PART_OF_SPEECH.get(annotated.words[index].upos, OTHER_PART), ENTITY_TYPE.get(kind, OTHER_TYPE)


def mean_vector(annotated: AnnotatedTurn, indexes: Sequence[int]) -> Vectors:
    total = annotated.vectors.take(indexes, 0).sum(0)
    unit: Vectors = total / max(sqrt(total @ total), 1e-9)
    return unit


def find_terms(annotated: AnnotatedTurn, indexes: Iterable[int]) -> tuple[str, ...]:
    """The terms of those content words. People are left out, since they are compared as entities."""
    return tuple([annotated.meanings[index].term for index in indexes if index not in annotated.people])


def find_anchor_terms(annotated: AnnotatedTurn, span: range) -> tuple[str, ...]:
    """The words and people of the event that the telling's time counts from."""
    terms: list[str] = []
    for index in sorted(annotated.anchors.intersection(span)):
        meaning = annotated.meanings[index]
        if index in annotated.people:
            terms += [person.id for person in annotated.people[index]]
        elif meaning.tells:
            terms.append(meaning.term)
    return tuple(terms)


def find_entities(annotated: AnnotatedTurn, span: range) -> tuple[str, ...]:
    """The ids of the entities that the span mentions. Plural pronouns are too unreliable to count."""
    mentions = (
        annotated.mentions[index]
        for index in sorted((annotated.mentions.keys() & span) - annotated.timing)
        if annotated.words[index].upos in NOMINAL or _is_one_person(annotated, index)
    )
    return tuple(dict.fromkeys(key for keys in mentions for key in keys))


def _is_one_person(annotated: AnnotatedTurn, index: int) -> bool:
    entities = annotated.entities.get(index, [])
    return (
        len(entities) == 1 and not entities[0].plural and annotated.words[index].feats.get("Number") != "Plur"
    )


def find_keywords(annotated: AnnotatedTurn, nouns: Iterable[int]) -> tuple[str, ...]:
    """The nouns that may label a topic. Only asserted clauses count, and not "I was afraid it was cancer"."""
    keywords, rarity = [], rarities(annotated.parse.language)
    for index in nouns:
        word, clause = annotated.words[index], annotated.clause_of[index]
        if clause and (clause.status != "happened" or clause.negated):
            continue
        if len(word.text) < LABEL_LETTERS or not word.text.isalpha() or word.dep.startswith("flat"):
            continue
        if word.upos == "PROPN":
            names = (entity.proper_name for entity in annotated.entities.get(index, ()))
            keywords.append(next(filter(None, names), word.text))
        elif rarity[annotated.meanings[index].term] >= LABEL_RARITY:
            keywords.append(word.text.lower())
    return tuple(keywords)


def find_contrasts(annotated: AnnotatedTurn, span: Sequence[int], core: Relation | None) -> tuple[str, ...]:
    """The sides that the words of the span and of the core's clause take in pairs of opposites."""
    indexes = sorted({*span, *(annotated.clauses[core.id] if core else ())} - annotated.timing)
    sides = [
        side
        for index in indexes
        for side in annotated.meanings[index].sides
        if annotated.words[index].dep not in ("case", "mark")
    ]
    return tuple(dict.fromkeys(sides))


NAME_LETTERS = 8
"""A shorter name of a public event is too often an ordinary word."""

_PIECES = re.compile(r"[^\W\d_]+|\S")


def own_time(
    annotated: AnnotatedTurn,
    span: range,
    core: Relation | None,
    asides: Sequence[str],
    settings: TimeSettings,
) -> When | None:
    """The narrowest time in the span, read apart from the relations, or else a public event's."""
    today, country = annotated.graph.local_day(annotated.turn.said_at), annotated.graph.profile.country
    found = []
    for time in annotated.times:
        if time.start in span and not (_is_anothers_age(annotated, time) or time.words in asides):
            anchor = OWN_BIRTH if time.from_birth else None if time.anchor_word is None else SOME_EVENT
            found.append(
                resolve(
                    [time], today, "future" if core and core.status == "planned" else "past", country, anchor
                )
            )
    # "Now" and "on Monday" in a clause of their own date only that clause.
    times = [
        when
        for when in found
        if when and (core is None or when.anchor or when.source in ("said", "historical"))
    ]
    return min(times, key=width, default=None) or _public_event(annotated, span, settings)


def _is_anothers_age(annotated: AnnotatedTurn, time: TimeExpression) -> bool:
    """Whether it may count from a birth other than the patient's. Only its relation knows whose."""
    if time.owner_word is None:
        return time.from_birth and annotated.turn.role == "companion"
    owner = annotated.words[time.owner_word]
    is_speakers = owner.upos not in ("NOUN", "PROPN") and owner.feats.get("Person") in (None, "1")
    return annotated.turn.role == "companion" or not is_speakers


def borrowed_time(annotated: AnnotatedTurn, span: range) -> str:
    """The words of an opening time that counts from an earlier turn ("after ten years there"), if any."""
    first = next((time for time in annotated.times[:1] if time.start in span), None)
    if first is None or first.from_birth or first.anchor_word is not None:
        return ""
    return (
        ""
        if resolve([first], annotated.graph.local_day(annotated.turn.said_at), "past", None, None)
        else first.words
    )


def _public_event(annotated: AnnotatedTurn, span: range, settings: TimeSettings) -> When | None:
    """The time of a public event that the span names. It is marked doubtful, and waits for review."""
    language = annotated.parse.language
    if _telltales(language, settings).isdisjoint(_PIECES.findall(annotated.folded(span))):
        return None
    history, words = history_of(language, settings), annotated.words[span.start : span.stop]
    tokens = tokenize(words, grammar_of(language).contractions)
    texts = tuple(token.text for token in tokens)
    for start, text in enumerate(texts):
        for phrase in history.phrases.get(text, ()):
            end = start + len(phrase.tokens)
            if texts[start:end] != phrase.tokens or not _stands_alone(phrase):
                continue
            today = annotated.graph.local_day(annotated.turn.said_at)
            when = date_public_event(
                history.events[phrase.value], annotated.graph.profile.country or "", today
            )
            # One word that may mean several events, or none, is most likely a place or a private matter.
            if when and (end - start > 1 or not (when.doubtful or words[tokens[start].word].upos == "PROPN")):
                said = as_said(words[tokens[start].word : tokens[end - 1].last_word + 1])
                return replace(when, words=said, doubtful=True)
    return None


def _stands_alone(phrase: Phrase) -> bool:
    return len("".join(phrase.tokens)) >= NAME_LETTERS and phrase.symbol != "RULER"


@cache
def _telltales(language: Language, settings: TimeSettings) -> frozenset[str]:
    """The longest word of each public event's name, as a quick test of whether a telling needs searching."""
    phrases = (phrase for alike in history_of(language, settings).phrases.values() for phrase in alike)
    names = (" ".join(phrase.tokens) for phrase in phrases if _stands_alone(phrase))
    return frozenset(max(_PIECES.findall(name), key=len) for name in names)

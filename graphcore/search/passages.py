"""Turns a parsed text into what search indexes and looks up: terms, their keys, and their word vectors.

A term is a content word. Its keys are its stems, its concept and the event type that it names. A `Passage`
holds one turn's terms, with only the sign of each dimension of their vectors, which takes a sixteenth of the
space.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from Stemmer import Stemmer

from graphcore.extract.event_types import named_type
from graphcore.extract.lexicon.names import place_sense
from graphcore.extract.lexicon.senses import noun_sense, verb_concept
from graphcore.language.parts import word_ranges
from graphcore.model.parse import LANGUAGES, Language, Parse, Word
from graphcore.model.recall import Passage
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.model.vectors import WIDTH, Vectors, unpack
from graphcore.story.numeric.arrays import blocks

FUNCTION_WORDS = frozenset({"ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "PUNCT", "SCONJ"})
CONCEPT, EVENT_TYPE = "=", "#"
"""The prefixes of the keys that all languages share. A stem has no prefix."""

_PIECE = re.compile(r"[^\W_]+")
_ROW_BYTES = 2 * WIDTH


class Term(NamedTuple):
    """A content word, by its position in the parse, and the keys under which it is indexed."""

    word: int
    keys: tuple[str, ...]


def terms(parse: Parse) -> list[Term]:
    """The text's content words, in order."""
    found = (
        Term(
            i, word_keys(parse.words[i], language) if language else _keys_in_any_language(parse.words[i].text)
        )
        for words, language in word_ranges(parse)
        for i in words
        if parse.words[i].upos not in FUNCTION_WORDS
    )
    return [term for term in found if term.keys]


def word_keys(word: Word, language: Language) -> tuple[str, ...]:
    return keys(word.text, word.lemma, word.upos, language)


@lru_cache(maxsize=50_000)
def keys(form: str, lemma: str, upos: str, language: Language) -> tuple[str, ...]:
    """The stems of the form and the lemma, then the word's concept and event type, if it has them."""
    pieces = _PIECE.findall(fold(f"{lemma} {form}"))
    found = Stemmer(language, 0).stemWords(pieces)
    if concept := _concept(form, lemma, upos, language):
        found.append(concept_key(CONCEPT, concept))
    if event_type := named_type(lemma, language) or named_type(concept or "", "en"):
        found.append(concept_key(EVENT_TYPE, event_type))
    return tuple(dict.fromkeys(found))


def _keys_in_any_language(form: str) -> tuple[str, ...]:
    """Stem a word of an unsupported language in all three of ours, as a query may be parsed in
    any of them.
    """
    pieces = _PIECE.findall(fold(form))
    return tuple(
        dict.fromkeys(stem for language in LANGUAGES for stem in Stemmer(language, 0).stemWords(pieces))
    )


def _concept(form: str, lemma: str, upos: str, language: Language) -> str | None:
    if upos not in ("NOUN", "PROPN"):
        return verb_concept(lemma, language) if upos == "VERB" else None
    noun = noun_sense(lemma, form, language)
    # A name counts as a noun only if it is a kin term: "Mum" is often tagged as a name, but "Bill" is one.
    sense = noun if upos == "NOUN" or (noun and noun.relationship) else place_sense(form, language)
    return sense.concept if sense else None


def concept_key(prefix: str, concept: str) -> str:
    return prefix + concept.replace(" ", "_")


def is_word(keys: Iterable[str]) -> bool:
    """Whether a term with these keys is in the lexicon."""
    return any(key.startswith(CONCEPT) for key in keys)


def passage(turn: Turn, parse: Parse) -> Passage:
    """Build the record by which a turn is searched."""
    found = terms(parse)
    words = [term.word for term in found]
    questions = (span for span in parse.sentences if "?" in parse.words[span[1] - 1].text)
    asked = {word for span in questions for word in range(*span)}
    return Passage(
        turn.id,
        tuple(" ".join(term.keys) for term in found),
        parse.vector,
        tuple(parse.words[word].start for word in words),
        tuple(i for i, word in enumerate(words) if word in asked),
        np.packbits(word_vectors(parse, words) > 0).tobytes(),
        any(word.feats.get("Person") == "1" for word in parse.words),
    )


def word_vectors(parse: Parse, words: list[int]) -> Vectors:
    """The vectors of the words at those positions, one a row."""
    return unpack(b"".join([parse.vectors[word * _ROW_BYTES : (word + 1) * _ROW_BYTES] for word in words]))


def similarities(vectors: Vectors, signs: bytes) -> Vectors:
    """Estimate the cosine of each vector (a row) with each stored word (a column) from the word's signs."""
    words = np.frombuffer(signs, np.uint8).reshape(-1, WIDTH // 8)
    scaled = vectors.T / np.maximum(np.abs(vectors).sum(axis=1), 1e-6)
    bits = (np.unpackbits(words[block], axis=1).astype(np.float32) for block in blocks(len(words)))
    estimate: Vectors = (2 * np.concatenate([block @ scaled for block in bits]) - scaled.sum(axis=0)).T.copy()
    return estimate

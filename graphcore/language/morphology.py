"""What is known of a language's words: its rules, its vocabulary, and the lemmas and misspellings they imply.

The rules are written by hand in `data/LANGUAGE/morphology.toml`. The vocabulary is built by `training/`.
Verbs are in `conjugation.py`. A *folded* form is in lower case and has no accents.
"""

import lzma
from collections.abc import Iterator
from functools import cache
from itertools import permutations
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from graphcore.data.files import DATA, read_data
from graphcore.errors import ModelError
from graphcore.model.parse import Language
from graphcore.model.text import fold

Table = TypeVar("Table")

_SHORTEST_STEM = 2


class Enclitics(Struct, frozen=True):
    """The pronouns that are written onto the end of a verb."""

    last: frozenset[str] = frozenset()
    """Those that may end the word."""
    inner: frozenset[str] = frozenset()
    """Those that may stand before another: "dir|me|lo"."""
    not_on_imperatives: frozenset[str] = frozenset()
    clipped: str = ""
    """The letter that an infinitive loses before an enclitic in speech: "hace|lo"."""
    hosts: dict[str, str] = {}
    """Imperatives that change before an enclitic: "dim|mi", "vamo|nos"."""


class Morphology(Struct, frozen=True, forbid_unknown_fields=True):
    """data/LANGUAGE/morphology.toml. Keys are folded forms."""

    negations: frozenset[str]
    auxiliaries: frozenset[str]
    model_verbs: tuple[tuple[str, str], ...]
    """A regular verb and its infinitive ending: verbs that the tables lack are read by analogy."""
    pronouns: dict[str, str]
    """The lemma and then the features: "yo Person=1 Number=Sing"."""
    possessives: dict[str, str]
    endings: dict[str, tuple[tuple[str, str], ...]]
    """For "NOUN" and "ADJ": an inflected ending and the lemma's, the likeliest first."""
    lemmas: dict[str, dict[str, str]]
    """Irregular lemmas, by part of speech."""
    spellings: dict[str, str] = {}
    """Chat spellings and clipped forms, with the word that they stand for."""
    before_participles: dict[str, str] = {}
    """What a clipped auxiliary stands for before a participle: "she'd gone"."""
    dropped_letters: str = ""
    """Letters that people often leave out."""
    confused_letters: tuple[str, ...] = ()
    """Groups of letters that people often type for one another."""
    relativizers: frozenset[str] = frozenset()
    """Words that are a subject in a relative clause, and a conjunction in any other."""
    abbreviations: frozenset[str] = frozenset()
    not_stutters: frozenset[str] = frozenset()
    """Prefixes and hyphenated words that only look like a stutter: "re" for "re-read", and "so-so"."""
    verbs_show_person: bool = True
    """Whether verbs inflect for person. If so, a verb's features are taken from its conjugation table."""
    elides: bool = False
    """Whether an apostrophe can end a word: "l'ho", "po'"."""
    suffixes: tuple[str, ...] = ()
    """Words written onto the one before with an apostrophe."""
    fused: dict[str, str] = {}
    """Words typed as one, each piece with the word that it stands for: "wo=will nt=n't"."""
    maybe_fused: dict[str, str] = {}
    """The same, where the whole is also a word ("ill", "were"): the parser decides."""
    enclitics: Enclitics = Enclitics()


class Vocabulary(Struct, frozen=True):
    """data/LANGUAGE/vocabulary.json.xz. Keys are folded."""

    lemmas: dict[str, dict[str, str]]
    """By part of speech. Nouns and adjectives: a lemma and its spelling. Others: a form and its lemma."""
    verb_counts: dict[str, int]
    """How often each lemma, as spelled, is a main verb in the training trees."""
    whole: frozenset[str]
    """Forms that those trees leave as one word, so that no enclitic is split off them."""


@cache
def morphology(language: Language) -> Morphology:
    return read_data(f"{language}/morphology", Morphology)


def vocabulary_path(language: Language) -> Path:
    return DATA / language / "vocabulary.json.xz"


@cache
def vocabulary(language: Language) -> Vocabulary:
    return read_table(vocabulary_path(language), Vocabulary)


def read_table(path: Path, shape: type[Table]) -> Table:
    """Read a table that `training/` built: compressed JSON."""
    try:
        return msgspec.json.decode(lzma.decompress(path.read_bytes()), type=shape)
    except (OSError, lzma.LZMAError, msgspec.DecodeError) as error:
        raise ModelError(f"The table {path} is missing or damaged: install Lifeweave again.") from error


def nominal_lemma(norm: str, upos: str, plural: bool, language: Language) -> str:
    """Return the lemma of a noun or an adjective, guessing it if the vocabulary lacks the word.

    A noun keeps its gender ("hermanas" gives "hermana"); an adjective becomes masculine.
    """
    if known := known_lemma(norm, upos, language, plural):
        return known
    return next(_candidate_lemmas(norm, upos, language), norm) if plural else norm


def known_lemma(norm: str, upos: str, language: Language, plural: bool = False) -> str | None:
    """Return the lemma of a noun or an adjective, or None if the vocabulary has no such word."""
    lemmas = vocabulary(language).lemmas[upos]
    candidates = list(_candidate_lemmas(norm, upos, language))
    for candidate in [*candidates, norm] if plural else [norm, *candidates]:
        if spelled := lemmas.get(fold(candidate)):
            # An accent that was typed tells "papà" from "papa".
            return candidate if candidate == norm != fold(norm) and spelled == fold(spelled) else spelled
    return None


def _candidate_lemmas(norm: str, upos: str, language: Language) -> Iterator[str]:
    """Yield the lemmas that the word could have, by replacing each inflected ending that fits it."""
    for inflected, plain in morphology(language).endings[upos]:
        if norm.endswith(inflected) and len(norm) - len(inflected) >= _SHORTEST_STEM:
            yield norm.removesuffix(inflected) + plain


def spelling_corrections(word: str, language: Language) -> list[str]:
    """List what a misspelt word may stand for: one letter dropped, doubled, swapped or confused."""
    return sorted(set(_one_edit_away(fold(word), language)) - {fold(word)})


def _one_edit_away(word: str, language: Language) -> Iterator[str]:
    rules = morphology(language)
    for cut in range(len(word) + 1):
        before, after = word[:cut], word[cut:]
        yield from (before + letter + after for letter in rules.dropped_letters)
        yield before + after[:1] + after
        if before[-1:] == after[:1]:
            yield before + after[1:]
        if before:
            yield before + after[1:2] + after[:1] + after[2:]
        for group in rules.confused_letters:
            yield from (
                before + meant + after[1:] for typed, meant in permutations(group, 2) if after[:1] == typed
            )

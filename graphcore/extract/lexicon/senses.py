"""What a common word means, whatever its language, inflection, case or accents."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from graphcore.extract.lexicon.people import people
from graphcore.extract.lexicon.table import Sense, key, table
from graphcore.model.parse import Language

LONGEST_PHRASE = 5
"""In words, hyphens included: "mother - in - law"."""


class Phrase(NamedTuple):
    sense: Sense
    start: int
    end: int


@lru_cache(maxsize=20_000)
def noun_sense(lemma: str, form: str, language: Language, *, owned: bool = False) -> Sense | None:
    """The noun's everyday sense. `owned`: it has a possessive, which makes "mujer" a wife.

    For people the form is read before the lemma, which would make "nonna" a "nonno".
    """
    known = people(language, owned)
    lemma, form = key(lemma), key(form)
    if sense := known.get(form) or known.get(lemma):
        return sense
    nouns = table(language).nouns
    entry = nouns.get(lemma) or nouns.get(form)
    return Sense(*entry) if entry else None


def phrase_sense(
    forms: Sequence[str], head: int, language: Language, *, owned: bool = False
) -> Phrase | None:
    """The longest kin term or role of several words that holds `forms[head]`: "best friend", "ex marito"."""
    known = people(language, owned)
    keys = [key(form) for form in forms]
    if not _phrase_words(language).issuperset(keys[head].split()):
        return None
    for length in range(LONGEST_PHRASE, 1, -1):
        for start in range(max(0, head - length + 1), min(head, len(forms) - length) + 1):
            words = keys[start : start + length]
            if words[0] and words[-1] and (sense := known.get(" ".join(filter(None, words)))):
                return Phrase(sense, start, start + length)
    return None


@cache
def _phrase_words(language: Language) -> frozenset[str]:
    return frozenset(word for term in people(language, True) for word in term.split())


def verb_concept(lemma: str, language: Language) -> str | None:
    """Shared by synonyms and translations: "argue" for "quarrel", "litigare" and "discutir"."""
    return table(language).verbs.get(key(lemma))

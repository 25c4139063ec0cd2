"""The substance that some words name: alcohol for "two pints", cannabis for "smoke weed"."""

from collections.abc import Iterable
from functools import cache

from Stemmer import Stemmer

from graphcore.data.files import read_data
from graphcore.extract.lexicon.table import key
from graphcore.model.parse import Language

_ANY = "any"


def substance_keys(words: Iterable[str]) -> tuple[str, ...]:
    """The substance, and then its form if the words give one. Empty if they name none.

    The last word that names one decides, since a verb comes before its object: "drink coffee".
    """
    found = [keys for word in words if (keys := _substances().get(key(word)))]
    return max(reversed(found), key=len, default=())


@cache
def substance_stems(language: Language) -> dict[str, tuple[str, ...]]:
    """The same keys by stem, for words that have not been parsed and so have no lemma."""
    stemmer = Stemmer(language, 0)
    return {stemmer.stemWord(word): keys for word, keys in _substances().items()}


@cache
def _substances() -> dict[str, tuple[str, ...]]:
    return {
        key(word): (substance,) if form == _ANY else (substance, form)
        for substance, forms in read_data("lexicon/substances", dict[str, dict[str, list[str]]]).items()
        for form, words in forms.items()
        for word in words
    }

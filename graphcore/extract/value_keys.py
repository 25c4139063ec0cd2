"""The keys by which claims' values are compared: a medicine's generic name, a substance, or else stems."""

from collections.abc import Sequence
from functools import lru_cache

from Stemmer import Stemmer

from graphcore.extract.grammar import grammar_of
from graphcore.extract.lexicon.medicines import is_mineral, medicine_keys, medicines
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.extract.tree import CONTENT
from graphcore.model.claims import Field
from graphcore.model.parse import Language, Word
from graphcore.model.text import fold


def value_keys(field: Field, words: Sequence[Word], language: Language) -> tuple[str, ...]:
    """What a value is compared by. A vague one, such as "my tablets" or "my job", has no keys."""
    keys = drug_keys(field, words, language)
    if keys and field == "medication":
        return keys + _stems([word for word in words if fold(word.lemma) in medicines().forms], language)
    return keys or _stems(words, language)


def drug_keys(field: Field, words: Sequence[Word], language: Language) -> tuple[str, ...]:
    """The keys of the medicine or the substance that the words name. Empty in any other field."""
    if field == "medication":
        return medicine_keys(" ".join(word.text for word in words), language)
    return _substance_or_medicine(words, language) if field == "substance" else ()


def _substance_or_medicine(words: Sequence[Word], language: Language) -> tuple[str, ...]:
    """A verb says which only if no other word does: "smoke fentanyl"."""
    if keys := _substance([word for word in words if word.upos != "VERB"]):
        return keys
    named = medicine_keys(" ".join(word.text for word in words), language)
    drugs = tuple(key for key in named if not is_mineral(key))  # "Calcio" is football too.
    return drugs or _substance(words)


def _substance(words: Sequence[Word]) -> tuple[str, ...]:
    return substance_keys(one for word in words for one in (word.lemma, word.text))


def _stems(words: Sequence[Word], language: Language) -> tuple[str, ...]:
    stems = (
        _stem(word.lemma, language)
        for word in words
        if word.upos in (*CONTENT, "X", "ADV") and word.dep != "advmod"
    )
    return tuple(dict.fromkeys(filter(None, stems)))


@lru_cache(maxsize=20_000)
def _stem(lemma: str, language: Language) -> str:
    grammar, word = grammar_of(language), fold(lemma)
    is_vague = word in grammar.vague_values or word in grammar.light_verbs or word in grammar.having
    return "" if is_vague else str(Stemmer(language, 0).stemWord(word))

"""Lemmas of nouns and adjectives: endings are undone, and the vocabulary says which result is a word."""

from collections.abc import Iterator

from graphcore.language.tables import morphology, vocabulary
from graphcore.model.parse import Language
from graphcore.model.text import fold

_SHORTEST_STEM = 2


def nominal_lemma(norm: str, upos: str, plural: bool, language: Language) -> str:
    """A noun keeps its gender ("hermanas" gives "hermana"); an adjective becomes masculine."""
    if known := known_lemma(norm, upos, language, plural):
        return known
    return next(_undone(norm, upos, language), norm) if plural else norm


def known_lemma(norm: str, upos: str, language: Language, plural: bool = False) -> str | None:
    lemmas = vocabulary(language).lemmas[upos]
    undone = list(_undone(norm, upos, language))
    for candidate in [*undone, norm] if plural else [norm, *undone]:
        if spelled := lemmas.get(fold(candidate)):
            # An accent that was typed tells "papà" from "papa".
            return candidate if candidate == norm != fold(norm) and spelled == fold(spelled) else spelled
    return None


def _undone(norm: str, upos: str, language: Language) -> Iterator[str]:
    for inflected, plain in morphology(language).endings[upos]:
        if norm.endswith(inflected) and len(norm) - len(inflected) >= _SHORTEST_STEM:
            yield norm.removesuffix(inflected) + plain

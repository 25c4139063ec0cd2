"""What a misspelt word may have been meant as: one slip of the kinds that people make."""

from collections.abc import Iterator
from itertools import permutations

from graphcore.language.tables import morphology
from graphcore.model.parse import Language
from graphcore.model.text import fold


def corrections(word: str, language: Language) -> list[str]:
    return sorted(set(_corrections(fold(word), language)) - {fold(word)})


def _corrections(word: str, language: Language) -> Iterator[str]:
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

"""The form in which words are compared."""

import unicodedata
from string import ascii_lowercase

_APOSTROPHES = str.maketrans("’‘`´ʼ", "'''''")


def fold(word: str) -> str:
    """Lower-case a word, and normalise its accents and apostrophes, which people type carelessly."""
    if word.isascii():
        return word.lower().replace("`", "'")
    letters = unicodedata.normalize("NFD", word.translate(_APOSTROPHES).lower())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def one_edit_away(word: str) -> list[str]:
    """The word with one letter dropped, added or changed, or two swapped. Its first letter stays."""
    cuts = [(word[:place], word[place:]) for place in range(1, len(word) + 1)]
    changed = [
        start + letter + end[gone:]
        for start, end in cuts
        for letter in ("", *ascii_lowercase)
        for gone in (0, 1)
    ]
    return changed + [start + end[1] + end[0] + end[2:] for start, end in cuts if len(end) > 1]

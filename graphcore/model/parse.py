"""What the language stage makes of a text."""

from typing import Literal, get_args

from msgspec import Struct

Language = Literal["en", "it", "es"]
LANGUAGES: tuple[Language, ...] = get_args(Language)

ROOT = -1


class Word(Struct, frozen=True, array_like=True, gc=False):
    """A syntactic word of Universal Dependencies: an enclitic ("dir|mi") is a word of its own."""

    text: str
    start: int
    """Character offsets in the turn's text."""
    end: int
    lemma: str
    upos: str
    feats: dict[str, str]
    head: int
    """Index in `Parse.words`, or `ROOT`."""
    dep: str
    """The UD relation with its subtype: "nsubj:pass"."""


class Parse(Struct, frozen=True, gc=False):
    model: str
    """Names the encoder and parser; a parse made by others is made again at `rebuild`."""
    language: Language
    words: tuple[Word, ...]
    sentences: tuple[tuple[int, int], ...]
    """Half-open ranges of word indexes, each one tree."""
    units: tuple[tuple[int, int], ...]
    """Functional units, likewise: they cover the words and never cross a sentence."""
    vectors: bytes
    """One packed row a word: the mean of its subwords in the encoder's last layer."""
    vector: bytes
    """The whole text's sentence embedding, of length 1."""

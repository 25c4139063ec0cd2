"""The table built from WordNet, one file a language, and the form in which words are looked up."""

import gzip
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import msgspec

from graphcore.data.files import DATA
from graphcore.model.parse import Language
from graphcore.model.personal import Gender
from graphcore.model.text import fold

Kind = Literal["person", "animal", "place", "organisation", "event", "thing", "time"]


class Sense(msgspec.Struct, frozen=True):
    concept: str
    """Language-neutral: "mother" for "mum", "mamma" and "madre". A first name's is the name, folded."""
    kind: Kind
    gender: Gender | None = None
    relationship: bool = False
    """A kin term, or a role that someone has towards someone: boss, friend, neighbour."""
    kin: bool = False
    unique: bool = False
    """A person has only one at a time: a mother or a boss, but not a sister."""
    plural: bool = False
    """The form is known to be plural: "parents", "genitori". False says nothing."""
    includes: tuple[str, ...] = ()
    """Narrower concepts that the word may stand for: "mother" and "father" for "parent"."""
    ambiguous: bool = False
    """A name that is also an everyday word: "will", "rosa", "julio"."""
    collective: bool = False
    """A singular noun for several people: "family"."""


class Table(msgspec.Struct, frozen=True):
    nouns: dict[str, tuple[str, Kind]]
    verbs: dict[str, str]
    places: dict[str, tuple[str, bool]]
    """The concept, and whether the name is also a common word."""


@lru_cache(maxsize=20_000)
def key(word: str) -> str:
    """The form in which a word is looked up, so that "Mother-in-law" and "mother - in - law" are one key."""
    return " ".join(fold(word).replace("-", " ").replace("_", " ").split())


def table_path(language: Language) -> Path:
    return DATA / "lexicon" / f"{language}.msgpack.gz"


@cache
def table(language: Language) -> Table:
    return msgspec.msgpack.decode(gzip.decompress(table_path(language).read_bytes()), type=Table)

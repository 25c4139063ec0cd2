"""The generic name of the medicine that some words mean: "sertraline" for "Zoloft" and "sertralina".

A generic name is in English. A combination's is its ingredients in order: "codeine + paracetamol".
`python -m training medicines` builds the table, which is read when it is first needed.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from msgspec import Struct

from graphcore.data.files import DATA
from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.lexicon.table import table
from graphcore.language.conjugation import readings
from graphcore.language.morphology import known_lemma, read_table
from graphcore.model.parse import Language
from graphcore.model.text import fold, one_edit_away

TABLE_PATH = DATA / "lexicon" / "medicines.json.xz"
AND = " + "
"""Joins the ingredients of a combination."""
LONGEST_NAME = 3
"""In words."""
INEXACT_LENGTHS = range(7, 30)
"""In letters. A shorter word must be spelt exactly, since it is close to too many others."""
SHORTEST_RARE_NAME = 8
"""In letters. A rare brand with a shorter name may as well be a person's."""

_WORD = re.compile(r"[a-z]+\d*|[,;]")
_SOUNDS = [
    (re.compile(letters), sound)
    for letters, sound in (
        ("ph", "f"), ("h", ""), ("y", "i"), ("k|qu(?=[ei])", "c"), ("x", "s"), ("m(?=[fb])", "n"),
        ("[cp]t", "t"), (r"^e(?=s[ptf])", ""), ("ium$", "io"), (r"(.)\1", r"\1"), (r"(?<=...)[aeo]$", ""),
    )
]  # fmt: skip


class Medicines(Struct, frozen=True):
    generics: frozenset[str]
    names: dict[str, str]
    """Each name's generic name. It is empty if the name has two meanings, or only looks like a listed one."""
    common: frozenset[str]
    """The names that a patient is likely to use. A slip is only ever read as one of these."""
    local_names: dict[Language, dict[str, str]]
    """Brands that are ordinary words in another language: Moment."""
    sounds: dict[str, str]
    """The generic names by their `sound`."""
    salts: frozenset[str]
    """The `sound` of each word for a salt. Some, such as calcium, are medicines when they stand alone."""
    forms: frozenset[str]
    """Words that tell one preparation of a medicine from another: "patch", "gum"."""
    variants: frozenset[str]
    """Words that add an ingredient to the name before them: "plus"."""


@cache
def medicines() -> Medicines:
    return read_table(TABLE_PATH, Medicines)


def generic_names(text: str, language: Language) -> list[str]:
    """The medicines that the text names, in order. Makers, salts and other words are passed over."""
    found = list(_matches(words_of(text), language))
    return list(dict.fromkeys(name for at, name in enumerate(found) if name and not _is_salt(found, at)))


def medicine_keys(text: str, language: Language) -> tuple[str, ...]:
    """The generic names, each after its family's if it has one, so that "my insulin" can mean Lantus."""
    return tuple(key for name in generic_names(text, language) for key in (*_family(name), name))


def is_mineral(name: str) -> bool:
    """Whether a generic name is also that of a salt: calcium, potassium."""
    return sound(name) in medicines().salts


def generic_in(keys: Sequence[str], said: str) -> str | None:
    """The generic name among a claim's keys, unless it is what was said."""
    families = {family for key in keys for family in _family(key)}
    names = [key for key in keys if key in medicines().generics and key not in families]
    is_said = {word for name in names for word in words_of(name)} <= set(words_of(said))
    return None if is_said else ", ".join(names)


def is_only_a_medicine(word: str, language: Language) -> bool:
    """Whether a folded word is a medicine's name, and not also a first name or a word for a person."""
    sense = name_sense(word, language) or noun_sense(word, word, language)
    if sense and sense.kind == "person":
        return False
    known = medicines()
    is_common = word in known.common or word in known.local_names.get(language, ())
    return is_common or (len(word) >= SHORTEST_RARE_NAME and bool(known.names.get(word)))


def is_everyday_word(word: str, language: Language) -> bool:
    """Whether a folded word is a name of a person or a place, a noun, an adjective or a form of a verb."""
    is_nominal = any(known_lemma(word, upos, language) for upos in ("NOUN", "ADJ"))
    return bool(
        is_nominal or word in table(language).nouns or name_sense(word, language) or readings(word, language)
    )


def words_of(text: str) -> list[str]:
    """The folded words, and the commas between them. A dose that is typed onto a name is left off."""
    return [word.rstrip("0123456789") if word[1:2].isalpha() else word for word in _WORD.findall(fold(text))]


@lru_cache(maxsize=20_000)
def sound(name: str) -> str:
    """What the three languages' spellings of a generic name share: "hydroxyzine" and "idrossizina"."""
    words = name.split()
    for letters, spelling in _SOUNDS:
        words = [letters.sub(spelling, word) for word in words]
    return " ".join(sorted(words))


def _matches(words: list[str], language: Language) -> Iterator[str]:
    """The generic name for each name among the words, the longest first, and "" for each other word."""
    while words:
        phrases = (words[:length] for length in range(min(LONGEST_NAME, len(words)), 0, -1))
        known = ((len(one), name) for one in phrases if (name := _generic(one, language)) is not None)
        length, name = next(known, (1, ""))
        words = words[length:]
        yield name if AND in name or medicines().variants.isdisjoint(words[:1]) else ""


def _generic(words: list[str], language: Language) -> str | None:
    known, phrase, joined = medicines(), " ".join(words), "".join(words)
    if phrase in known.names:
        return known.names[phrase]
    if local := known.local_names.get(language, {}).get(phrase):
        return local
    if len(joined) not in INEXACT_LENGTHS:
        return None
    if len(words) > 1 or is_everyday_word(phrase, language):
        # A transcript may cut a name in two: "es citalopram".
        return known.names.get(joined) or known.sounds.get(sound(phrase)) or None
    return closest_generic(phrase, known)


def closest_generic(word: str, known: Medicines) -> str | None:
    """The medicine that an unlisted word spells in another language, or else the only one a slip away."""
    if spelled := known.sounds.get(sound(word)):
        return spelled
    meant = {known.names[slip] for slip in known.common.intersection(one_edit_away(word))}
    # The space lets the first letter change too: "scitalopram" is as close to two medicines.
    close = {known.names[slip[1:]] for slip in one_edit_away(f" {word}") if slip[1:] in known.names}
    return meant.pop() if meant and len(close) == 1 else None


def _is_salt(found: list[str], at: int) -> bool:
    """Whether it only names the salt of the medicine beside it: "losartan POTASSIUM"."""
    beside = found[max(0, at - 1) : at + 2]
    return is_mineral(found[at]) and any(name and not is_mineral(name) for name in beside)


def _family(name: str) -> list[str]:
    first, _, rest = name.partition(" ")
    return [first] if rest and AND not in name and first in medicines().generics else []

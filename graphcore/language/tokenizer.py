"""Cuts a text into tokens, with their offsets.

`tokenize` gives the words of Universal Dependencies in English, Italian or Spanish, and so splits
contractions and enclitics. `sentence_tokens` serves any language, by punctuation and spaces alone.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex
from msgspec import Struct

from graphcore.language.conjugation import INFINITIVE, readings
from graphcore.language.morphology import known_lemma, morphology, vocabulary
from graphcore.model.parse import Language
from graphcore.model.text import fold

# A bound on every repetition keeps the cost linear, and a word inside one window of the encoder.
_LETTERS = r"[^\W_][\w\u0300-\u036f]{0,39}"
_APOSTROPHE = "['’‘`´ʼ]"
_TOKEN = re.compile(
    rf"""(?:https?://|www\.)\S{{0,80}}[\w/]
    | \w[\w.+-]{{0,40}}@\w{{1,30}}(?:\.\w{{1,20}}){{1,3}} | [@\#]{_LETTERS}
    | (?<!\w){_APOSTROPHE}\d\ds?\b | \d{{1,12}}(?:[.,:/-]\d{{1,12}}){{1,4}}\w{{0,4}}
    | (?:[^\W\d_]\.){{2,5}}(?!\w) | [:;]-?[()DP](?!\w)
    | (?P<word>{_LETTERS}(?:(?:-|{_APOSTROPHE}(?=[^\W\d])){_LETTERS}){{0,4}})
    | [.!?]{{1,20}} | -{{1,20}} | [^\s\x00-\x1f\x7f-\x9f][\ufe0f\U0001f3fb-\U0001f3ff]{{0,2}}""",
    re.VERBOSE,
)
_ELISION = re.compile(f"(?<={_APOSTROPHE})")
_INVISIBLE = ("Cf", "Cs")
# Imperatives with enclitics look like many nouns, so a verb must have this count to be split as one.
_COMMON_VERB = 2

Pieces = tuple[tuple[int, str], ...]
"""The length of each piece of a written word, and the word that it stands for."""

# Scripts that are written without spaces are cut into characters. Repetitions are bounded here too.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SPACED_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]"
_ANY_LANGUAGE_TOKEN = regex.compile(
    rf"""(?:https?://|www\.|[@\#])\S{{1,200}}
    | (?P<word>[{_UNSPACED}]\p{{M}}{{0,3}} | {_SPACED_LETTER}{{1,40}}(?:['’]{_SPACED_LETTER}{{1,40}}){{0,2}})
    | (?P<stop>[.!?…]{{1,20}}["'”’»)]{{0,2}}(?!\d) | \p{{Sentence_Terminal}}(?!\d))
    | [^\s\p{{C}}]""",
    regex.VERBOSE | regex.VERSION1,
)


class Token(Struct, frozen=True):
    start: int
    end: int
    norm: str
    """Lower case and spelled in full, with the accents as typed."""
    maybe_joined: bool = False
    """The split before this token is doubtful, like "i|ll". The parser decides whether to undo it."""


def tokenize(text: str, language: Language) -> list[Token]:
    """Cut a text into the words of Universal Dependencies."""
    rules = morphology(language)
    tokens: list[Token] = []
    position, quoting = 0, False
    while match := _TOKEN.search(text, position):
        start, position = match.span()
        if match["word"] and "-" in match[0] and _is_stutter(match[0], language):
            position = text.index("-", start)
        written = text[start:position]
        folded, after = fold(written), fold(text[position : position + 1])
        if not match["word"]:
            quoting ^= folded == "'"
            if unicodedata.category(written[0]) not in _INVISIBLE:
                tokens.append(Token(start, position, normal_form(written, language)))
            continue
        abbreviated = after == "." and folded in rules.abbreviations
        if abbreviated or (after == "'" and rules.elides and not quoting):
            position += 1
            written, folded = text[start:position], folded + after
        doubtful = folded in rules.maybe_fused
        for number, (length, norm) in enumerate(_pieces(written, language)):
            tokens.append(Token(start, start + length, norm, doubtful and number > 0))
            start += length
    return tokens


def _is_stutter(written: str, language: Language) -> bool:
    """Whether a hyphenated word begins with a false start of what follows: "I-I", "w-we", "the-the"."""
    folded = fold(written)
    start, _, rest = folded.partition("-")
    return (
        not start.isdigit()
        and rest.startswith(start)
        and morphology(language).not_stutters.isdisjoint((start, folded))
    )


@lru_cache(maxsize=5_000)
def normal_form(written: str, language: Language) -> str:
    """Return a word's `Token.norm`: in lower case, with any chat spelling written out."""
    folded = fold(written)
    if spelled := morphology(language).spellings.get(folded):
        return spelled
    return re.sub(_APOSTROPHE, "'", unicodedata.normalize("NFC", written.lower()))


@lru_cache(maxsize=50_000)
def _pieces(written: str, language: Language) -> Pieces:
    """Split one written word at its elisions, contractions and enclitics."""
    rules, folded = morphology(language), fold(written)
    if rules.elides and len(parts := [part for part in _ELISION.split(written) if part]) > 1:
        return tuple(piece for part in parts for piece in _pieces(part, language))
    whole = ((len(written), normal_form(written, language)),)
    if len(folded) != len(written):
        return whole
    if fused := rules.fused.get(folded) or rules.maybe_fused.get(folded):
        pieces = (piece.partition("=") for piece in fused.split())
        return tuple((len(piece), meant or piece) for piece, _, meant in pieces)
    for suffix in rules.suffixes:
        if folded.endswith(suffix) and folded != suffix:
            return (*_pieces(written[: -len(suffix)], language), (len(suffix), suffix))
    return _with_enclitics(written.lower(), language) or whole


def _with_enclitics(word: str, language: Language) -> Pieces | None:
    """Split a verb from its pronouns. None if the whole is likelier another word ("porti", "animale")."""
    enclitics, known = morphology(language).enclitics, vocabulary(language)
    folded = fold(word)
    if folded in known.whole:
        return None
    count_as_one_verb = max(
        (known.verb_counts.get(one.lemma, 0) for one in readings(word, language)), default=-1
    )
    nominal = word == folded and any(known_lemma(word, upos, language) for upos in ("NOUN", "ADJ"))
    for pronouns in _enclitic_runs(folded, language):
        length = len(folded) - sum(map(len, pronouns))
        host = enclitics.hosts.get(folded[:length], folded[:length])
        found = readings(host, language)
        certain = [one for one in found if one.slot.verb_form in ("Inf", "Ger")]
        doubtful = [one for one in found if one.slot.mood == "Imp"]
        doubtful += [one for one in readings(host + enclitics.clipped, language) if one.slot == INFINITIVE]
        if nominal or pronouns[0] in enclitics.not_on_imperatives:
            doubtful = []
        for reading in (*certain, *doubtful):
            count = known.verb_counts.get(reading.lemma, 0)
            if count > count_as_one_verb and (reading in certain or count >= _COMMON_VERB):
                return ((length, reading.spelling), *((len(pronoun), pronoun) for pronoun in pronouns))
    return None


def _enclitic_runs(folded: str, language: Language) -> Iterator[tuple[str, ...]]:
    """Yield each sequence of one or two enclitics that the word ends with."""
    enclitics = morphology(language).enclitics
    for last in sorted(filter(folded.endswith, enclitics.last)):
        yield from ((inner, last) for inner in sorted(enclitics.inner) if folded.endswith(inner + last))
        yield (last,)


class Segment(NamedTuple):
    """A token of a text whose language is not known."""

    start: int
    end: int
    is_word: bool
    """False for punctuation, symbols, web addresses and handles."""


def sentence_tokens(text: str) -> Iterator[list[Segment]]:
    """Yield the tokens of each sentence of a text in any language. A line break also ends a sentence."""
    tokens: list[Segment] = []
    stopped = False
    for match in _ANY_LANGUAGE_TOKEN.finditer(text):
        if tokens and (stopped or "\n" in text[tokens[-1].end : match.start()]):
            yield tokens
            tokens = []
        tokens.append(Segment(match.start(), match.end(), match.lastgroup == "word"))
        stopped = match.lastgroup == "stop"
    if tokens:
        yield tokens

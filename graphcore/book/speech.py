"""Makes speech fit to print: takes out hesitations, broken words, repeats and false starts.

It changes no word and moves none. Where a repeat may be meant ("very, very cold"), it stays. It works on the
text alone, since a book is made without the parser, and an interviewer's words have no stored units.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from msgspec import Struct

from graphcore.data.files import read_data
from graphcore.model.parse import Language

LONGEST_REPEAT = 6
LONGEST_FALSE_START = 4
SAMPLE_CHARACTERS = 3000
WORDS_A_HESITATION = 200
SHORTEST_SENTENCE = 6
"""In words. Where a transcript has no punctuation, no full stop is put after fewer."""
PARAGRAPH_CHARACTERS = 550
"""A long answer starts a new paragraph at the first sentence that ends after so many."""

_TOKEN = re.compile(r"(\W*)(.*\w|)(\W*)", re.DOTALL)
_SENTENCE_END = re.compile(
    r"""(?<!\b[A-Z])(?<!\b(?:Mr|Dr|St|Sr|Ms))(?<!\b(?:Mrs|Sra|Sig))[.!?…]+["”’'»)]*(?=\s)|\n"""
)
_PUNCTUATED = re.compile(r"[.,!?;¿]")
_STOP = re.compile(r"[!?]|(?<!\.)\.(?!\.)")
_PAUSE = re.compile(r"[,;:—–…]|--|\.\.")
_DASH = re.compile(r"(?<=\w)(—|--|…|\.\.\.)(?=\w)")
_SPACE_BEFORE_MARK = re.compile(r" +(?=[.,;:!?]+(?:\s|$))")
_PAUSE_MARKS = ",;:—–…-.~"


class SpeechWords(Struct, frozen=True):
    """data/en/speech.toml explains each list."""

    hesitation: str
    asides: frozenset[str]
    bare_asides: frozenset[str]
    listening: frozenset[str]
    leading: frozenset[str]
    small: frozenset[str]
    joining: frozenset[str]
    after_comma: frozenset[str]
    opening: frozenset[str]
    asking: frozenset[str]


@dataclass(slots=True)
class _Word:
    before: str
    text: str
    after: str
    form: str
    """As it is compared."""

    @property
    def ends_sentence(self) -> bool:
        return bool(_STOP.search(self.after))

    @property
    def ends_phrase(self) -> bool:
        return self.ends_sentence or bool(_PAUSE.search(self.after))


def speech_words(language: Language) -> SpeechWords:
    return read_data(f"{language}/speech", SpeechWords)


def sentences_around(text: str, start: int, end: int) -> tuple[int, int]:
    """The bounds of the sentences that hold those characters."""
    touched = [one for one in sentence_bounds(text) if one[0] < end and start < one[1]] or [(start, end)]
    return touched[0][0], touched[-1][1]


def sentence_bounds(text: str) -> list[tuple[int, int]]:
    """The offsets of each sentence, with its closing quotation marks. Together they hold every word."""
    cuts = [0, *(found.end() for found in _SENTENCE_END.finditer(text)), len(text)]
    parts = ((start, text[start:end]) for start, end in pairwise(cuts))
    return [
        (start + len(part) - len(part.lstrip()), start + len(part.rstrip()))
        for start, part in parts
        if part.strip()
    ]


def in_paragraphs(text: str) -> Iterator[str]:
    start = 0
    for _, end in sentence_bounds(text):
        if end - start > PARAGRAPH_CHARACTERS and len(text) - end > PARAGRAPH_CHARACTERS / 3:
            yield text[start:end].strip()
            start = end
    yield text[start:].strip()


def is_punctuated(text: str) -> bool:
    return bool(_PUNCTUATED.search(text))


def forms(text: str) -> list[str]:
    return [word.form for word in _words(text) if word.form]


def is_speech(text: str, language: Language) -> bool:
    """Whether it hesitates too often to have been written, as a diary or a memoir is."""
    words = _words(text[:SAMPLE_CHARACTERS])
    return sum(_is_hesitation(word, language) for word in words) > max(1, len(words) / WORDS_A_HESITATION)


def only_listens(text: str, language: Language) -> bool:
    """Whether the words ask nothing and say nothing: "Mm-hm.", "Oh, right", "And the"."""
    known = speech_words(language)
    lists = (known.listening, known.leading) if "?" in text else (known.listening, known.leading, known.small)
    return all(
        _is_hesitation(word, language) or "~" in word.after or any(word.form in one for one in lists)
        for word in _words(text)
        if word.form
    )


def breaks_off(text: str, language: Language) -> bool:
    """Whether the text stops in the middle of a sentence."""
    words, known = _words(text[-60:]), speech_words(language)
    return bool(words) and (
        not words[-1].ends_sentence and (words[-1].form in known.leading or words[-1].ends_phrase)
    )


def tidy(text: str, language: Language) -> str:
    """The text without its hesitations, fillers, broken words, repeats and false starts."""
    words = _words(text)
    for find in (_noises, _asides, _repeats, _false_starts, _repeats):
        if dropped := set(find(words, language)):
            words = _without(words, dropped, speech_words(language))
    return " ".join(word.before + word.text + word.after for word in words)


def as_written(lines: Sequence[str], language: Language, names: Mapping[str, str], *, asks: bool) -> str:
    """Tidy one speaker's lines, and join them. A transcript with no punctuation gets some, and capitals.

    `names` has the proper names that are known, by their lower case. `asks` says that this is an interviewer.
    """
    if any(map(is_punctuated, lines)):
        return _capitalised(tidy(" ".join(lines), language))
    known, sentences = speech_words(language), list[list[str]]([[]])
    for line, following in pairwise([*filter(None, (tidy(one, language).split() for one in lines)), [""]]):
        sentences[-1] += line
        last, first = line[-1].lower(), following[0].lower()
        if not first or last in known.leading | known.small | known.after_comma or first in known.joining:
            continue
        if first in known.opening and len(sentences[-1]) >= SHORTEST_SENTENCE:
            sentences.append([])
        elif len(line) > 1:
            sentences[-1][-1] += ","
    written = []
    for words in filter(None, (tidy(" ".join(sentence), language).split() for sentence in sentences)):
        is_question = asks and words[words[0] in known.joining and len(words) > 1] in known.asking
        stop = "…" if words[-1] in known.leading else "?" if is_question else "."
        written.append(_capitalised(_with_commas(words, known, names)) + stop)
    # An interviewer's last words are most likely a question, which a full stop would deny.
    return " ".join(written).removesuffix("." * asks)


def _with_commas(words: list[str], known: SpeechWords, names: Mapping[str, str]) -> str:
    written: list[str] = []
    for word in words:
        last = written[-1] if written else ""
        if (
            word in known.after_comma
            and last[-1:].isalpha()
            and last not in known.leading | known.after_comma
        ):
            written[-1] += ","
        bare = word.rstrip(",")
        written.append(names.get(bare, bare) + word[len(bare) :])
    return " ".join(written).rstrip(",")


def _words(text: str) -> list[_Word]:
    words: list[_Word] = []
    for token in _SPACE_BEFORE_MARK.sub("", _DASH.sub(r"\1 ", text)).split():
        if token.isalpha():
            words.append(_Word("", token, "", token.lower()))
        elif words and not token.strip("—–-…"):
            words[-1].after += f" {token}"
        elif found := _TOKEN.fullmatch(token):
            words.append(_Word(found[1], found[2], found[3], found[2].lower().replace("’", "'")))
    return words


@cache
def _hesitation(language: Language) -> re.Pattern[str]:
    return re.compile(speech_words(language).hesitation)


def _is_hesitation(word: _Word, language: Language) -> bool:
    """A word in capitals is an abbreviation, such as "ER"."""
    return not word.text.isupper() and bool(_hesitation(language).fullmatch(word.form))


def _noises(words: list[_Word], language: Language) -> Iterator[int]:
    """Hesitations and broken words: "um", "sch-", "s~". A stammer within a word is mended: "w-we"."""
    known = speech_words(language)
    for place, word in enumerate(words):
        following = words[place + 1].form if place + 1 < len(words) else ""
        is_cut = word.after.rstrip(",") == "-" and following.startswith(word.form)
        is_unit = place > 0 and words[place - 1].form.isdecimal() and not words[place - 1].after
        if (
            is_cut
            or "~" in word.after
            or (_is_hesitation(word, language) and not (is_unit and word.form in ("m", "mm")))
        ):
            yield place
        elif "-" in word.form:
            *stammers, whole = word.form.split("-")
            is_small = whole in known.small or whole in known.leading
            if is_small and all(whole.startswith(one) for one in stammers):
                last = word.text.rpartition("-")[2]
                word.text, word.form = _capitalised(last) if word.text[0].isupper() else last, whole


def _asides(words: list[_Word], language: Language) -> Iterator[int]:
    """Fillers such as "you know". Most count only when commas set them off: not in "do you know, Tom?"."""
    known = speech_words(language)
    for start, word in enumerate(words):
        previous = words[start - 1] if start else None
        for end in range(start + 1, min(start + 2, len(words)) + 1):
            last = words[end - 1]
            phrase = word.form if last is word else f"{word.form} {last.form}"
            if phrase in known.bare_asides:
                yield from range(start, end)
            elif phrase in known.asides and (last is word or not word.after) and '"' not in word.before:
                opens = previous is None or previous.ends_sentence
                follows_pause = previous and (previous.ends_phrase or previous.form in known.leading)
                closes = last.ends_sentence and not opens and previous and previous.ends_phrase
                if (last.after == "," and (opens or follows_pause)) or (closes and "?" not in last.after):
                    yield from range(start, end)


def _repeats(words: list[_Word], language: Language) -> Iterator[int]:
    """The first of two sayings of the same words, within one sentence."""
    known, said, resume = speech_words(language), [word.form for word in words], 0
    for start, form in enumerate(said):
        if start < resume or not form or form not in said[start + 1 : start + LONGEST_REPEAT + 1]:
            continue
        for end in range(start + 1, start + LONGEST_REPEAT + 1):
            if said[start:end] == said[end : 2 * end - start] and _is_slip(words, start, end, known):
                yield from range(start, resume := end)
                break


def _is_slip(words: list[_Word], start: int, end: int, known: SpeechWords) -> bool:
    """Whether these words, which are then said again, were not meant twice."""
    first, last = words[start:end], words[end - 1]
    if last.ends_sentence or words[end].before or any(word.ends_phrase for word in first[:-1]):
        return False
    if len(first) == 1:
        # "I gave it to you, you see" repeats nothing, and "very very" is meant.
        is_third = last.form in known.listening and [one.form for one in words[end + 1 : end + 2]] == [
            last.form
        ]
        return last.form in known.leading or is_third or (last.form in known.small and not last.after)
    is_small = [word.form in known.leading or word.form in known.small for word in first]
    # A noun may end one clause and begin the next: "I fed the pig, the pig bit me".
    ends_clause = last.ends_phrase and not is_small[-1] and start > 0 and not words[start - 1].ends_phrase
    return any(is_small) and not ends_clause


def _false_starts(words: list[_Word], language: Language) -> Iterator[int]:
    """A few grammatical words that break off, after which the sentence begins again: "I was, I went"."""
    known = speech_words(language)
    cuts = [0, *(place + 1 for place, word in enumerate(words[:-1]) if word.ends_phrase), len(words)]
    for start, middle, end in zip(cuts, cuts[1:], cuts[2:], strict=False):
        begun, again = [word.form for word in words[start:middle]], words[middle:end]
        if begun[0] in known.joining and begun[0] != again[0].form:
            start, begun = start + 1, begun[1:]
        if not 0 < len(begun) <= LONGEST_FALSE_START or words[middle - 1].ends_sentence or again[0].before:
            continue
        # An aside is short, and the sentence goes on after it: "I was, I think, ten".
        goes_on = len(again) > LONGEST_FALSE_START or (again[-1].ends_sentence and len(again) > 2)
        restarts = begun[0].partition("'")[0] == again[0].form.partition("'")[0]
        if goes_on and restarts and all(form in known.small or form in known.leading for form in begun):
            yield from range(start, middle)


def _without(words: list[_Word], dropped: set[int], known: SpeechWords) -> list[_Word]:
    """Drop the words at those places. Their neighbours get their quotation marks, stops and capitals."""
    kept: list[_Word] = []
    opening, capital = "", False
    for place, word in enumerate(words):
        last = kept[-1] if kept and not kept[-1].ends_sentence else None
        if place not in dropped:
            text = _capitalised(word.text) if capital else word.text
            kept.append(_Word(opening + word.before, text, word.after, word.form))
            opening, capital = "", False
            continue
        opening += word.before
        capital = capital or (
            word.text[:1].isupper() and (last is None or (bool(opening) and word.form != "i"))
        )
        closing = word.after if word.ends_sentence else word.after.strip(_PAUSE_MARKS + " ")
        if closing and opening:
            opening = ""
            if last and word.ends_sentence:
                last.after = last.after.rstrip(_PAUSE_MARKS + " ") + "."
        elif closing and last:
            last.after = last.after.rstrip(_PAUSE_MARKS + " ") + closing.lstrip("~-")
        elif closing and kept:
            kept[-1].after += closing.strip(_PAUSE_MARKS + "!? ")
        elif (
            last
            and last.after == word.after == ","
            and (last.form in known.leading or last.form in known.small)
        ):
            last.after = ""
    return kept


def _capitalised(text: str) -> str:
    return re.sub(r"\A([¿¡\"“«(]*)(\w)", lambda found: found[1] + found[2].upper(), text)

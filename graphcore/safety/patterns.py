"""The explicit half of the screen: wordings that disclose a risk unless they are denied or idiomatic.

data/en/risk.toml explains the notation. Every language's patterns run on every turn, because people
switch language under stress and a short turn's language may be misjudged.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from msgspec import Struct

from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.text import fold
from graphcore.resources import read_data
from graphcore.safety.signs import SIGNS, Finding, Sign

DENIAL_REACH = 80
"""Characters before a sign in which its denial is looked for."""

_SENTENCE = re.compile(r"[^.!?;\n]+[.!?;]*")
_WORD = re.compile(r"[a-z0-9]+|,")
_DOUBLED = re.compile(r"([a-z])\1+")
_DISGUISED = re.compile(r"(?<=[a-z])[0134](?=[a-z])")
_LETTER_OF = {"0": "o", "1": "i", "3": "e", "4": "a"}
# Apostrophes and invisible characters join; a colon, a dash or a bracket ends a clause as a comma does.
_MARKS = str.maketrans(":—–()", ",,,,,", "'\u200b\u200c\u200d\u00ad")


class Answers(Struct, frozen=True):
    yes: str
    no: str
    unsure: str
    hesitations: str


class RiskWords(Struct, frozen=True, forbid_unknown_fields=True):
    denials: list[str]
    idioms: list[str]
    hints: list[str]
    terms: dict[str, str]
    spellings: dict[str, list[str]]
    signs: dict[Sign, list[str]]
    answers: Answers
    asks_if_at_risk: dict[Sign, list[str]]
    asks_if_safe: dict[Sign, list[str]]


class Patterns:
    """One language's patterns, compiled."""

    def __init__(self, language: Language) -> None:
        words = read_data(f"{language}/risk", RiskWords)
        self._terms = words.terms
        self._spellings = {
            _single(wrong): _single(right) for right, wrongs in words.spellings.items() for wrong in wrongs
        }
        self.denial = self._compile(words.denials, after=" $")
        self.idiom = self._compile(words.idioms)
        self.hint = self._compile(words.hints)
        self.signs = {sign: self._compile(patterns) for sign, patterns in words.signs.items()}
        self.asks_if_at_risk = {sign: self._compile(asks) for sign, asks in words.asks_if_at_risk.items()}
        self.asks_if_safe = {sign: self._compile(asks) for sign, asks in words.asks_if_safe.items()}
        opening = f"(({words.answers.hesitations}|,) ){{0,4}}"
        self.yes = self._compile([f"{opening}({words.answers.yes})"])
        self.no = self._compile([f"{opening}({words.answers.no})"])
        self.unsure = self._compile([f"{opening}({words.answers.unsure})"])

    def spell(self, words: list[str]) -> str:
        return " ".join(self._spellings.get(word, word) for word in words)

    def signs_in(self, words: list[str]) -> Iterator[Sign]:
        text = self.spell(words)
        return (sign for sign, pattern in self.signs.items() if self.asserts(pattern, text))

    def asserts(self, pattern: re.Pattern[str], text: str) -> bool:
        """Whether the pattern matches outside any idiom, with no denial before it."""
        if not pattern.search(text):
            return False
        text = self.idiom.sub("_", text)
        starts = (match.start() for match in pattern.finditer(text))
        return any(not self.denial.search(text, max(0, start - DENIAL_REACH), start) for start in starts)

    def _compile(self, patterns: Iterable[str], after: str = r"(?![a-z0-9])") -> re.Pattern[str]:
        source = re.sub(r"<(\w+)>", lambda term: f"({self._terms[term[1]]})", "|".join(patterns))
        source = _single(source).replace("*", "[a-z0-9]{0,14}").replace("~", "([a-z0-9]{1,20} ){0,3}")
        source = re.sub(r"\((?!\?)", "(?:", source.replace("%", r"\b"))
        return re.compile(f"(?<![a-z0-9])(?:{source}){after}")


@cache
def all_patterns() -> tuple[Patterns, ...]:
    return tuple(Patterns(language) for language in LANGUAGES)


def plain_words(text: str) -> list[str]:
    """Words and commas, free of case, accents, apostrophes, doubled letters and digits used as letters."""
    plain = _DISGUISED.sub(lambda digit: _LETTER_OF[digit[0]], fold(text).translate(_MARKS))
    return _WORD.findall(_single(plain))


def sentences(text: str) -> list[str]:
    return [sentence for match in _SENTENCE.finditer(text) if (sentence := match[0].strip())]


def match_patterns(text: str) -> Finding | None:
    """The most urgent sign in the text, with the first sentence that shows it."""
    findings: list[Finding] = []
    for sentence in dict.fromkeys(sentences(text)):
        words = plain_words(sentence)
        findings += (Finding(sign, sentence) for each in all_patterns() for sign in each.signs_in(words))
    return min(findings, key=lambda finding: SIGNS.index(finding.sign), default=None)


def has_hint(text: str, language: Language) -> bool:
    patterns = all_patterns()[LANGUAGES.index(language)]
    return any(patterns.asserts(patterns.hint, patterns.spell(plain_words(each))) for each in sentences(text))


def _single(text: str) -> str:
    return _DOUBLED.sub(r"\1", text)

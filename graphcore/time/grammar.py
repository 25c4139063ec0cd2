"""The grammar of time expressions, and the chart parser that matches it.

The shared rules are in data/time.toml, which explains the notation. Each language adds its own time.toml.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from graphcore.data.files import read_data
from graphcore.model.parse import Language
from graphcore.time.numbers import NumberReader, NumberWords
from graphcore.time.tokens import phrase_tokens

Patterns = dict[str, dict[str, tuple[str, ...]]]
"""Symbol, then meaning, then the patterns that give them."""
LONGEST = 24
"""Tokens in a match. The bound keeps the work linear in the length of the turn."""


class Holiday(Struct, frozen=True):
    """A fixed day, the `nth` `weekday` on or after one (on or before, if negative), or Easter Sunday."""

    month: int | None = None
    day: int = 1
    weekday: int | None = None
    nth: int = 1
    days: tuple[int, int] = (0, 0)
    """The first and last day, counted from that one."""


class SharedGrammar(Struct, frozen=True):
    weak: frozenset[str]
    articles: frozenset[str]
    everyday: frozenset[str]
    month_first: frozenset[str]
    either_first: frozenset[str]
    southern: frozenset[str]
    holidays: dict[str, dict[str, Holiday]]
    """By name, then by country or "any"."""
    stages: dict[str, tuple[int, int]]
    rules: Patterns


class Vocabulary(Struct, frozen=True):
    home: str
    """The country whose holidays and history are meant when the patient's is not known."""
    day_first: bool
    """Whether the language alone settles that 3/4 is in April."""
    bare_clauses: bool
    """A clause follows "after" with no word between."""
    names: frozenset[str]
    measures: frozenset[str]
    counted: frozenset[str]
    topics: frozenset[str]
    staff: frozenset[str]
    perfect: frozenset[str]
    hesitations: frozenset[str]
    idioms: tuple[str, ...]
    contractions: dict[str, str]
    numbers: NumberWords
    words: dict[str, tuple[str, ...]]
    values: dict[str, dict[str, tuple[str, ...]]]
    rules: Patterns


class Rule(NamedTuple):
    symbol: str
    meaning: str
    roles: tuple[str, ...]


@dataclass
class Branch:
    """A node of the trie of all patterns."""

    then: dict[str, "Branch"] = field(default_factory=dict)
    checks: dict[str, "Branch"] = field(default_factory=dict)
    rules: list[Rule] = field(default_factory=list)


class Phrase(NamedTuple):
    tokens: tuple[str, ...]
    symbol: str
    value: str


Phrases = dict[str, list[Phrase]]
"""By first token."""

IDIOM = "IDIOM"


class Grammar(NamedTuple):
    vocabulary: Vocabulary
    contractions: dict[str, tuple[str, ...]]
    numbers: NumberReader
    phrases: Phrases
    root: Branch
    steps: frozenset[str]
    """All the symbols and words that the rules name."""
    signs: frozenset[str]
    """The symbols of which every expression holds one. Runs of words with none are skipped."""


def common() -> SharedGrammar:
    return read_data("time", SharedGrammar)


def vocabulary_of(language: Language) -> Vocabulary:
    return read_data(f"{language}/time", Vocabulary)


@cache
def grammar_of(language: Language) -> Grammar:
    vocabulary = vocabulary_of(language)
    contractions = {short: tuple(long.split()) for short, long in vocabulary.contractions.items()}
    plain = vocabulary.words | {IDIOM: vocabulary.idioms}
    phrases: Phrases = {}
    for symbol, values in ({name: {"": words} for name, words in plain.items()} | vocabulary.values).items():
        for value, texts in values.items():
            for text in texts:
                add_phrase(phrases, Phrase(phrase_tokens(text, contractions), symbol, value))
    root, steps, signs = Branch(), set[str](), set[str]()
    for symbol, meaning, pattern in (*_patterns(vocabulary.rules), *_patterns(common().rules)):
        for path in paths(pattern):
            _add_to_trie(root, Rule(symbol, meaning, tuple(role for role, _ in path)), path)
            steps.update(said := [step for _, step in path if not step.startswith("&")])
            if symbol not in common().everyday:
                signs.add(max(reversed(said), key=_rarity))
    numbers = NumberReader(vocabulary.numbers)
    return Grammar(vocabulary, contractions, numbers, phrases, root, frozenset(steps), frozenset(signs))


def add_phrase(phrases: Phrases, phrase: Phrase) -> None:
    phrases.setdefault(phrase.tokens[0], []).append(phrase)


def _rarity(step: str) -> tuple[bool, bool]:
    """Rank a step by how seldom it matches.

    Literal words rank low, being mostly articles and prepositions.
    """
    return step not in common().everyday, step.isupper()


def _patterns(patterns: Patterns) -> Iterator[tuple[str, str, str]]:
    for symbol, meanings in patterns.items():
        yield from ((symbol, meaning, text) for meaning, texts in meanings.items() for text in texts)


def _add_to_trie(branch: Branch, rule: Rule, path: list[tuple[str, str]]) -> None:
    for _, step in path:
        children = branch.checks if step.startswith("&") else branch.then
        branch = children.get(step) or children.setdefault(step, Branch())
    branch.rules.append(rule)


def paths(pattern: str) -> Iterator[list[tuple[str, str]]]:
    """Every sequence of (role, step) that a pattern allows."""
    choices: list[list[tuple[str, str] | None]] = []
    for element in pattern.split():
        role, _, steps = element.removesuffix("?").rpartition("=")
        choices.append([(role or step.lstrip("&").lower(), step) for step in steps.split("|")])
        if element.endswith("?"):
            choices[-1].append(None)
    return ([step for step in path if step] for path in product(*choices))


class Match(Struct, frozen=True):
    """A symbol of the grammar that covers a range of tokens."""

    symbol: str
    start: int
    """A half-open range of tokens."""
    end: int
    value: str = ""
    """A word's value, or the name of a rule's meaning."""
    weak: bool = False
    """Not a time unless other words make it one: "March", "the war"."""
    parts: dict[str, "Match"] = {}
    """The matches that it is made of, by their role in the rule."""

    def walk(self) -> Iterator[tuple[str, "Match"]]:
        """All parts at any depth, with their roles."""
        for role, part in self.parts.items():
            yield role, part
            yield from part.walk()

    def find(self, role: str) -> "Match | None":
        return next((part for name, part in self.walk() if name == role), None)


Check = Callable[[str, int], str | None]
"""Given a check's name and a position: its value if it holds there."""


class Chart:
    """All the matches in a turn.

    It works from right to left, so that what follows a token is already matched.
    """

    def __init__(self, grammar: Grammar, words: Iterable[Match], check: Check) -> None:
        self._root, self._check, self._articles = grammar.root, check, common().articles
        self.at: dict[int, list[Match]] = {}
        """The matches that start at each token, in those runs of words that hold a sign of a time."""
        for run in _runs(match for match in words if match.symbol in grammar.steps):
            if not grammar.signs.isdisjoint(map(attrgetter("symbol"), run)):
                for match in run:
                    self.at.setdefault(match.start, []).append(match)
        for start in sorted(self.at, reverse=True):
            self._grow(self.at[start])

    def _grow(self, found: list[Match]) -> None:
        seen = set()
        for first in found:  # Also visits what is appended: a new match may begin a longer one.
            if branch := self._root.then.get(first.symbol):
                for match in self._follow(branch, (first,)):
                    if (key := (match.symbol, match.end, match.weak)) not in seen:
                        seen.add(key)
                        found.append(match)

    def _follow(self, branch: Branch, path: tuple[Match, ...]) -> Iterator[Match]:
        start, end = path[0].start, path[-1].end
        if end - start > LONGEST:
            return
        for rule in branch.rules:
            said = [part for part in path if part.end > part.start and part.symbol not in self._articles]
            weak = len(said) == 1 and said[0].weak and "alone" not in rule.roles
            yield Match(rule.symbol, start, end, rule.meaning, weak, dict(zip(rule.roles, path, strict=True)))
        for match in self.at.get(end, ()):
            if following := branch.then.get(match.symbol):
                yield from self._follow(following, (*path, match))
        for name, following in branch.checks.items():
            if (value := self._check(name, end)) is not None:
                yield from self._follow(following, (*path, Match(name, end, end, value)))


def _runs(words: Iterable[Match]) -> list[list[Match]]:
    """Group the matches into runs with no gaps, since no rule matches across an unknown token."""
    runs: list[list[Match]] = []
    end = -1
    for match in sorted(words, key=attrgetter("start")):
        if match.start > end:
            runs.append([])
        runs[-1].append(match)
        end = max(end, match.end)
    return runs

"""Loads data/LANGUAGE/recall.toml, the word lists that search and ranking use, and matches their phrases."""

from functools import cache

from msgspec import Struct, structs

from graphcore.data.files import read_data
from graphcore.model.parse import Language, Parse
from graphcore.model.text import fold
from graphcore.search.results import QuestionType

Phrases = frozenset[str]

LONGEST_PHRASE = 4


class AnswerTemplates(Struct, frozen=True, forbid_unknown_fields=True):
    """The few words that a direct answer adds to what the patient said."""

    once: str
    times: str
    yes: str
    no: str
    died: str
    owned: str
    years_old: str


class WordLists(Struct, frozen=True, forbid_unknown_fields=True):
    """One language's lists, without case or accents. The data file says what each is for."""

    framing: Phrases
    conversational: Phrases
    bright: Phrases
    relieved: Phrases
    sober: Phrases
    ahead: Phrases
    undone: Phrases
    imagined: Phrases
    mourning: Phrases
    again: Phrases
    alive: Phrases
    dead: Phrases
    field_nouns: Phrases
    question_words: Phrases
    asks: dict[QuestionType, Phrases]
    answers: AnswerTemplates


@cache
def word_lists(language: Language) -> WordLists:
    data = read_data(f"{language}/recall", WordLists)
    lists = {
        name: _folded(words) for name, words in structs.asdict(data).items() if isinstance(words, frozenset)
    }
    return structs.replace(data, asks={kind: _folded(words) for kind, words in data.asks.items()}, **lists)


def phrase_starts_at(parse: Parse, start: int, phrases: Phrases) -> bool:
    """Whether one of the phrases begins at that word. Its first word may match by form or by lemma."""
    word = parse.words[start]
    firsts = _prefixes(phrases).intersection((fold(word.lemma), fold(word.text)))
    if not firsts:
        return False
    rest = [fold(following.text) for following in parse.words[start + 1 : start + LONGEST_PHRASE]]
    return any(
        " ".join([first, *rest[:length]]) in phrases for first in firsts for length in range(len(rest) + 1)
    )


def count_phrases(parse: Parse, phrases: Phrases) -> int:
    return sum(phrase_starts_at(parse, start, phrases) for start in range(len(parse.words)))


@cache
def _prefixes(phrases: Phrases) -> Phrases:
    """Every run of words that begins one of the phrases, so that most words are ruled out by one lookup."""
    return frozenset(
        " ".join(words[: end + 1]) for words in map(str.split, phrases) for end in range(len(words))
    )


def _folded(words: Phrases) -> Phrases:
    return frozenset(map(fold, words))

"""Loads data/LANGUAGE/measures.toml, and reads the numbers in a stretch of words."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from msgspec import Struct

from graphcore.clinical.phrases import Pattern, Stretch, compiled
from graphcore.data.files import read_data
from graphcore.model.parse import Language
from graphcore.time.grammar import Vocabulary
from graphcore.time.numbers import NumberReader


class MeasureWords(Struct, frozen=True):
    zero: Pattern
    none: Pattern
    """Before a symptom, it counts no attacks: "no migraines this week"."""
    one: Pattern
    """Articles, which count as one before a unit: "a bottle"."""
    half: Pattern
    and_a_half: Pattern
    range: Pattern
    out_of: Pattern
    of: Pattern
    origin: Pattern
    """The number after it is an earlier level: "down from twenty"."""
    not_a_level: Pattern
    """The number after it is a bound, a change or a time: "more than", "lost"."""
    difference: Pattern
    """Says the same after the unit: "two hours less"."""
    only_sometimes: Pattern
    """The amount is not that of every day or week: "at weekends"."""
    hedges: Pattern
    """They may follow a number that has no unit: "six maybe"."""
    joins: Pattern
    correcting: Pattern
    """The number after it replaces the one before: "sorry"."""
    hours: Pattern
    sleep: Pattern
    not_night: Pattern
    """The hours are not those of one night's sleep."""
    weight: Pattern
    stone: Pattern
    periods: dict[str, Pattern]
    weights: dict[str, Pattern]
    units: dict[str, Pattern]
    """What substances are measured in."""
    rated: dict[str, Pattern]
    """What is rated on a scale."""
    qualifiers: dict[str, Pattern]
    """They make a rating one of something else: "at its worst", "in my knee"."""
    anything: Pattern
    """Sleep, weight, a period or anything that is rated. A question without these asks for no amount."""


@cache
def measure_words(language: Language) -> MeasureWords:
    data = read_data(f"{language}/measures", dict[str, str | dict[str, str]])
    patterns = {
        name: compiled([one])
        if isinstance(one, str)
        else {key: compiled([each]) for key, each in one.items()}
        for name, one in data.items()
    }
    tables = (one for name in ("rated", "periods") if isinstance(one := data[name], dict))
    anything = compiled(
        [str(data["sleep"]), str(data["weight"]), *(each for one in tables for each in one.values())]
    )
    return MeasureWords(**patterns, anything=anything)  # type: ignore[arg-type]


class Number(NamedTuple):
    """A number or a range, by the places of its tokens."""

    low: float
    high: float
    first: int
    stop: int
    is_article: bool = False


def numbers(said: Stretch, language: Language) -> list[Number]:
    """In order. "Four or five" is one range, and of "from twenty to ten" only the ten is given."""
    words = measure_words(language)
    found: list[Number] = []
    for number in _single_numbers(said, language):
        start = number.first
        if found and found[-1].is_article and found[-1].stop == start:  # "a seven"
            start = found.pop().first
        if found and not ((last := found[-1]).is_article or number.is_article):
            joins = start in (last.stop, said.after(last.stop, words.range))
            # "Three, four hours"
            joins |= said.tokens[last.stop : start] == [","] and number.low == last.high + 1
            if joins and last.high < number.low and not said.precedes(last.first, words.origin):
                number = number._replace(low=last.low, first=found.pop().first)
        found.append(number)
    return found


def _single_numbers(said: Stretch, language: Language) -> Iterator[Number]:
    words, tokens = measure_words(language), said.tokens
    spelt = {one.start: one for one in _reader(language).read(tokens) if one.symbol == "NUMBER"}
    place = 0
    while place < len(tokens):
        stop, is_article = place + 1, False
        if words.one.fullmatch(tokens[place]):
            value, is_article = 1.0, True
        elif words.zero.fullmatch(tokens[place]):
            value = 0.0
        elif tokens[place][0].isdecimal() and len(tokens[place].replace(",", ".").partition(".")[2]) < 3:
            value = float(tokens[place].replace(",", "."))
        elif place in spelt and tokens[place] != "oh":
            value, stop = float(spelt[place].value), spelt[place].end
        elif half := said.after(place, words.half):
            value, stop, is_article = 0.5, half, True
        else:
            place += 1
            continue
        if more := said.after(stop, words.and_a_half):
            value, stop = value + 0.5, more
        elif more := said.after(stop + 1, words.and_a_half):  # "an hour and a half"
            yield Number(value + 0.5, value + 0.5, place, stop, is_article)
            place = more
            continue
        yield Number(value, value, place, stop, is_article)
        place = stop


@cache
def _reader(language: Language) -> NumberReader:
    return NumberReader(read_data(f"{language}/time", Vocabulary).numbers)

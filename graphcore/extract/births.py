"""Works out the days of a birth from a claim's words: an age ("I am 74") or a date ("soy del 48")."""

from collections.abc import Sequence
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.dating import YOUNGEST, numbers_among
from graphcore.extract.tree import Node
from graphcore.model.personal import Relation
from graphcore.model.time import When
from graphcore.time.resolve import resolve

OLDEST = 115
SHORT_YEARS = range(25, 100)
"""The two-digit years of birth that are read as 19xx."""


def born_by_age(words: Sequence[Node], analysis: TurnAnalysis, today: date) -> When | None:
    ages = numbers_among([node.word for node in words], analysis.tree.language)
    age = next((age for age in ages if 0 < age <= OLDEST), None)
    if age is None:
        return None
    last = today - relativedelta(years=age)
    return When(last - relativedelta(years=1) + timedelta(days=1), last, "age")


def born_on(
    words: Sequence[Node], relation: Relation | None, analysis: TurnAnalysis, today: date
) -> When | None:
    """None if the words are a birthplace, or a birthday with no year."""
    times = [one for one in analysis.expressions if one.start <= words[-1].index and words[0].index < one.end]
    if times and relation and relation.concept == "birth":
        return relation.when if relation.when and relation.when.days else None
    born = resolve(times, today, "past", None, None) if times else None
    if born and born.first and born.last and today.year - born.last.year >= YOUNGEST:
        return born
    numbers = numbers_among([node.word for node in words], analysis.tree.language)
    years = [1900 + year if year in SHORT_YEARS else year for year in numbers[-1:]]
    if years and 0 <= today.year - years[0] <= OLDEST and not born:
        return When(date(years[0], 1, 1), date(years[0], 12, 31), "said")
    return None

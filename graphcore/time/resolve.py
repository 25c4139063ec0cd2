"""Turns a clause's expressions into an interval (CARE-ET, "Timeline Generation")."""

import re
from collections.abc import Sequence
from datetime import date

from dateutil.relativedelta import relativedelta
from msgspec.structs import replace

from graphcore.model.personal import Tense
from graphcore.model.time import OWN_BIRTH, When
from graphcore.time.context import EPOCH, Context
from graphcore.time.find import TimeExpression
from graphcore.time.meanings import is_floating, meaning
from graphcore.time.units import unit_around

_FIGURES = re.compile(r"\d+")
_FULL_YEAR = re.compile(r"\b\d{4}\b")


def resolve(
    expressions: Sequence[TimeExpression],
    today: date,
    tense: Tense,
    country: str | None,
    anchor: str | None,
    previous: When | None = None,
) -> When | None:
    """The time of one clause, said on `today` in the patient's zone, or None if it gives none.

    `anchor` names what an age or a link to another event counts from. Such a time comes back with offsets and
    no days, for `anchored` to fill in. `previous` is the time that the story had reached, for "a year later".
    """
    best: When | None = None
    said = [one for one in expressions if one.match.symbol == "TIME" and not one.habitual]
    # "In June" is read last, within whatever else the clause says.
    for expression in sorted(said, key=lambda one: is_floating(one.match)):
        if expression.from_birth and not (anchor or "").startswith("birth:"):
            continue
        floating = is_floating(expression.match)
        in_life = ("age", "life_stage") if expression.match.find("month") else ("age",)
        if floating and best and best.source in in_life:
            continue  # Some June of a childhood, or some Easter at twenty, and not the last one.
        within = (
            (best.first, best.last) if floating and best and best.days and best.first and best.last else None
        )
        home_country = country.upper() if country else None
        context = Context(
            today,
            tense,
            expression.language,
            home_country,
            anchor,
            expression.public_events,
            previous,
            within,
        )
        if when := _read(expression, context):
            when = replace(when, floating=True) if floating and not best else when
            fix = expression.correction
            right = fix and resolve([fix], today, tense, country, anchor or OWN_BIRTH, when)
            when = corrected(when, right) if right else when
            best = _combined(best, when) if best else when
    return best


def corrected(slip: When, right: When) -> When:
    """The time that is meant once `right` is given in place of `slip`.

    A year alone changes only the year: of "June 1971", of "since 1971", or of the nearer end of a range.
    """
    when = replace(right, slip=slip.slip or slip.words)
    days = [day for day in (slip.first, slip.last) if day]
    is_year = right.first and (right.first, right.last) == unit_around(right.first, "year")
    if not (is_year and right.first and days and slip.source == right.source == "said"):
        return when
    year = right.first.year
    said = [int(one) for one in _FULL_YEAR.findall(slip.words)] or [day.year for day in days]
    wrong = min(said, key=lambda one: abs(one - year))
    if days[0].year + 1 < days[-1].year and len(_FIGURES.findall(slip.words)) < 2:
        return when  # A decade.
    first, last = (
        day + relativedelta(years=year - wrong) if day and (day.year == wrong or len(set(said)) == 1) else day
        for day in (slip.first, slip.last)
    )
    return when if first and last and first > last else replace(when, first=first, last=last)


def _read(expression: TimeExpression, context: Context) -> When | None:
    try:
        when = replace(meaning(expression.match, context), words=expression.words)
    except (ValueError, OverflowError):  # 31 February, or a day beyond the calendar.
        return None
    if when.first and when.last and when.first > when.last:
        return None
    if when.anchor is None:
        return when
    first, last = (day and (day - EPOCH).days for day in (when.first, when.last))
    return replace(when, first=None, last=None, days_after_first=first, days_after_last=last)


def _combined(one: When, other: When) -> When:
    """The overlap of two times. If they have none, the more certain one, or else the first."""
    if one.days and other.days:
        first = max((day for day in (one.first, other.first) if day), default=None)
        last = min((day for day in (one.last, other.last) if day), default=None)
        if not (first and last and first > last):
            return replace(
                one,
                first=first,
                last=last,
                words=f"{one.words}, {other.words}",
                floating=one.floating and other.floating,
            )
    return max(one, other, key=_sureness)


def _sureness(when: When) -> tuple[bool, ...]:
    is_closed = when.days_after_first is not None and when.days_after_last is not None
    return not when.doubtful, when.days is not None, when.source == "age", is_closed

"""Dates as years with a fraction, for arithmetic on intervals, and as labels."""

from datetime import date, timedelta
from math import inf

from graphcore.model.time import When

YEAR = 365.2425
FIRM_YEARS = 2.5
"""An interval up to this wide dates an event; a wider one only bounds it."""


def year_of(day: date) -> float:
    return 1 + (day.toordinal() - 0.5) / YEAR


def day_of(year: float) -> date:
    return date.fromordinal(min(max(1, round((year - 1) * YEAR + 0.5)), date.max.toordinal()))


def bounds(when: When | None) -> tuple[float, float]:
    """The first and last year of a time. They are infinite where it is open, unknown or doubtful."""
    return (-inf, inf) if when is None or when.doubtful else hinted_bounds(when)


def hinted_bounds(when: When | None) -> tuple[float, float]:
    """Like `bounds`, but a doubtful time counts too."""
    if when is None:
        return -inf, inf
    return year_of(when.first) if when.first else -inf, year_of(when.last) if when.last else inf


def width(when: When | None) -> float:
    first, last = bounds(when)
    return last - first


def overlap(one: When | None, other: When | None) -> bool:
    (first, last), (other_first, other_last) = bounds(one), bounds(other)
    return first <= other_last and other_first <= last


def is_firm(when: When | None) -> bool:
    return width(when) <= FIRM_YEARS


def period(first_year: int | None, last_year: int | None) -> str:
    if first_year is None:
        return ""
    return str(first_year) if first_year == last_year else f"{first_year}–{last_year}"


def interval_label(when: When) -> str:
    """Format the time as a day, a month or years, in figures so that it suits every language."""
    first, last = when.first, when.last
    if not first or not last:
        return f"{first.year}–" if first else f"–{last.year}" if last else "?"
    if first == last:
        return first.isoformat()
    if last - first <= timedelta(days=31) and first.month == last.month:
        return first.isoformat()[:7]
    return period(first.year, last.year)

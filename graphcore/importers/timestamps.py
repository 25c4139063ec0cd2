"""Dates as files write them. A date such as 01/02/2024 keeps both its readings until the file is read."""

import re
from collections.abc import Collection
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from typing import Literal

from msgspec import Struct

from graphcore.errors import InputError
from graphcore.extract.lexicon.transcripts import month_numbers
from graphcore.model.text import fold
from graphcore.model.validation import YEARS

DateOrder = Literal["day-first", "month-first"]
ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")
MOST_UNIX_SECONDS = 10**11
IN_A_NAME = 0
"""Stands for the line number of a date that is in the name of a file or a sheet."""

_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|[°º.])?"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_YEAR = r"(?P<year>\d{4}|(?<=-)\d\d)"
_CLOCK = (
    r"(?:(?:T|[ ,\t]+(?:[^\W\d_]{1,4} ){0,2})"
    r"(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?"
    r"(?: ?(?P<half>[ap])\.? ?m\b\.?)?"
    r"(?P<zone>Z\b| ?(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?\b|[+-]\d\d:?\d\d)?)?"
)
YEAR_FIGURES = re.compile(r"\d{4}|[-/.]\d\d")
"""Every date has them, and most lines do not."""
DATES = tuple(
    re.compile(rf"(?<![^\W_]){spelling}(?![\d:]\d|\d){_CLOCK}", re.IGNORECASE)
    for spelling in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        r"(?P<first>\d\d?)[-/.](?P<then>\d\d?)[-/.](?P<year>\d{4}|\d\d)",
        rf"{_DAY}[ -](?:[^\W\d_]{{2}} )?{_MONTH},?[ -](?:[^\W\d_]{{2,3}} )?{_YEAR}",
        rf"{_MONTH} {_DAY},? {_YEAR}",
    )
)


class Stamp(Struct, frozen=True):
    """A date as a file wrote it, perhaps with a time of day."""

    written: str
    line: int
    readings: dict[DateOrder, date]
    """The date in each order that gives a valid one. Empty if there is none, as for 31/02/2024."""
    clock: time | None


def find_stamp(text: str, line: int) -> tuple[Stamp, int, int] | None:
    """The first date in a short text, with its time of day, and where they start and end."""
    if not YEAR_FIGURES.search(text):
        return None
    matches = [match for spelling in DATES for match in spelling.finditer(text) if _month(match) is not None]
    if not matches:
        return None
    match = min(matches, key=re.Match.start)
    readings = {order: day for order in ORDERS if (day := _day(match, order))}
    try:
        return Stamp(match[0], line, readings, _clock(match)), *match.span()
    except ValueError:
        return Stamp(match[0], line, {}, None), *match.span()


def with_dashes(text: str) -> str:
    """Rewrite 20240312 as 2024-03-12. Use it only in a file's name or a column of dates."""
    return re.sub(r"(?<!\d)((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)(?!\d)", r" \1-\2-\3 ", text)


def unix_stamp(count: float, line: int) -> Stamp:
    """The stamp for a number of seconds or milliseconds since 1970."""
    seconds = count / 1000 if count > MOST_UNIX_SECONDS else count
    with suppress(ValueError, OverflowError, OSError):
        if (moment := datetime.fromtimestamp(seconds, UTC)).year in YEARS:
            return Stamp(str(count), line, dict.fromkeys(ORDERS, moment.date()), moment.timetz())
    return Stamp(str(count), line, {}, None)


def evident_date_order(stamps: Collection[Stamp], day: date | None) -> DateOrder | None:
    """Whether the day or the month comes first, if a date such as 25/03/2024 or the user's `day` shows it."""
    orders = {order for stamp in stamps if len(stamp.readings) == 1 for order in stamp.readings}
    if not orders:
        first = next((stamp.readings for stamp in stamps if len(set(stamp.readings.values())) > 1), {})
        orders = {order for order, reading in first.items() if reading == day}
    return orders.pop() if len(orders) == 1 else None


def resolved_time(stamp: Stamp, order: DateOrder | None) -> datetime:
    """The stamp's time, read in that order. Raises `InputError` if it is invalid or still ambiguous."""
    days = {day for reading, day in stamp.readings.items() if order in (None, reading)}
    place = "a file's or a sheet's name" if stamp.line == IN_A_NAME else f"line {stamp.line}"
    if not days:
        how = f" when read {order}" if stamp.readings else ""
        raise InputError(
            f"{place} has {stamp.written}, which is not a valid date{how}: correct it in the file."
        ).shown_as("invalid_date", written=stamp.written)
    if len(days) > 1:
        raise InputError(
            f"{place} has {stamp.written}, which may be {' or '.join(map(str, sorted(days)))}: "
            "give --date-order day-first or --date-order month-first."
        ).shown_as("day_or_month", written=stamp.written)
    return datetime.combine(days.pop(), stamp.clock) if stamp.clock else default_time_on(days.pop())


def default_time_on(day: date) -> datetime:
    """The time for a day that has none: noon, which stays in that day if the time zone is set later.

    For today it is midnight, because noon may still be in the future.
    """
    return datetime.combine(day, time(0 if day == date.today() else 12))


def _month(match: re.Match[str]) -> int | None:
    written = match.groupdict().get("month") or match["then"]
    return int(written) if written.isdecimal() else month_numbers().get(fold(written))


def _day(match: re.Match[str], order: DateOrder) -> date | None:
    year = int(match["year"])
    if len(match["year"]) == 2:
        year += 2000 if 2000 + year <= date.today().year else 1900
    day, month = int(match.groupdict().get("day") or match["first"]), _month(match) or 0
    if order == "month-first" and "first" in match.groupdict():
        day, month = month, day
    with suppress(ValueError):
        return date(year, month, day) if year in YEARS else None
    return None


def _clock(match: re.Match[str]) -> time | None:
    if not match["hour"]:
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + (12 if match["half"].lower() == "p" else 0)
    return time(hour, int(match["minute"]), int(match["second"] or 0), tzinfo=_zone(match["zone"]))


def _zone(written: str | None) -> timezone | None:
    if written is None:
        return None
    if not (shift := re.search(r"([+-])(\d\d??):?(\d\d)?$", written)):
        return UTC
    offset = timedelta(hours=int(shift[2]), minutes=int(shift[3] or 0))
    return timezone(offset if shift[1] == "+" else -offset)

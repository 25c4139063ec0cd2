"""Change over time: a series for each questionnaire and each told amount, and what happened meanwhile.

It reads stored records only, and loads no model.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import pairwise
from operator import attrgetter
from typing import Literal

from msgspec import Struct

from graphcore.claims.standing import ClaimIndex
from graphcore.clinic.translations import words
from graphcore.clinical.amounts import MOST_DAYS, Amount, AmountKind, Measure, amounts
from graphcore.clinical.entered import Entered
from graphcore.clinical.face_sheet import Earlier, Entry, face_sheet
from graphcore.clinical.questionnaires import QUESTIONNAIRES, Band, band_of, bands
from graphcore.model.entries import HIGHEST_TOTALS
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.model.personal import Excerpt
from graphcore.safety.quoting import quoted_span
from graphcore.search.lookups import quote, quote_answer
from graphcore.search.results import Quote

MarkKind = Literal["taking", "started", "changed", "stopped", "event"]

LEAD_UP = timedelta(days=42)
"""What happened this long before the first point is marked too, since it may explain that point."""
WEIGHT_CHANGE = 0.3
"""A weight that differs from the last by a greater share is in another unit."""
WORDS_AROUND = 4
MOST_EVENTS = 10
IMPORTANT = 0.5
"""An event is marked only if it is pinned, or has a relation of this importance."""


class Point(Struct, frozen=True):
    id: str
    """A score's id, or else the target of an `unplot` correction."""
    day: date
    value: float
    """For a range such as "four or five", its middle."""
    text: str
    """The number or the range."""
    quote: Quote | None = None
    """None for a score."""
    band: str | None = None
    by: str | None = None
    """Who entered the score."""


class Series(Struct, frozen=True):
    """Numbers that can be compared: of one thing, in one unit, over one period."""

    id: str
    kind: Literal["score"] | AmountKind
    title: str
    points: tuple[Point, ...]
    """The earliest first."""
    highest: float | None = None
    """The top of its scale, if it has one."""
    bands: tuple[Band, ...] = ()


class Mark(Struct, frozen=True):
    """A change of medicine, the end of a substance, or a life event."""

    kind: MarkKind
    """`taking` is the day on which a medicine was first told of, if nobody said when it began."""
    day: date
    """Its place on the axis."""
    time: str
    """No more exact than the words: "2026-12" or "2026-12-01"."""
    text: str
    quote: Quote | None
    entered: Entered | None = None


class Progress(Struct, frozen=True):
    series: tuple[Series, ...]
    """The questionnaires, and then the amounts that were told most often."""
    marks: tuple[Mark, ...]
    """In the order of time. There are none unless there is a point."""


def progress(graph: Graph, now: datetime, language: Language, since: date | None = None) -> Progress:
    """What had been told or filled in by `now`, from the day `since`. The titles are in `language`."""
    today, first = graph.local_day(now), since or date.min
    removed = {one for edit in graph.corrections.values() if edit.kind == "unplot" for one in edit.targets}
    told = [
        _series(graph, measure, kept, language)
        for measure, found in _by_measure(amounts(graph, now)).items()
        if (kept := [one for one in found if one.id not in removed and first <= one.day])
        and (measure.kind != "count" or any(one.high for one in found))
    ]
    series = (*_scores(graph, first, today), *sorted(told, key=lambda one: -len(one.points)))
    if not series:
        return Progress((), ())
    first = max(first, min(one.points[0].day for one in series) - LEAD_UP)
    # A change that is dated only by its year has no place on the axis.
    marks = [*(one for one in _medicines(graph, now) if "-" in one.time), *_events(graph, first, now)]
    return Progress(
        series, tuple(sorted((one for one in marks if first <= one.day <= today), key=attrgetter("day")))
    )


def _scores(graph: Graph, first: date, last: date) -> Iterator[Series]:
    scores = sorted(graph.scores.values(), key=attrgetter("day", "made_at"))
    for name in QUESTIONNAIRES:
        if points := tuple(
            Point(one.id, one.day, one.total, str(one.total), band=band_of(name, one.total), by=one.by)
            for one in scores
            if one.instrument == name and first <= one.day <= last
        ):
            yield Series(name, "score", name, points, HIGHEST_TOTALS[name], bands(name))


def _by_measure(told: Iterable[Amount]) -> dict[Measure, list[Amount]]:
    """Group them. One that repeats the same day's is left out, and so is a slip that was corrected."""
    found: dict[Measure, list[Amount]] = defaultdict(list)
    for amount in told:
        if not (measure := _completed(amount, found)):
            continue
        same = found[measure]
        if amount.is_fix and same and same[-1].day == amount.day:
            same.pop()
        if not any((one.day, one.low, one.high) == (amount.day, amount.low, amount.high) for one in same):
            same.append(amount)
    return found


def _completed(amount: Amount, earlier: dict[Measure, list[Amount]]) -> Measure | None:
    """Fill in what goes without saying, if only one earlier measure fits: cans of what, or a scale's top."""
    measure = amount.measure
    open_to = {"rating": ("unit",), "weight": ("unit",), "substance": ("subject", "period")}.get(
        measure.kind, ()
    )
    needed = [name for name in open_to if not getattr(measure, name)]
    unsaid = [*needed, *["form"] * (measure.kind == "substance" and bool(measure.unit) and not measure.form)]
    fitting = [
        one
        for one, told in earlier.items()
        if all(getattr(one, name) == getattr(measure, name) for name in Measure._fields if name not in unsaid)
        and (one.period != "occasion" or "period" not in unsaid)
        and (one.kind != "rating" or amount.high <= float(one.unit))
        and (one.kind != "weight" or not needed or abs(amount.high / told[-1].high - 1) < WEIGHT_CHANGE)
    ]
    if len(fitting) == 1:
        return fitting[0]
    return None if needed and measure.kind != "weight" else measure


def _series(graph: Graph, measure: Measure, told: Sequence[Amount], language: Language) -> Series:
    points = (
        Point(
            one.id,
            one.day,
            (one.low + one.high) / 2,
            "–".join(dict.fromkeys(decimal(number, language) for number in (one.low, one.high))),
            quote_answer(graph, one.words, one.question),
        )
        for one in sorted(told, key=attrgetter("day"))
    )
    highest = float(measure.unit) if measure.kind == "rating" else None
    return Series("/".join(measure), measure.kind, _title(measure, told, language), tuple(points), highest)


def decimal(number: float, language: Language) -> str:
    return f"{round(number, 1):g}".replace(".", words(language)["measures"]["decimal_mark"])


def _title(measure: Measure, told: Sequence[Amount], language: Language) -> str:
    texts = words(language)
    names = texts["measures"]
    name = max(told, key=lambda one: (len(one.name.split()), one.high > 1)).name
    if measure.kind == "rating":
        known = texts["rating_qualifiers"] | texts["substance_names"]
        qualifiers = [known[one].lower() for one in measure.form.split() if one in known]
        name = ", ".join([texts["rated"][measure.subject], *qualifiers])
    elif measure.kind == "substance":
        substance = texts["substance_names"].get(measure.subject, measure.subject.capitalize())
        name = f"{substance}: {name or names['amount']}"
    title = names[measure.kind].format(name=name, unit=measure.unit, period=names.get(measure.period, ""))
    return title[0].upper() + title[1:].rstrip(", ")


def _medicines(graph: Graph, now: datetime) -> Iterator[Mark]:
    for entry in face_sheet(graph, now).entries:
        if entry.field == "medication":
            doses: list[Entry | Earlier] = [*reversed(entry.history), entry]
            for before, dose in pairwise([None, *doses]):
                assert dose
                first = min(dose.quotes, key=attrgetter("day"), default=None)
                is_held = before or entry.current or entry.until or dose is not entry
                if day := dose.since or (first.day if first and is_held else None):
                    kind: MarkKind = "changed" if before else "started" if dose.since else "taking"
                    told = entry.since_text if dose is entry else day.isoformat()[:7]
                    time = told if dose.since else day.isoformat()
                    yield Mark(kind, day, time, dose.value, first, dose.entered)
        if entry.field in ("medication", "substance") and entry.until and not entry.current:
            last = max(entry.quotes, key=attrgetter("day"), default=None)
            yield Mark("stopped", entry.until, entry.until_text, entry.value, last, entry.entered)


def _events(graph: Graph, first: date, now: datetime) -> Iterator[Mark]:
    """The weightiest events whose day is known well enough. Those that only tell an amount are left out."""
    claims, weighed = graph.index(ClaimIndex), []
    for event in graph.events.values():
        start, end = (event.when and event.when.days) or (None, None)
        if event.status != "happened" or not (start and end) or end < first or (end - start).days > MOST_DAYS:
            continue
        tellings = (graph.tellings[one] for one in event.telling_ids)
        if not (telling := next((one for one in tellings if graph.turns[one.turn_id].said_at <= now), None)):
            continue
        own = (graph.claims[one] for one in claims.by_turn.get(telling.turn_id, ()))
        plotted = {
            one.relation_id for one in own if one.field in ("medication", "substance", "measure", "symptom")
        }
        relations = (graph.relations[one] for one in telling.relation_ids)
        weight = max((one.importance for one in relations if one.id not in plotted), default=0) + event.pinned
        if weight >= IMPORTANT and not (plotted.intersection(telling.relation_ids[:1]) and not event.pinned):
            core = graph.relations[telling.relation_ids[0]] if telling.relation_ids else telling
            # Its clause alone may not say to whom it happened.
            span = quoted_span(graph.turns[core.turn_id].text, core.start, core.end, WORDS_AROUND)
            told = quote(graph, Excerpt(core.turn_id, *span))
            day = min(start + (end - start) / 2, told.day)
            time = day.isoformat()[: 10 if start == end else 7]
            weighed.append((weight, Mark("event", max(day, start), time, told.words, told)))
    return (mark for _, mark in sorted(weighed, key=lambda one: -one[0])[:MOST_EVENTS])

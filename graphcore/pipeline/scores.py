"""Enters, corrects and removes the totals of questionnaires, in a draft."""

import uuid
from datetime import UTC, date, datetime

from graphcore.errors import InputError, NotFoundError
from graphcore.model.entries import HIGHEST_TOTALS, Instrument, Score
from graphcore.model.validation import check_years, checked_name, shaped, shown
from graphcore.pipeline.draft import Draft


def add(draft: Draft, instrument: str, total: int, day: date | None, by: str) -> Score:
    """The same total on the same day again changes nothing."""
    now = datetime.now(UTC)
    name = _instrument(instrument)
    return _put(draft, f"score:{uuid.uuid4().hex}", name, total, day or draft.graph.local_day(now), by)


def correct(draft: Draft, score_id: str, total: int | None, day: date | None, by: str) -> Score:
    old = _stored(draft, score_id)
    return _put(draft, old.id, old.instrument, old.total if total is None else total, day or old.day, by)


def remove(draft: Draft, score_id: str) -> None:
    draft.remove([_stored(draft, score_id)])


def _instrument(given: str) -> Instrument:
    """Case and the hyphen do not matter."""
    for name in HIGHEST_TOTALS:
        if name.replace("-", "") == str(given).upper().replace("-", "").replace(" ", ""):
            return name
    raise InputError(f"The questionnaire must be one of {', '.join(HIGHEST_TOTALS)}.").shown_as(
        "invalid_field"
    )


def _stored(draft: Draft, score_id: str) -> Score:
    if score := draft.graph.scores.get(checked_name("A score's id", score_id)):
        return score
    raise NotFoundError(f"This patient has no score {shown(score_id)}: it may have been removed.").shown_as(
        "gone"
    )


def _put(draft: Draft, score_id: str, instrument: Instrument, total: int, day: date, by: str) -> Score:
    graph, now, highest = draft.graph, datetime.now(UTC), HIGHEST_TOTALS[instrument]
    if type(total) is not int or not 0 <= total <= highest:
        raise InputError(f"A total on the {instrument} is a whole number from 0 to {highest}.").shown_as(
            "total_out_of_range", instrument=instrument, highest=highest, field="total"
        )
    day = shaped("The day", day.date() if isinstance(day, datetime) else day, date)
    check_years(day)
    if day > graph.local_day(now):
        raise InputError("The day is in the future. Check it.").shown_as("future_date", field="day")
    for other in graph.scores.values():
        if (other.instrument, other.day) == (instrument, day) and other.id != score_id:
            if other.total == total and score_id not in graph.scores:
                return other
            raise InputError(
                f"The {instrument} of {day} is {other.total} already. Correct that score, {other.id}."
            ).shown_as("score_exists", instrument=instrument, total=other.total, field="day")
    score = Score(score_id, instrument, total, day, checked_name("Your name", by), now)
    draft.put([score])
    return score

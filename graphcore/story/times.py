"""Which of the times told in a telling is the time of its event."""

from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.personal import Relation
from graphcore.model.story import Telling
from graphcore.model.time import OWN_BIRTH, When
from graphcore.story.years import bounds, width, year_of

SOME_EVENT = "event:"
"""The anchor of a time that counts from an event known only by the telling's `anchor_terms`."""
PASSING_DAYS = 20
YOUNGEST = 5.0
"""Nobody tells of their own birth sooner than so many years after it."""


def time_of(
    telling: Telling, relations: Sequence[Relation], day: date, *, brief: bool, own_birth: bool
) -> When | None:
    """The core's time; else the finest of the others, leaving out "now" and what is only planned."""
    core = relations[0] if relations else None

    def usable(when: When) -> bool:
        kind, _, whose = (when.anchor or "").partition(":")
        # A whole new anecdote does not count from the date of the one before it.
        borrowed = not brief and when.words == telling.borrowed_time != ""
        strangers_age = (
            when.source != "linked"
            and when.anchor not in (None, OWN_BIRTH)
            and whose not in telling.entity_ids
        )
        # "When I got there" orders the steps of a story, and seldom names an event of the life.
        passing = when.anchor is not None and kind not in EVENT_TYPES and not is_counted(when)
        birthday = own_birth and bounds(when)[0] > year_of(day) - YOUNGEST
        return not (borrowed or strangers_age or passing or birthday)

    told = [other.when for other in relations if core and other.tense in (core.tense, "past")]
    times = [when for when in (*told, telling.when) if when and usable(when)]
    when = min(
        times, key=lambda one: (one.doubtful, core is None or one is not core.when, width(one)), default=None
    )
    if when and when.anchor and core and core.tense == "past" and bounds(when)[0] > year_of(day):
        return replace(when, first=None, last=None)  # The past cannot lie ahead: the anchor's date is wrong.
    return when


def is_counted(when: When | None) -> bool:
    """It lies a stated while before or after another event."""
    if (
        when is None
        or when.source != "linked"
        or when.days_after_first is None
        or when.days_after_last is None
    ):
        return False
    return when.days_after_first > PASSING_DAYS or when.days_after_last < -PASSING_DAYS

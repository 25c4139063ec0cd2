"""Time as an interval with a source."""

from collections.abc import Iterable
from datetime import date
from typing import Literal

from msgspec import Struct

TimeSource = Literal["said", "relative", "age", "historical", "linked", "life_stage", "inferred", "corrected"]

OWN_BIRTH = "birth:self"
SOME_EVENT = "event:"
"""The anchor of a time that counts from an event known only by the telling's `anchor_terms`."""


class When(Struct, frozen=True, gc=False):
    """When something happened, as wide as the words leave it. An open or unknown end is None."""

    first: date | None
    last: date | None
    source: TimeSource
    words: str = ""
    """The expression as said."""
    anchor: str | None = None
    """What the time is counted from, as "event type:entity id". Kept, so that a later date re-dates this."""
    days_after_first: int | None = None
    """`first` is this many days after the anchor's first day; None leaves it open."""
    days_after_last: int | None = None
    """`last` is this many days after the anchor's last day; None leaves it open."""
    by_year: bool = False
    """Counted in calendar years: "the year my father died"."""
    doubtful: bool = False
    """A public event that the words may or may not mean: shown for review, not used."""
    slip: str = ""
    """The words of the wrong time that was said first, if the speaker corrected it."""
    floating: bool = False
    """It names a day, a month or a season but not which one, and was taken for the nearest: "on Sunday"."""

    @property
    def days(self) -> tuple[date | None, date | None] | None:
        """The interval to rely on, if any."""
        return None if self.doubtful or not (self.first or self.last) else (self.first, self.last)


def is_aside(when: When | None, asides: Iterable[str]) -> bool:
    """Whether the time was said in one of a telling's `asides`."""
    return when is not None and any(words in when.words for words in asides)


def birth_anchor(entity_id: str) -> str:
    """The anchor of the times that count from this entity's birth."""
    return f"birth:{entity_id}"

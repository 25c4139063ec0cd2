"""Claims: what a clause implies about a standing fact of someone's life, such as their home or a medicine."""

import re
from datetime import date, datetime
from typing import Literal, get_args

from msgspec import Struct

from graphcore.model.personal import Excerpt
from graphcore.model.time import When

Field = Literal[
    "born", "age", "died", "name", "lives_in", "lives_with", "partner", "occupation", "education",
    "condition", "symptom", "medication", "substance", "goal", "interest", "habit", "measure",
]  # fmt: skip
FIELDS: tuple[Field, ...] = get_args(Field)
ENTERED_FIELDS = tuple(field for field in FIELDS if field not in ("born", "age", "died"))
"""Those of a `claim` correction. A birth and a death have corrections of their own."""
State = Literal["now", "past", "ended", "never"]
"""It holds when said, it held at an earlier time, the clause says that it has stopped, or it is denied."""
STATES: tuple[State, ...] = get_args(State)
Change = Literal["", "new", "also", "fix"]
"""What the words say of an earlier value: nothing, that this replaces it, adds to it, or corrects a slip."""
CHANGES: tuple[Change, ...] = get_args(Change)

SURE = 0.5
HIGHER_BARS: dict[Field, float] = {"died": 0.7, "symptom": 0.65, "goal": 0.65, "habit": 0.65, "interest": 0.6}
"""A wrong death does the most harm. In the other fields here the tagger is most often wrong."""
FIGURE = re.compile(r"\d+(?:[.,]\d{1,2}(?!\d))?")
"""An amount's number, with a decimal point or comma."""
_YEAR = 366


class Claim(Struct, frozen=True, gc=False):
    """One statement of a standing fact. No claim overwrites another: `claims/resolver.py` weighs them."""

    id: str
    turn_id: str
    """Empty for a claim that a clinician added."""
    start: int
    """With `end`, the character offsets of the words to quote."""
    end: int
    said_at: datetime
    holder_id: str
    """The entity whose fact it is."""
    field: Field
    state: State
    value: str
    """As said: "sertraline". Empty if the words only point at something: "it's gone up"."""
    keys: tuple[str, ...] = ()
    """What the value is compared by, such as a medicine's generic name. A vague value has none."""
    is_name: bool = False
    """The value has a proper name."""
    amount: str = ""
    frequency: str = ""
    number: float | None = None
    """The amount's first number."""
    phrase: str = ""
    """The value and the amount as one stretch, if they were said so: "two glasses of wine a night"."""
    change: Change = ""
    confidence: float = 1.0
    born: When | None = None
    """The days of birth that an age or a date gives."""
    relation_id: str | None = None
    """The relation of the same clause, whose time is the claim's."""
    lead_in: Excerpt | None = None
    """The question that it answers."""
    current: bool = False
    """This and the rest are the resolver's latest findings, stored for queries on the database."""
    held_as: str = ""
    held_from: date | None = None
    held_until: date | None = None
    overtaken_by: str | None = None
    """The later claim by which it is no longer so: a new value, an ending, a correction or a fresh start."""


def is_sure(claim: Claim) -> bool:
    """Whether the reading is to be relied on."""
    return claim.confidence >= HIGHER_BARS.get(claim.field, SURE)


def can_be_one_birth(one: When, other: When) -> bool:
    """People round their age up, so a year between the two is allowed for if either comes from an age."""
    slack = _YEAR * any(when.source == "age" for when in (one, other))
    (first, last), (other_first, other_last) = (
        (w.first or date.min, w.last or date.max) for w in (one, other)
    )
    return (first - other_last).days <= slack and (other_first - last).days <= slack


def born_after(known: When | None, claim: Claim) -> When | None:
    """The days of birth once the claim is heard. It displaces others only as a correction, or if finer."""
    if known is None or claim.born is None or claim.change == "fix":
        return claim.born or known
    is_finer = known.source == "age" and claim.born.source != "age"
    return claim.born if is_finer and can_be_one_birth(known, claim.born) else known

"""The face sheet: a patient's standing facts on one page, each with its words and its history.

It records what the patient said, and diagnoses nothing. It reads stored records only, and loads no model.
"""

from collections.abc import Iterator
from datetime import date, datetime

from msgspec import Struct

from graphcore.claims.resolver import Holding
from graphcore.claims.standing import ClaimIndex, standing
from graphcore.extract.lexicon.medicines import generic_in
from graphcore.extract.lexicon.people import is_kin
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.model.claims import Field
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.search.lookups import describe_entity, quote_claim
from graphcore.search.results import Quote

SHEET_FIELDS: tuple[Field, ...] = (
    "born", "lives_in", "lives_with", "occupation", "education", "condition", "symptom", "medication",
    "substance", "goal", "interest",
)  # fmt: skip
DETAIL_FIELDS: tuple[Field, ...] = ("name", "partner", "habit", "measure")
FAMILY_FIELDS: tuple[Field, ...] = ("died", "condition", "substance")


class Earlier(Struct, frozen=True):
    """A value or an amount that a later one replaced."""

    value: str
    since: date | None
    until: date | None
    quotes: tuple[Quote, ...]


class Entry(Struct, frozen=True):
    """One line of the face sheet."""

    field: Field
    value: str
    """A few of the patient's words, with the amount: "sertraline 100 mg"."""
    current: bool
    quotes: tuple[Quote, ...]
    """The latest first."""
    claim_ids: tuple[str, ...]
    """The targets of a correction that confirms or rejects the line."""
    since: date | None = None
    """None if nobody said when it began."""
    until: date | None = None
    history: tuple[Earlier, ...] = ()
    """The latest first."""
    disputed: bool = False
    """Another claim contradicts it, and `review` has both."""
    confirmed: bool = False
    """A clinician confirmed or added it."""
    generic: str | None = None
    """A medicine's generic name in English, if the patient used another: "sertraline" for "Zoloft"."""


class Relative(Struct, frozen=True):
    """What was told of one relative's health."""

    id: str
    name: str
    entries: tuple[Entry, ...]


class FaceSheet(Struct, frozen=True):
    day: date
    entries: tuple[Entry, ...]
    """In the order of `SHEET_FIELDS`. Within a field the current ones come first."""
    details: tuple[Entry, ...]
    """Name, age, partner, regular activities, and quantities such as hours of sleep."""
    denied: tuple[Entry, ...]
    """What the patient says is not so: "I don't smoke"."""
    family: tuple[Relative, ...]


def face_sheet(graph: Graph, now: datetime) -> FaceSheet:
    """Build it from what had been said by `now`."""
    own = [held for field in (*SHEET_FIELDS, *DETAIL_FIELDS) for held in _shown(graph, SELF, field, now)]
    told = [_entry(graph, held) for held in own if held.state != "denied"]
    return FaceSheet(
        graph.local_day(now),
        tuple(entry for entry in told if entry.field in SHEET_FIELDS),
        tuple(entry for entry in told if entry.field not in SHEET_FIELDS),
        tuple(_entry(graph, held) for held in own if held.state == "denied"),
        tuple(_family(graph, now)),
    )


def _shown(graph: Graph, holder_id: str, field: Field, now: datetime) -> list[Holding]:
    """The holdings that get a line. One that was replaced is in the history of the line that replaced it."""
    holdings = standing(graph, holder_id, field, now).holdings
    replaced = {id(earlier) for held in holdings if held.state != "corrected" for earlier in held.history}
    shown = (
        held for held in holdings if held.state != "corrected" and id(held) not in replaced and held.text
    )
    return sorted(shown, key=lambda held: held.state != "current")


def _entry(graph: Graph, held: Holding) -> Entry:
    return Entry(
        held.named_by.field,
        held.text,
        held.state == "current",
        _quotes(graph, held),
        tuple(one.claim.id for one in held.heard),
        held.since,
        held.until,
        tuple(Earlier(one.text, one.since, one.until, _quotes(graph, one)) for one in held.history),
        held.is_disputed,
        any(one.confirmed_at for one in held.heard),
        generic=_generic(held),
    )


def _generic(held: Holding) -> str | None:
    claim = held.named_by
    if claim.field == "medication" or (claim.field == "substance" and not substance_keys(claim.keys)):
        return generic_in(claim.keys, claim.value)
    return None


def _quotes(graph: Graph, held: Holding) -> tuple[Quote, ...]:
    return tuple(dict.fromkeys(quote_claim(graph, one.claim) for one in reversed(held.heard)))


def _family(graph: Graph, now: datetime) -> Iterator[Relative]:
    holders = dict.fromkeys(
        holder for holder, field in graph.index(ClaimIndex).by_topic if field in FAMILY_FIELDS
    )
    for person in (graph.entities[one] for one in sorted(holders) if one != SELF):
        held = [one for field in FAMILY_FIELDS for one in _shown(graph, person.id, field, now)]
        entries = tuple(_entry(graph, one) for one in held if one.state != "denied")
        if entries and is_kin(person.concept) and person.owner_id == SELF:
            name = describe_entity(graph, person, graph.profile.language or "en", with_death=False)
            yield Relative(person.id, name, entries)

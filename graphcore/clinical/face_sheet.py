"""The face sheet: a patient's standing facts on one page, each with its words and its history.

It records what the patient said, and diagnoses nothing. It reads stored records only, and loads no model.
"""

from collections.abc import Iterator
from datetime import date, datetime

from msgspec import Struct
from msgspec.structs import replace

from graphcore.claims.resolver import Holding
from graphcore.claims.standing import ClaimIndex, standing
from graphcore.clinical.entered import Entered, entered_by
from graphcore.clinical.goals import Goal, claimed_goals
from graphcore.extract.lexicon.medicines import generic_in
from graphcore.extract.lexicon.people import is_kin
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.model.claims import Claim, Field
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.in_order import spoken_language
from graphcore.model.truth import GoalState
from graphcore.safety.answers import safety_questions
from graphcore.search.lookups import describe_entity, quote_claim
from graphcore.search.results import Quote
from graphcore.search.word_lists import word_lists
from graphcore.time.years import interval_label

SHEET_FIELDS: tuple[Field, ...] = (
    "born", "lives_in", "lives_with", "occupation", "education", "condition", "symptom", "medication",
    "substance", "goal", "interest",
)  # fmt: skip
DETAIL_FIELDS: tuple[Field, ...] = ("name", "partner", "habit", "measure")
FAMILY_FIELDS: tuple[Field, ...] = ("died", "condition", "substance")
RECENT_DAYS = 60


class Earlier(Struct, frozen=True):
    """A value or an amount that a later one replaced."""

    value: str
    since: date | None
    until: date | None
    quotes: tuple[Quote, ...]
    entered: Entered | None = None
    claim_ids: tuple[str, ...] = ()


class Entry(Struct, frozen=True):
    """One line of the face sheet."""

    field: Field
    value: str
    """A few of the patient's words, with the amount: "sertraline 100 mg"."""
    current: bool
    quotes: tuple[Quote, ...]
    """The one that gives a current amount, and then the latest first. Empty if only a clinician says so."""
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
    entered: Entered | None = None
    said_on: date | None = None
    """For an age: the day on which it was told."""
    since_text: str = ""
    """With `until_text`, no more exact than the words: "2019", "2026-12" or "2026-12-01"."""
    until_text: str = ""
    goal_state: GoalState | None = None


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
    """Name, partner, regular activities, and quantities such as hours of sleep."""
    denied: tuple[Entry, ...]
    """What the patient says is not so: "I don't smoke"."""
    family: tuple[Relative, ...]


def face_sheet(graph: Graph, now: datetime) -> FaceSheet:
    """Build it from what had been said by `now`."""
    own = [held for field in (*SHEET_FIELDS, *DETAIL_FIELDS) for held in _shown(graph, SELF, field, now)]
    if any(not flag.false_alarm for flag in graph.flags.values()):
        own = [held for held in own if held.state == "current" or not answers_about_safety(graph, held)]
    told = [_entry(graph, held) for held in own if held.state != "denied"]
    told = _with_states_of_goals(told, claimed_goals(graph, now))
    if born := graph.profile.born:
        dated = {one.claim.id for held in own if held.born for one in held.heard}
        stated = Entry("born", born.isoformat(), True, (), (), confirmed=True)
        told = [stated, *(entry for entry in told if dated.isdisjoint(entry.claim_ids))]
    return FaceSheet(
        graph.local_day(now),
        tuple(entry for entry in told if entry.field in SHEET_FIELDS),
        tuple(entry for entry in told if entry.field not in SHEET_FIELDS),
        tuple(_entry(graph, held) for held in own if held.state == "denied"),
        tuple(_family(graph, now)),
    )


def entries_of(graph: Graph, holder_id: str, field: Field, now: datetime) -> tuple[Entry, ...]:
    """The lines about anyone in one field, the current ones first, without what is denied."""
    return tuple(_entry(graph, one) for one in _shown(graph, holder_id, field, now) if one.state != "denied")


def answers_about_safety(graph: Graph, held: Holding) -> bool:
    """A "no" to a question about safety is true of its day. Beside a flag it must not stand as a fact."""
    questions = (one.claim.lead_in for one in held.heard if one.claim.field == "symptom")
    return any(
        any(safety_questions(graph.turns[one.turn_id].text[one.start : one.end])) for one in questions if one
    )


def _with_states_of_goals(entries: list[Entry], goals: dict[str, Goal]) -> list[Entry]:
    """A goal that is done or dropped is no longer current. Words that set no goal get no line."""
    lines = []
    for entry in entries:
        if entry.field != "goal":
            lines.append(entry)
        elif goal := next(filter(None, map(goals.get, entry.claim_ids)), None):
            ending = (goal.outcome,) if goal.outcome and goal.state != "set" else ()
            quotes = tuple(dict.fromkeys((*entry.quotes, *ending)))
            line = replace(entry, current=goal.state == "set", quotes=quotes, goal_state=goal.state)
            lines.append(replace(line, until=None, until_text="") if line.current else line)
    fields = list(dict.fromkeys(entry.field for entry in lines))
    return sorted(lines, key=lambda entry: (fields.index(entry.field), not entry.current))


def _shown(graph: Graph, holder_id: str, field: Field, now: datetime) -> list[Holding]:
    """The holdings that get a line. One that was replaced is in the history of the line that replaced it."""
    holdings = standing(graph, holder_id, field, now).holdings
    replaced = {id(earlier) for held in holdings if held.state != "corrected" for earlier in held.history}
    worded = (held for held in holdings if held.text or held.born or field == "died")
    shown = (held for held in worded if held.state != "corrected" and id(held) not in replaced)
    return sorted(shown, key=lambda held: held.state != "current")


def _entry(graph: Graph, held: Holding) -> Entry:
    history = (
        Earlier(one.text, one.since, one.until, _quotes(graph, one), _entered(graph, one), _claim_ids(one))
        for one in held.history
    )
    entry = Entry(
        held.named_by.field,
        held.text,
        held.state == "current",
        _quotes(graph, held),
        _claim_ids(held),
        held.since,
        held.until,
        tuple(history),
        held.is_disputed,
        any(one.confirmed_at for one in held.heard),
        generic=_generic(held),
        entered=_entered(graph, held),
        since_text=_as_exact_as_told(held, held.since),
        until_text=_as_exact_as_told(held, held.until),
    )
    if entry.field in ("born", "age"):
        entry = replace(entry, field="born", since=None, since_text="")
    return _as_age(graph, held.named_by, entry) if held.named_by.field == "age" else entry


def _claim_ids(held: Holding) -> tuple[str, ...]:
    return tuple(one.claim.id for one in held.heard)


def _as_age(graph: Graph, claim: Claim, entry: Entry) -> Entry:
    """Word an age as it was told, and give the day. It is not brought up to date."""
    day = graph.local_day(claim.said_at)
    years = day.year - (claim.born.last if claim.born and claim.born.last else day).year
    worded = word_lists(spoken_language(graph) or "en").answers.years_old.format(count=years)
    return replace(entry, value=worded, said_on=day)


def _as_exact_as_told(held: Holding, day: date | None) -> str:
    """Label a day. If no clause gives it, it is the session's, so only its month is shown."""
    for one in held.heard if day else ():
        is_typed_period = not one.claim.turn_id and one.claim.field != "died"
        if one.when and is_typed_period and day in (one.when.first, one.when.last):
            return str(day).removesuffix("-01-01" if day == one.when.first else "-12-31")
        if one.when and day and one.told_day == day:
            if one.when.last is None and (one.claim.said_at.date() - day).days <= RECENT_DAYS and day.day > 1:
                return day.isoformat()[:7]  # "since Friday"
            return interval_label(one.when).removesuffix("–")
    return day.isoformat()[:7] if day else ""


def _entered(graph: Graph, held: Holding) -> Entered | None:
    return next(filter(None, (entered_by(graph, one.claim) for one in reversed(held.heard))), None)


def _generic(held: Holding) -> str | None:
    claim = held.named_by
    if claim.field == "medication" or (claim.field == "substance" and not substance_keys(claim.keys)):
        return generic_in(claim.keys, claim.value)
    return None


def _quotes(graph: Graph, held: Holding) -> tuple[Quote, ...]:
    first = [held.measured_by] if held.measured_by and held.state == "current" else []
    claims = (*first, *(one.claim for one in reversed(held.heard)))
    return tuple(dict.fromkeys(quote_claim(graph, claim) for claim in claims if claim.turn_id))


def _family(graph: Graph, now: datetime) -> Iterator[Relative]:
    holders = dict.fromkeys(
        holder for holder, field in graph.index(ClaimIndex).by_topic if field in FAMILY_FIELDS
    )
    for person in (graph.entities[one] for one in sorted(holders) if one != SELF):
        entries = tuple(one for field in FAMILY_FIELDS for one in entries_of(graph, person.id, field, now))
        if entries and person.kind == "person" and is_kin(person.concept) and person.owner_id == SELF:
            name = describe_entity(graph, person, graph.profile.language or "en", with_death=False)
            yield Relative(person.id, name, entries)

"""What is stored as given. Everything else is derived from these records."""

from collections.abc import Iterable
from datetime import date, datetime
from operator import attrgetter
from typing import Literal, get_args

from msgspec import Struct

from graphcore.model.parse import Language

Role = Literal["patient", "companion", "clinician", "agent", "unknown"]
"""`unknown` is a speaker in an imported file whose role neither the file nor the user has stated."""
SOURCES_OF_FACT: tuple[Role, ...] = ("patient", "companion")
SCREENED_ROLES: tuple[Role, ...] = (*SOURCES_OF_FACT, "unknown")

RiskKind = Literal["harm_done", "suicide", "self_harm", "abuse", "threat", "person_at_risk"]
RISK_KINDS: tuple[RiskKind, ...] = get_args(RiskKind)
"""The most urgent first."""
Timing = Literal["imminent", "current", "earlier"]
"""What a disclosure speaks of: a plan or an act at hand, the present, or a time that is over."""
TIMINGS: tuple[Timing, ...] = get_args(Timing)

FirstKind = Literal["merge", "split", "rename", "redate", "retheme", "pin", "do_not_raise"]
"""The corrections that an export of format 1 can hold."""
BookKind = Literal["include", "leave_out", "arrange"]
"""The choices made for the book. Nothing is derived from them."""
CorrectionKind = Literal[
    FirstKind, "confirm", "reject", "claim", "born", "died", "alive", "role", "no_person", "define",
    "progress", "unplot", "tie", "sex", "relative", BookKind,
]  # fmt: skip
BOOK_KINDS: tuple[CorrectionKind, ...] = get_args(BookKind)
VERDICT_KINDS: tuple[CorrectionKind, ...] = ("confirm", "reject")
ENTERING_KINDS: tuple[CorrectionKind, ...] = ("claim", "born", "died", "alive")
"""Each of these makes a claim of the clinician's own."""
PERSON_KINDS: tuple[CorrectionKind, ...] = (*ENTERING_KINDS, "role", "no_person", "define", "sex", "relative")
"""These have one target: the person whom they are about."""
CHOICES: dict[CorrectionKind, tuple[str, ...]] = {
    "sex": ("female", "male", "unknown"),
    "tie": (
        "parent", "child", "not_parent", "sibling", "mothers_side", "fathers_side",
        "married", "partners", "separated", "divorced", "not_partners",
        "close", "conflict", "distant", "cut_off", "no_bond",
    ),
}  # fmt: skip
"""The kinds whose `name` is one of a fixed list. A tie says what its first target is to its second."""

GoalState = Literal["set", "done", "dropped"]
GOAL_STATES: tuple[GoalState, ...] = get_args(GoalState)
NO_GOAL = "wrong"
"""In place of a state: the words were misread, and set no goal, homework or plan."""


class Profile(Struct, frozen=True):
    id: str
    """The patient's id."""
    language: Language | None = None
    """The language assumed for a turn too short to tell. If None, that of the turn before."""
    timezone: str = "UTC"
    country: str | None = None
    born: date | None = None
    derived_with: str = ""
    """The version of the rules that derived this graph; empty while a turn awaits its analysis."""
    provisional: bool = False
    """Turns have come since the story was last consolidated."""
    stale_from: datetime | None = None
    """The turns from this time on must be extracted again, for example because one came late."""
    reworks: int = 0
    """Counts the writes after which every process must build its indexes of this graph again."""
    clinicians_screened: bool = False
    """False until the turns that version 0.2 only assumed to be a clinician's have been screened."""
    stories_mended: bool = False
    """False until a patient whom version 0.2 stored has been derived again: see story/mending.py."""
    ties: tuple[str, ...] = ()
    """The entities that words like "my wife Jean" joined, in pairs: the role's id, then the name's."""


STATED = ("language", "timezone", "country", "born")
"""The fields of a profile that a caller gives."""
stated_fields = attrgetter(*STATED)


class Turn(Struct, frozen=True, gc=False):
    """One message, verbatim."""

    id: str
    text: str
    said_at: datetime
    """In UTC; the profile's zone gives the patient's own day."""
    arrival: int
    """Counts the patient's turns as they were stored, and breaks ties of `said_at`."""
    role: Role = "patient"
    session: str | None = None
    speaker: str | None = None
    language: Language | None = None
    """The language that most of it is read in. None until parsed, or if it is all in a fourth one."""
    quotes: tuple[str, ...] = ()
    """The ids of the turns that an agent's turn draws on. It is forgotten when any of them is."""
    moves: tuple[str, ...] = ()
    """What an agent's turn did, so that the next one can follow it up and not repeat it."""
    follows_gap: bool = False
    """The turn before it was forgotten, so it is not an answer to the one that now precedes it."""
    unread_languages: tuple[str, ...] = ()
    """ISO 639 codes of its languages other than English, Italian and Spanish. Those words give no facts."""
    role_presumed: bool = False
    """An import took the other of two speakers for the clinician, though nobody said so."""
    relationship: str | None = None
    """What a companion is to the patient, as a concept of data/lexicon/roles.toml: "daughter"."""
    calls: str | None = None
    """What a companion calls the patient: "Mum"."""
    story_id: str | None = None
    """For a story whose words were edited: the id of its first version, which stays the story's id."""

    @property
    def is_screened(self) -> bool:
        """Words are exempt from the risk screen only if they are known to be a clinician's or the agent's."""
        return self.role in SCREENED_ROLES or self.role_presumed


class Flag(Struct, frozen=True):
    """One disclosure of risk. It never decays, and `rebuild` keeps it."""

    id: str
    kind: RiskKind
    turn_id: str
    words: str
    """The part of the turn that discloses the risk."""
    said_at: datetime
    session: str | None = None
    past: bool = False
    """Found in an old transcript, not in a live conversation."""
    acknowledged_by: str | None = None
    acknowledged_at: datetime | None = None
    forget_asked_at: datetime | None = None
    """The patient asked to have these words forgotten; the clinician decides."""
    false_alarm: bool = False
    """The clinician who acknowledged it found no risk, so the turn is no longer withheld."""
    start: int | None = None
    """Where `words` begin in the turn. None in a flag that version 0.2 raised, until it is upgraded."""
    timing: Timing = "current"
    """The classifier's estimate, used only to sort flags."""
    question: str | None = None
    """The question about safety that a short answer replied to, until its turn is forgotten."""
    question_id: str | None = None


def gravest_first(flags: Iterable[Flag]) -> list[Flag]:
    """Open flags before closed ones and live before past, then by what they disclose, then the latest."""

    def rank(flag: Flag) -> tuple[object, ...]:
        gravity = (flag.kind != "harm_done", TIMINGS.index(flag.timing), RISK_KINDS.index(flag.kind))
        closed = flag.acknowledged_at is not None
        return closed, flag.false_alarm, flag.past, gravity, -flag.said_at.timestamp(), flag.id

    return sorted(flags, key=rank)


class Correction(Struct, frozen=True):
    """A clinician's edit of entities, claims, events or topics. docs/claims.md lists those of claims."""

    kind: CorrectionKind
    targets: tuple[str, ...] = ()
    """Ids. A merge keeps the first; a split of an event names tellings, and of an entity, relations too."""
    name: str | None = None
    """For rename; for retheme, a topic's id or a new theme's name; a claim's value, a role, or a meaning."""
    first: date | None = None
    """With `last`: the possible days of an event, a birth or a death, or the time in which a claim held."""
    last: date | None = None
    by: str | None = None
    id: str = ""
    """This and the rest are filled in when the correction is stored."""
    made_at: datetime | None = None
    quotes: tuple[str, ...] = ()
    """The ids of the turns that the targets come from. It is forgotten when any of them is."""
    field: str | None = None
    """For claim, with `amount`: one of `ENTERED_FIELDS`."""
    amount: str | None = None
    word: str | None = None
    """For define: the patient's word, whose meaning is `name`. For relative: their kin term."""
    died: bool = False
    """For relative, with `illness`. Their `first` day is their birth, and their `last` their death."""
    illness: str | None = None
    through: datetime | None = None
    """For a split of an entity: the time of the latest turn. Up to then, only the chosen relations move.

    None in a split that version 0.2 stored, whose new entity also takes the mentions that follow it.
    """
    before: tuple[str, ...] = ()
    """What it replaced in each target: a name, a theme, a time's label or a role's concept.

    It may repeat the words of any turn, so it is emptied whenever a turn is forgotten.
    """
    events: tuple[str, ...] = ()
    """If it names a topic, or joins one to a named one: the events that they had. They take in no others."""


def in_order_made(corrections: Iterable[Correction]) -> list[Correction]:
    """A later one overrides an earlier one."""
    return sorted(corrections, key=attrgetter("made_at", "id"))


class Link(Struct, frozen=True):
    """A patient's key to their own chat. Only its digest is kept."""

    digest: str
    patient_id: str
    made_at: datetime

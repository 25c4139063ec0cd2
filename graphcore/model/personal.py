"""The personal graph: entities joined by ordered relations (Personal Space Graph, section 3)."""

from datetime import datetime
from typing import Literal

from msgspec import Struct

from graphcore.model.parse import Language
from graphcore.model.time import When
from graphcore.model.truth import Role

Act = Literal[
    "inform", "answer", "question", "request", "agreement", "disagreement",
    "greeting", "goodbye", "thanking", "apology", "feedback", "stalling",
]  # fmt: skip
EntityKind = Literal["self", "person", "animal", "place", "organisation", "event", "thing", "unresolved"]
Gender = Literal["Fem", "Masc"]
Status = Literal["happened", "negated", "planned", "hypothetical", "reported"]
Modality = Literal[
    "plan", "intention", "wish", "fear", "dream", "condition", "question", "possibility", "belief",
    "obligation",
]  # fmt: skip
Tense = Literal["past", "present", "future"]


class Unit(Struct, frozen=True, gc=False):
    """A functional unit of a turn, with its ISO 24617-2 dialogue act."""

    id: str
    turn_id: str
    start: int
    end: int
    act: Act
    named: tuple[str, ...] = ()
    """The people it names who take part in no relation of the turn. A later "she" may mean one."""
    is_false: bool = False
    """A clinician marked one of its relations as false, and the graph no longer has that relation."""


class Entity(Struct, frozen=True, gc=False):
    """A person, animal, place or thing in the patient's life: a node of the personal graph."""

    id: str
    name: str
    """The proper name if one is known, else the noun as first said."""
    kind: EntityKind
    aliases: tuple[str, ...] = ()
    concept: str | None = None
    """The lexicon's language-neutral key: "sister" for "sorella" and "hermana" too."""
    proper_name: str | None = None
    owner_id: str | None = None
    """The entity that it belongs to or is a relative of: whose mother, whose car."""
    qualifier: str | None = None
    """What tells it from others of its concept: "older", of two sisters."""
    gender: Gender | None = None
    plural: bool = False
    died: bool = False
    born: When | None = None
    """Worked out from an age: "I am 74"."""
    generic: bool = False
    """It has so far meant no one person of the life: "you need a doctor", a celebrity, either of two Toms."""


def is_person_or_pet(entity: Entity) -> bool:
    """Whether it is someone in the patient's life. The patient's own kind is `self`."""
    return entity.kind in ("person", "animal")


class Excerpt(Struct, frozen=True, gc=False):
    """A stretch of a turn, by its character offsets."""

    turn_id: str
    start: int
    end: int


class Relation(Struct, frozen=True, gc=False):
    """One predicate with its participants: an edge of the personal graph."""

    id: str
    turn_id: str
    order: int
    """Its position among all the patient's relations, from 0."""
    narrative: int
    """How many of the patient's turns had given a relation by then. Decay counts these."""
    said_at: datetime
    role: Role
    language: Language
    start: int
    """With `end`, the clause's character offsets in the turn."""
    end: int
    word: int
    """The content predicate's index in the turn's parse."""
    lemma: str
    predicate: str
    subjects: tuple[str, ...]
    others: tuple[str, ...]
    """The participants that are not subjects, direct objects first."""
    status: Status
    fact: str
    """A key shared by the relations that say the same thing, so that repeating it adds to its weight."""
    concept: str = ""
    """Language-neutral where known: the type of event that its words name, else its verb's concept."""
    passive: bool = False
    """The subjects underwent it."""
    tense: Tense = "present"
    negated: bool = False
    modality: Modality | None = None
    source_id: str | None = None
    """Whose claim it is, if not the patient's."""
    habitual: bool = False
    when: When | None = None
    only_dates: bool = False
    """It was said only to give another relation its time: "two years after WE MARRIED"."""
    superseded_by: str | None = None
    """The later relation that ended, replaced or denied this state. If those words made none, their claim."""
    importance: float = 0.0
    """From 0, a slight remark, to 1, a line that a clinician's short note would have."""
    subject_words: str = ""
    """The subject as said, where the subjects' names would say less: "the pain in my back", "we"."""
    complement: tuple[str, ...] = ()
    """What follows the predicate, as stretches of words: "50 mg of sertraline".

    An item that is one of `others` stands for that entity's name.
    """
    lead_in: Excerpt | None = None
    """The earlier turn's words that it needs: the question that it answers, or the start of its sentence."""
    limits: tuple[str, ...] = ()
    """For a state, the lemmas that confine it to some times, places or circumstances: "on SUNDAYS"."""
    again: bool = False
    """It says that this is a new occasion: "I married again"."""
    corrected_in: Excerpt | None = None
    """The later words that corrected its time."""
    is_fragment: bool = False
    """Its words have no finite verb: "about ten a day"."""

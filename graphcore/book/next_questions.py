"""Suggests what to ask next, from the gaps in the life: its untold years, subjects and people.

A question presumes nothing that was not told, and none is about a subject or a person marked do-not-raise.
"""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from itertools import chain, pairwise, zip_longest
from typing import Literal

from msgspec import Struct

from graphcore.book.chapters import STAGES, stage_at, told_birth
from graphcore.book.contents import Manuscript
from graphcore.book.held_back import marked_entities
from graphcore.clinic.translations import words
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.lexicon.people import is_kin, term_for
from graphcore.extract.milestones import is_named
from graphcore.model.ids import SELF
from graphcore.model.parse import Language
from graphcore.search.discretion import tells_trauma
from graphcore.search.lookups import Links, describe_entity
from graphcore.story.views import in_order
from graphcore.time.years import year_of

GapKind = Literal["birth", "years", "subject", "person", "date"]
Gap = tuple[str, str, dict[str, object]]
"""The keys of its question and of its reason, and the values that fill them."""

SUBJECTS: dict[str, tuple[str, ...]] = {
    "childhood": ("childhood",),
    "school": ("school", "exam"),
    "first_job": ("first_job",),
    "meeting": ("meeting_partner",),
    "wedding": ("wedding",),
    "children": ("child_birth", "parenting"),
    "friends": ("friends",),
    "home": ("moving", "emigration"),
    "pastimes": ("hobby", "sport"),
    "holidays": ("holiday",),
    "celebrations": ("celebration",),
    "food": ("meal",),
    "music": ("entertainment",),
    "pride": ("achievement",),
    "grandchildren": ("grandchild_birth",),
}
"""Each subject with the event types that tell of it."""
NEEDS: dict[str, tuple[str, ...]] = {
    "meeting": ("wife", "husband", "spouse", "partner"),
    "wedding": ("wife", "husband", "spouse"),
    "children": ("son", "daughter"),
    "grandchildren": ("grandson", "granddaughter", "grandchild"),
}
"""These are asked only if the person has spoken of such a relative."""
LONG_GAP = 10
"""In years."""
PASSING_CLAUSES = 2
"""Someone who is in no more clauses than this was only mentioned in passing."""
MOST_QUESTIONS = 10


class NextQuestion(Struct, frozen=True):
    question: str
    """To be put to the person, so it is in their language."""
    why: str
    kind: GapKind


def next_questions(
    manuscript: Manuscript, now: datetime, reader: Language | None = None
) -> list[NextQuestion]:
    """The kinds of gap take turns, each with its widest first. `why` is in the `reader`'s language."""
    asks, whys = words(manuscript.language)["next_questions"], words(reader or manuscript.language)["gaps"]
    finders: dict[GapKind, Iterator[Gap]] = {
        "years": _years(manuscript, year_of(now.date())),
        "subject": _subjects(manuscript),
        "person": _people(manuscript),
        "date": _dates(manuscript),
    }
    found = [
        [
            NextQuestion(asks[ask].format(**values), whys[why].format(**values), kind)
            for ask, why, values in gaps
        ]
        for kind, gaps in finders.items()
    ]
    first = (
        [NextQuestion(asks["birth"], whys["birth"], "birth")] if told_birth(manuscript.graph) is None else []
    )
    return [*first, *filter(None, chain.from_iterable(zip_longest(*found)))][:MOST_QUESTIONS]


def _years(manuscript: Manuscript, today: float) -> Iterator[Gap]:
    """Stages of life with no story, and then long stretches between the stories that there are."""
    events = [one for one in manuscript.graph.events.values() if one.status == "happened"]
    born = told_birth(manuscript.graph)
    if born is not None:
        told = Counter(stage_at(event.position - born) for event in events)
        untold = [stage for stage, age in STAGES.items() if 0 < age < today - born - 2 and not told[stage]]
        yield from ((f"stage_{stage}", f"stage_{stage}", {}) for stage in untold)
    years = sorted(int(one.position) for one in events if born is None or one.position >= born)
    gaps = [
        (first + 1, last - 1) for first, last in pairwise([*years, int(today)]) if last - first > LONG_GAP
    ]
    for first, last in sorted(gaps, key=lambda gap: gap[0] - gap[1]):
        if born is None or stage_at((first + last) / 2 - born) not in untold:
            yield "years", "years", {"first": first, "last": last}


def _subjects(manuscript: Manuscript) -> Iterator[Gap]:
    graph = manuscript.graph
    told = {one for telling in graph.tellings.values() for one in (telling.event_type, *telling.named_types)}
    marked = {graph.entities[one].concept for one in marked_entities(graph)}
    known = {
        one.concept for one in graph.entities.values() if one.owner_id == SELF and manuscript.may_name(one)
    }
    for subject, types in SUBJECTS.items():
        needs = NEEDS.get(subject)
        if told.isdisjoint(types) and (not needs or (known.intersection(needs) and marked.isdisjoint(needs))):
            yield subject, "subject", {}


def _people(manuscript: Manuscript) -> Iterator[Gap]:
    """Those who matter and were mentioned only once."""
    graph, language = manuscript.graph, manuscript.language
    clauses = Counter(one for told in graph.relations.values() for one in {*told.subjects, *told.others})
    for person in manuscript.close_people:
        turn_ids = graph.index(Links).turns(person.id)
        if len(turn_ids) != 1 or clauses[person.id] > PASSING_CLAUSES or tells_trauma(graph, *turn_ids):
            continue
        is_own_kin = person.owner_id == SELF and is_kin(person.concept)
        role = term_for(person.concept or "", language, person.gender) if is_own_kin else None
        your = words(language)["next_questions"]["your_feminine" if person.gender == "Fem" else "your"]
        if name := person.proper_name or (role and your.format(role=role)):
            who = describe_entity(graph, person, language)
            yield "person_died" if person.died else "person", "person", {"name": name, "who": who}


def _dates(manuscript: Manuscript) -> Iterator[Gap]:
    """The happy things that happen once in a life, if nobody said when."""
    graph = manuscript.graph
    for event in sorted((one for one in graph.events.values() if one.event_type != "birth"), key=in_order):
        kind = EVENT_TYPES[event.event_type]
        is_landmark = (
            kind.frequency != "often" and kind.valence > 0 and is_named(graph.tellings[event.telling_ids[0]])
        )
        if (
            is_landmark
            and event.status == "happened"
            and event.dated in ("guessed", "unknown")
            and manuscript.may_tell(event)
        ):
            yield "date", "date", {"words": manuscript.title(event).rstrip(".")}

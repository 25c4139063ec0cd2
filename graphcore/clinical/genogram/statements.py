"""Reads what was said outright about two people, and what clinicians entered about them.

The who's-who knows that Tom is "my son". That he married Priya, or is close to his sister, is in the
relations. The phrases are in data/LANGUAGE/kinship.toml. Nothing is inferred from a story or its mood.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import product
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct

from graphcore.clinical.entered import Entered, entered_in
from graphcore.clinical.phrases import Stretch
from graphcore.data.files import read_data
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.lexicon.people import is_kin, people, role_named, roles
from graphcore.extract.lexicon.table import key
from graphcore.extract.milestones import CHILDREN, PARENTS, is_partner
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import Language
from graphcore.model.personal import Entity, Gender, Relation
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.model.truth import in_order_made
from graphcore.search.lookups import quote
from graphcore.search.results import Quote

TIE_OF_ROLE = {
    **dict.fromkeys(("mother", "father"), "parent"),
    **dict.fromkeys(("daughter", "son", "child", "girl", "boy"), "child"),
    **dict.fromkeys(("sister", "brother"), "sibling"),
    **dict.fromkeys(("wife", "husband"), "married"),
    **dict.fromkeys(("girlfriend", "boyfriend"), "partners"),
}
"""What "A is B's …" makes A to B."""
PARTNERS = ("wife", "husband", "spouse", "partner", "girlfriend", "boyfriend", "ex-wife", "ex-husband", "ex")


class Phrases(Struct, frozen=True):
    whose: str
    owner: str
    own: str
    ours: str
    being: str
    pronouns: dict[Gender, str]
    sides: dict[str, str]
    couples: dict[str, str]
    bonds: dict[str, str]
    denied_bonds: dict[str, str]
    changes: dict[str, str]
    limits: dict[str, str]


class Statement(NamedTuple):
    """What one person is to another. `tie` is one of `CHOICES["tie"]`, as a clinician would enter it."""

    tie: str
    one: str
    other: str
    """Empty if the words name nobody else: "I got divorced", "my parents argue"."""
    quotes: tuple[Quote, ...] = ()
    entered: Entered | None = None
    year: str = ""
    role: str = ""
    """The concept of the kin term by which it was said."""


def phrases(language: Language) -> Phrases:
    return read_data(f"{language}/kinship", Phrases)


def find(pattern: str, text: str) -> re.Match[str] | None:
    """Search folded text for whole words."""
    return re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text)


def any_alias(person: Entity) -> str:
    """A pattern for the words by which someone was called."""
    return f"(?:{'|'.join(re.escape(fold(alias)) for alias in person.aliases)})"


def year_of(when: When | None) -> str:
    """The year, with "~" if it may be the one before. Empty if the time is any vaguer."""
    first, last = when.days if when and when.days else (None, None)
    if not (first and last) or last.year - first.year > 1:
        return ""
    return str(last.year) if first.year == last.year else f"~{(first + (last - first) / 2).year}"


def entered_statements(graph: Graph) -> Iterator[Statement]:
    """The `tie` corrections, the latest last."""
    kept = graph.index(EntityCorrections).kept
    for made in in_order_made(one for one in graph.corrections.values() if one.kind == "tie"):
        pair = list(dict.fromkeys(map(kept, made.targets)))
        if len(pair) == 2:
            year = year_of(When(made.first, made.last, "corrected"))
            yield Statement(made.name or "", pair[0], pair[1], entered=entered_in(graph, made), year=year)


def told_relations(graph: Graph, now: datetime) -> list[Relation]:
    """The relations that had been asserted or denied by then, in order. A plan or a fear is neither."""
    told = (one for one in graph.relations.values() if one.said_at <= now and one.modality is None)
    return sorted((one for one in told if one.status in ("happened", "negated")), key=attrgetter("order"))


def told_statements(
    graph: Graph, relations: Sequence[Relation], everyone: dict[str, Entity]
) -> Iterator[Statement]:
    """What those relations say of `everyone`, who are the people by their ids."""
    for relation in relations:
        subjects, others = (
            [one for one in ids if one in everyone] for ids in (relation.subjects, relation.others)
        )
        if not (subjects or others):
            continue
        clause = fold(graph.turns[relation.turn_id].text[relation.start : relation.end])
        found = [
            *_sides(relation, clause, [everyone[one] for one in (*subjects, *others)]),
            *_kin(relation, clause, subjects, everyone),
            *_ours(graph, relation, clause, everyone),
        ]
        if tie := _tie_in(relation, clause, any(everyone[one].died for one in (*subjects, *others))):
            is_event = relation.tense == "past" and tie in phrases(relation.language).couples
            year = year_of(relation.when) if is_event else ""
            found += [
                Statement(tie, *pair, year=year) for pair in _pairs(relation, subjects, others, everyone)
            ]
        yield from (one._replace(quotes=(quote(graph, relation),)) for one in found)


def tellers_parent(graph: Graph, everyone: dict[str, Entity]) -> Iterator[Statement]:
    """A partner who was joined to a teller's "Dad" is still that teller's parent."""
    for partner in _only_partner(everyone):
        if any(role and role.concept in PARENTS for role in map(role_named, partner.aliases)):
            tellers = {turn.speaker for turn in graph.turns.values() if turn.relationship in CHILDREN}
            children = (one for one in everyone.values() if one.concept in CHILDREN and one.owner_id == SELF)
            yield from (
                Statement("parent", partner.id, one.id) for one in children if tellers & {*one.aliases}
            )


def _only_partner(everyone: dict[str, Entity]) -> list[Entity]:
    """The patient's partner or their child's other parent, if no other was ever told of. Else nobody."""
    found = [
        one
        for one in everyone.values()
        if is_partner(one.concept, everyone.get(one.owner_id or ""))
        or (one.owner_id == SELF and one.concept in (*PARTNERS, *roles()["ex"].includes))
    ]
    return found if len(found) == 1 and not (found[0].concept or "").startswith("ex") else []


def _sides(relation: Relation, clause: str, mentioned: list[Entity]) -> Iterator[Statement]:
    sides = phrases(relation.language).sides
    told = {
        side: pattern for side, pattern in sides.items() if find(pattern.replace("{role}", r"\w+"), clause)
    }
    for person in (one for one in mentioned if one.owner_id == SELF and one.aliases and is_kin(one.concept)):
        for side, pattern in told.items():
            if find(pattern.replace("{role}", any_alias(person)), clause):
                yield Statement(side, person.id, SELF)


def _kin(
    relation: Relation, clause: str, subjects: list[str], everyone: dict[str, Entity]
) -> Iterator[Statement]:
    """Read "Tom is Anna's son", where the relation's predicate is the kin term."""
    role = people(relation.language, owned=True).get(key(relation.lemma))
    if relation.negated or not (role and role.concept in TIE_OF_ROLE):
        return
    word = re.escape(fold(relation.lemma))
    if found := find(phrases(relation.language).whose.replace("{role}", rf"{word}s?"), clause):
        owner = next(filter(None, found.groups())).split()
        named = [one for one in everyone.values() if fold(one.proper_name or "") in owner]
        by_role = [
            one for one in everyone.values() if one.owner_id == SELF and {*map(fold, one.aliases)} & {*owner}
        ]
        if len(owners := named or by_role) == 1:
            for subject in subjects:
                yield Statement(TIE_OF_ROLE[role.concept], subject, owners[0].id, role=role.concept)


def _ours(graph: Graph, relation: Relation, clause: str, everyone: dict[str, Entity]) -> Iterator[Statement]:
    """Read "my wife and our son": "our" child is also the partner's who is named, or the only one's."""
    ours = phrases(relation.language).ours
    mentioned = (everyone[one] for one in (*relation.subjects, *relation.others) if one in everyone)
    children = [
        one
        for one in mentioned
        if one.owner_id == SELF and TIE_OF_ROLE.get(one.concept or "") == "child"
        if find(ours.replace("{role}", any_alias(one)), clause)
    ]
    if not children:
        return
    text = graph.turns[relation.turn_id].text
    sentence = next((fold(one.said) for one in Stretch(text).sentences() if relation.start < one.end), "")
    partners = [
        one
        for one in everyone.values()
        if one.owner_id == SELF and one.concept in PARTNERS and find(any_alias(one), sentence)
    ] or (_only_partner(everyone) if relation.role == "patient" else [])
    if len(partners) == 1 and not relation.negated:
        yield from (Statement("parent", partners[0].id, child.id) for child in children)


def _tie_in(relation: Relation, clause: str, is_with_the_dead: bool) -> str | None:
    """The tie that the predicate names. A bond in the past tense counts only with someone who has died."""
    known, predicate = phrases(relation.language), fold(relation.predicate)
    if not _any_tie(relation.language).search(predicate):
        return None
    tables = [] if relation.negated else [known.couples]
    if not (relation.superseded_by and not is_with_the_dead) and not find(known.limits["bonds"], clause):
        if relation.tense == "present":
            tables.append(known.denied_bonds if relation.negated else known.bonds)
        elif is_with_the_dead and not relation.negated:
            tables.append({"close": known.bonds["close"]})
        tables += [] if relation.negated else [known.changes]
    return next((tie for table in tables for tie, pattern in table.items() if find(pattern, predicate)), None)


@cache
def _any_tie(language: Language) -> re.Pattern[str]:
    """One pattern for all the phrases, since few relations have any."""
    known = phrases(language)
    tables = (known.couples, known.bonds, known.denied_bonds, known.changes)
    return re.compile("|".join(pattern for table in tables for pattern in table.values()))


def _pairs(
    relation: Relation, subjects: list[str], others: list[str], everyone: dict[str, Entity]
) -> list[tuple[str, str]]:
    """Who is tied: the subject with the people right after the predicate, or else the two subjects."""
    if len(subjects) == 1 and others and others != subjects:
        start = fold(" ".join(relation.complement[:1]))
        names = (others[0], *everyone[others[0]].aliases)
        # A preposition stands apart from a pronoun that is replaced by its person.
        is_after_preposition = " " not in start and relation.complement[1:2] == (others[0],)
        follows = (
            others[0] == SELF
            or not start
            or is_after_preposition
            or any(fold(name) in start for name in names)
        )
        return list(product(subjects, others)) if follows and relation.others[0] == others[0] else []
    if len(relation.subjects) == len(subjects) == 2 and not others:
        return [(subjects[0], subjects[1])]
    if len(subjects) == len(relation.subjects) == 1:
        return [(subjects[0], "")]
    return []

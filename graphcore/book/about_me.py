"""The one-page "About me" for care staff: the person's people, work, places, likes and subjects to avoid.

It has nothing about health, and nothing that the book holds back except the subjects to avoid. Where a
reading may be wrong, it gives the person's own sentence.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import filterfalse
from textwrap import shorten
from typing import Literal

from msgspec import Struct

from graphcore.book.choices import made
from graphcore.book.contents import LONGEST_LINE, Manuscript
from graphcore.book.held_back import marked_entities
from graphcore.book.speech import sentences_around, tidy
from graphcore.claims.resolver import Holding
from graphcore.claims.standing import standing
from graphcore.clinic.translations import words
from graphcore.extract.event_types import EVENT_TYPES, event_words
from graphcore.extract.grammar import grammar_of
from graphcore.extract.lexicon.people import is_kin
from graphcore.extract.milestones import is_named
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Field
from graphcore.model.ids import SELF, kind_of, turn_of
from graphcore.model.parse import Language
from graphcore.model.sessions import is_story
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.search.lookups import Links, describe_entity
from graphcore.story.corrections import telling_of
from graphcore.story.views import in_order

SectionName = Literal["people", "work", "places", "likes", "memories", "avoid"]

MOST_LINES: dict[SectionName, int] = {"people": 8, "work": 3, "places": 5, "likes": 5, "memories": 4}
"""So that it fits one page. No subject to avoid is ever cut."""
WORK_TYPES = ("first_job", "new_job", "own_business", "promotion", "work")
HAPPY_TYPES = (
    "meeting_partner", "engagement", "wedding", "celebration", "pet", "holiday", "outing", "hobby", "sport",
    "entertainment", "achievement", "child_birth", "grandchild_birth",
)  # fmt: skip
HAPPY = 0.3
"""The valence from which a memory is offered as something to talk about."""


class AboutLine(Struct, frozen=True):
    text: str
    turn_id: str | None = None
    """Where it was said, unless it was entered or comes from several turns."""


class AboutSection(Struct, frozen=True):
    name: SectionName
    title: str
    lines: list[AboutLine]


class MaybeSame(Struct, frozen=True):
    """Two people who may be one. A `merge` correction of `ids` joins them."""

    ids: list[str]
    labels: list[str]


class AboutMe(Struct, frozen=True):
    name: str
    language: Language
    born: str
    """The day or the year, as `EventView.time`. Empty if it was not told."""
    sections: list[AboutSection]
    maybe_same: list[MaybeSame]


def about_me(manuscript: Manuscript, now: datetime) -> AboutMe:
    graph, language = manuscript.graph, manuscript.language
    pairs = [
        MaybeSame([one.id for one in pair], [describe_entity(graph, one, language) for one in pair])
        for pair in manuscript.likely_pairs
    ]
    found: dict[SectionName, Iterable[AboutLine]] = {
        "people": _people(manuscript, pairs),
        "work": _work(manuscript, now),
        "places": _places(manuscript, now),
        "likes": _likes(manuscript, now),
        "memories": _memories(manuscript),
        "avoid": _to_avoid(manuscript),
    }
    sections, shown = [], set[str]()
    for name, lines in found.items():
        kept: list[AboutLine] = []
        for line in lines:
            key = fold(line.text).strip(".")
            if key and (name == "avoid" or (len(kept) < MOST_LINES[name] and key not in shown)):
                shown.add(key)
                kept.append(AboutLine(line.text[0].upper() + line.text[1:], line.turn_id))
        sections.append(
            AboutSection(name, words(language)["about_me_sections"][name], list(dict.fromkeys(kept)))
        )
    return AboutMe(graph.patient_id, language, _born(manuscript), sections, pairs)


def _people(manuscript: Manuscript, pairs: list[MaybeSame]) -> Iterator[AboutLine]:
    """Those who may be one share a line. A bare "Sister" tells staff little, so it only fills spare room."""
    may_be = words(manuscript.language)["doubts_of_place"]["may_be"]
    paired = {one for pair in pairs for one in pair.ids}
    for one in sorted(
        manuscript.close_people, key=lambda one: not (one.proper_name or one.died or one.id in paired)
    ):
        if one.id not in paired:
            yield AboutLine(describe_entity(manuscript.graph, one, manuscript.language))
        for pair in (pair for pair in pairs if one.id in pair.ids):
            others = " / ".join(other.labels[1] for other in pairs if other.ids[0] == pair.ids[0])
            yield AboutLine(f"{pair.labels[0]}, {may_be.format(names=others)}")


def _born(manuscript: Manuscript) -> str:
    graph = manuscript.graph
    if graph.profile.born:
        return graph.profile.born.isoformat()
    born = graph.entities[SELF].born if SELF in graph.entities else None
    if not (born and born.first and born.last) or born.source == "age" or born.first.year != born.last.year:
        return ""
    return born.first.isoformat() if born.first == born.last else str(born.first.year)


def _held(manuscript: Manuscript, field: Field, now: datetime) -> list[Holding]:
    """What holds or held in a field, unless the words for it are held back. What holds now comes first."""
    holdings = standing(manuscript.graph, SELF, field, now).holdings
    told = [held for held in holdings if held.text and held.state not in ("denied", "corrected")]
    printed = [
        held
        for held in told
        if not (claim := held.named_by).turn_id or manuscript.may_print(claim.turn_id, claim.start, claim.end)
    ]
    return sorted(printed, key=lambda held: (not _is_confirmed(held), held.state != "current"))


def _is_confirmed(held: Holding) -> bool:
    return any(one.confirmed_at for one in held.heard)


def _values(manuscript: Manuscript, holdings: Iterable[Holding]) -> Iterator[AboutLine]:
    """What a carer entered or confirmed as it stands, and the rest in the person's own sentence."""
    for held in holdings:
        claim = held.named_by
        if _is_confirmed(held) or not claim.turn_id:
            yield AboutLine(held.text, claim.turn_id or None)
        elif words_said := _sentence(manuscript, claim.turn_id, claim.start, claim.end):
            yield AboutLine(words_said, claim.turn_id)


def _sentence(manuscript: Manuscript, turn_id: str, start: int, end: int) -> str:
    """The sentence that holds those words or, if that is too long for the page, those words alone."""
    text = manuscript.graph.turns[turn_id].text
    sentence = tidy(text[slice(*sentences_around(text, start, end))], manuscript.language)
    said = sentence if len(sentence) <= LONGEST_LINE else _short(tidy(text[start:end], manuscript.language))
    return said and manuscript.credited(said, turn_id)


def _short(text: str) -> str:
    return shorten(text, LONGEST_LINE, placeholder="…").rstrip(",;")


def _work(manuscript: Manuscript, now: datetime) -> Iterator[AboutLine]:
    """The jobs that were confirmed or told in a story about work, and then the events of a working life."""
    graph = manuscript.graph

    def is_about_work(held: Holding) -> bool:
        claim = held.named_by
        tellings = graph.index(ByTurn).tellings(claim.turn_id)
        around = (one for one in tellings if one.start < claim.end and claim.start < one.end)
        return any(one.event_type in WORK_TYPES for one in around)

    jobs = [
        held for held in _held(manuscript, "occupation", now) if _is_confirmed(held) or is_about_work(held)
    ]
    yield from _values(manuscript, jobs)
    quoted = {held.named_by.turn_id for held in jobs}
    events = [
        one for one in graph.events.values() if one.event_type in WORK_TYPES and one.status == "happened"
    ]
    for event in sorted(events, key=lambda one: (WORK_TYPES.index(one.event_type), in_order(one))):
        if (turn_id := turn_of(event.telling_ids[0])) not in quoted and manuscript.may_tell(event):
            yield AboutLine(manuscript.credited_title(event), turn_id)


def _places(manuscript: Manuscript, now: datetime) -> Iterator[AboutLine]:
    """Where the person was born, and has lived."""
    born = [held for held in _held(manuscript, "born", now) if not held.born]
    places = [*born, *_held(manuscript, "lives_in", now)]
    for held in places:
        if any(other.text.startswith(f"{held.text},") for other in places):
            continue
        if held.named_by.is_name or _is_confirmed(held) or held.text[0].isupper():
            label = words(manuscript.language)["about_me"]["birthplace"] if held in born else "{place}"
            yield AboutLine(
                label.format(place=manuscript.names.get(held.text, held.text)), held.named_by.turn_id or None
            )


def _likes(manuscript: Manuscript, now: datetime) -> Iterator[AboutLine]:
    """A pastime that is over is listed too, since it is still good to talk about, unless it was denied."""

    def is_denied(held: Holding) -> bool:
        relation = manuscript.graph.relations.get(held.named_by.relation_id or "")
        return bool(relation and relation.negated) and not _is_confirmed(held)

    yield from _values(manuscript, filterfalse(is_denied, _held(manuscript, "interest", now)))
    yield from _tastes(manuscript)


def _tastes(manuscript: Manuscript) -> Iterator[AboutLine]:
    """The sentences of the stories that say what the person likes or cannot stand, other than a relative."""
    graph = manuscript.graph
    for turn in filter(is_story, graph.index(ByTurn).turns):
        for told in graph.index(ByTurn).relations(turn.id):
            grammar = grammar_of(told.language)
            verb = fold(told.lemma)
            whose = (*told.subjects, *(told.others if verb in grammar.experiencer else ()))
            if verb not in grammar.frames["like"] or told.tense != "present" or SELF not in whose:
                continue
            liked = (graph.entities[one] for one in (*told.subjects, *told.others) if one != SELF)
            is_printed = manuscript.may_print(turn.id, *sentences_around(turn.text, told.start, told.end))
            if is_printed and not any(is_kin(one.concept) for one in liked):
                yield AboutLine(_sentence(manuscript, turn.id, told.start, told.end), turn.id)


def _memories(manuscript: Manuscript) -> Iterator[AboutLine]:
    """Happy events that someone pinned, or whose own words name a happy occasion. A guess could hurt."""
    graph = manuscript.graph
    happy = [
        event
        for event in graph.events.values()
        if event.status == "happened" and event.valence >= HAPPY
        if event.pinned
        or (event.event_type in HAPPY_TYPES and is_named(graph.tellings[event.telling_ids[0]]))
    ]
    for event in sorted(happy, key=lambda one: (not one.pinned, -one.valence, one.id)):
        if manuscript.may_tell(event):
            yield AboutLine(manuscript.credited_title(event), turn_of(event.telling_ids[0]))


def _to_avoid(manuscript: Manuscript) -> Iterator[AboutLine]:
    graph = manuscript.graph
    for entity_id in marked_entities(graph):
        yield AboutLine(describe_entity(graph, graph.entities[entity_id], manuscript.language))
    for mark in made(graph, "do_not_raise"):
        themes = [graph.topics[one] for one in mark.targets if one in graph.topics]
        yield from (AboutLine(topic.name) for topic in themes)
        for target in () if themes else mark.targets:
            if kind_of(target) == "event" and (told := graph.tellings.get(telling_of(target))):
                yield AboutLine(_subject(manuscript, told), told.turn_id)
            elif kind_of(target) == "event" and (turn := graph.turns.get(turn_of(target))):
                flagged = graph.index(ByTurn).flags(turn.id)
                private = words(manuscript.language)["about_me"]["private_matter"]
                yield AboutLine(private if flagged else _short(turn.text), turn.id)


def _subject(manuscript: Manuscript, told: Telling) -> str:
    """An event's title. A disclosure is not quoted to staff: they are told only what kind of thing it is."""
    graph = manuscript.graph
    event = graph.index(Links).event(told.id)
    turn_ids = {told.turn_id, *map(turn_of, event.telling_ids if event else ())}
    if any(not flag.false_alarm for one in turn_ids for flag in graph.index(ByTurn).flags(one)):
        return words(manuscript.language)["about_me"]["private_matter"]
    if EVENT_TYPES[told.event_type].trauma and not (event and event.summary in manuscript.titles):
        return event_words(manuscript.language).labels[told.event_type]
    return _short(manuscript.title(event) if event else told.summary)

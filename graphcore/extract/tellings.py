"""Cut a turn into tellings: runs of units about one episode, each with a core relation."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Protocol

import numpy as np
from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES, SMALL_TALK, Reading, classify
from graphcore.extract.time.find import TimeExpression
from graphcore.extract.time.settings import TimeSettings
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, derived_id
from graphcore.model.parse import Parse
from graphcore.model.personal import Relation, Unit
from graphcore.model.story import Telling
from graphcore.model.text import fold
from graphcore.model.truth import SOURCES_OF_FACT, Turn
from graphcore.model.vectors import pack, unpack
from graphcore.story.elements import (
    find_anchor_terms,
    find_contrasts,
    find_elements,
    find_entities,
    find_keywords,
    find_terms,
    mean_vector,
    says_again,
)
from graphcore.story.milestones import BIRTHS, is_milestone
from graphcore.story.own_time import borrowed_time, own_time
from graphcore.story.summary import summarise
from graphcore.story.wording import Wording
from graphcore.story.years import bounds

TELLING_ACTS = ("inform", "answer")
NARRATIVE_WORDS = 70
"""In a longer turn, days and weeks pass within one episode."""
ANECDOTE_WORDS = 18
ANECDOTE_DOUBT = 0.65
EPISODE_YEARS = 2.0
CHATTER = 0.5
"""From this probability of small talk, a run is no telling unless it recalls something."""
PLAINLY = 0.7
"""Words with no relation, time or named event are a scrap of speech, unless this sure of their type."""
FRAGMENT_WORDS = 2
"""A run with no relation needs so many content words."""


TELLS = 0.45
"""With no more words than that, a run adrift is a scrap of talk unless its type is this probable."""
NAMED = 0.7
"""The share of the odds that goes to a milestone which the core names outright."""


class Extracted(Protocol):
    @property
    def units(self) -> Sequence[Unit]: ...
    @property
    def relations(self) -> Sequence[Relation]: ...
    @property
    def times(self) -> Sequence[TimeExpression]: ...
    @property
    def mentions(self) -> Mapping[int, Sequence[str]]: ...


def find_tellings(
    graph: Graph, turn: Turn, parse: Parse, extraction: Extracted, times: TimeSettings
) -> list[Telling]:
    """The main telling first. Small talk gives none."""
    if turn.role not in SOURCES_OF_FACT:
        return []
    wording = Wording(graph, turn, parse, extraction.relations, extraction.mentions, extraction.times)
    spans = ((unit, range(wording.at(unit.start), wording.at(unit.end))) for unit in extraction.units)
    units = [span for unit, span in spans if span and (unit.act in TELLING_ACTS or _relations(wording, span))]
    runs = sorted(_episodes(wording, units), key=lambda run: -_bulk(wording, run))
    tellings: list[Telling] = []
    for run in runs:
        tellings.extend(filter(None, [_telling(wording, run, len(tellings), times)]))
    return tellings


def _relations(wording: Wording, span: range) -> list[Relation]:
    return [
        relation
        for relation in wording.relations
        if relation.word in span and relation.word not in wording.elsewhere
    ]


def _bulk(wording: Wording, run: Sequence[range]) -> int:
    """In steps, so that of two runs of about one size the first is the main one."""
    return sum(index in wording.content for unit in run for index in unit) // 12


def _episodes(wording: Wording, units: Sequence[range]) -> list[list[range]]:
    runs: list[list[range]] = []
    told: list[Relation] = []
    for unit in units:
        leads = [relation for relation in _relations(wording, unit) if wording.is_main(relation.word)]
        if not runs or (leads and told and _moves_on(wording, told, leads[0], unit)):
            runs.append([])
            told = []
        runs[-1].append(unit)
        told.extend(leads)
    return runs


def _moves_on(wording: Wording, told: Sequence[Relation], lead: Relation, unit: range) -> bool:
    """Another time is told, or another milestone."""
    narrative = len(wording.words) > NARRATIVE_WORDS
    named = wording.named(lead.word)
    before = next((relation.when for relation in told if relation.when and relation.when.days), None)
    if before and lead.when and lead.when.days and any(index in wording.timing for index in unit):
        (first, last), (earlier_first, earlier_last) = bounds(lead.when), bounds(before)
        gap = max(first - earlier_last, earlier_first - last)
        if not named and "present" in (lead.tense, told[0].tense):
            return False
        return gap > EPISODE_YEARS and lead.when.source != "relative" if narrative else gap > 0
    if narrative or not named or EVENT_TYPES[named].frequency != "once" or lead.status != "happened":
        return False
    milestones = {(kind, relation.subjects) for relation in told if (kind := wording.named(relation.word))}
    known = {*lead.subjects, *lead.others}
    return bool(milestones) and not any(kind == named and known.intersection(who) for kind, who in milestones)


def _telling(wording: Wording, units: Sequence[range], rank: int, times: TimeSettings) -> Telling | None:
    span = range(units[0].start, units[-1].stop)
    relations = _relations(wording, span)
    content = [index for index in span if index in wording.content]
    if not relations and len(content) < FRAGMENT_WORDS:
        return None
    reading = _read(wording, span)
    if (
        not relations
        and not any(index in wording.timing or wording.named(index) for index in span)
        and reading.probabilities[reading.event_type] < PLAINLY
    ):
        return None
    if reading.probabilities[SMALL_TALK] >= CHATTER and not _recalls(wording, relations):
        return None
    if (
        len(content) <= FRAGMENT_WORDS
        and max(reading.probabilities.values()) < TELLS
        and _adrift(wording, span)
    ):
        return None
    anecdote = len(span) > ANECDOTE_WORDS and any(map(_took_place, relations))
    relations.sort(
        key=lambda told: (anecdote and _is_aside(wording, told), -_centrality(wording, told, reading, span))
    )
    core = relations[0] if relations else None
    odds = _odds(wording, span, reading, core)
    whole = len(span) == len(wording.words)
    vector = unpack(wording.parse.vector)[0] if whole else mean_vector(wording, span)
    elements = find_elements(wording, span, core)
    start = wording.words[span.start].start
    return Telling(
        id=derived_id("telling", wording.turn.id, start),
        turn_id=wording.turn.id,
        start=start,
        end=wording.words[span.stop - 1].end,
        relation_ids=tuple(relation.id for relation in relations),
        event_type=max(odds, key=odds.__getitem__),
        valence=float(reading.valence),
        vector=pack(vector),
        rank=rank,
        summary=summarise(wording, units, core, vector),
        type_odds=np.array(list(odds.values()), dtype="<f2").tobytes(),
        entity_ids=find_entities(wording, span),
        when=own_time(wording, span, core, times),
        borrowed_time=borrowed_time(wording, span),
        named_types=_named_types(wording, span),
        terms=find_terms(wording, span),
        anchor_terms=find_anchor_terms(wording, span),
        nouns=find_terms(
            wording, [index for index in span if wording.words[index].upos in ("NOUN", "PROPN")]
        ),
        keywords=find_keywords(wording, span),
        elements=elements.words,
        element_codes=elements.codes,
        element_vectors=elements.vectors,
        language=wording.parse.language,
        contrasts=find_contrasts(wording, span if len(span) <= ANECDOTE_WORDS else (), core),
        again=says_again(wording, span),
    )


def _read(wording: Wording, span: range) -> Reading:
    """Without the events that only give the time: "the day the king died" tells of no death."""
    kept = sorted(set(span) - wording.elsewhere) or list(span)
    words = tuple(wording.words[index] for index in kept)
    return classify(replace(wording.parse, words=words, vectors=pack(wording.vectors[kept])), 0, len(kept))


def _odds(wording: Wording, span: range, reading: Reading, core: Relation | None) -> dict[str, float]:
    """The probability of each type, given that this is no small talk and what its core names."""
    # The head is surer of an anecdote than it has reason to be: most tell of several things.
    power = ANECDOTE_DOUBT if len(span) > ANECDOTE_WORDS else 1.0
    odds = {name: chance**power + 1e-6 for name, chance in reading.probabilities.items()} | {SMALL_TALK: 0.0}
    named = wording.named(core.word) if core else None
    if core and named == "birth":
        born_self = core.subjects == (SELF,) and core.concept == "birth"
        named = "birth" if born_self else max(BIRTHS[1:], key=odds.__getitem__)
    share = NAMED if named and is_milestone(named) else 0.0
    total = sum(odds.values())
    return {name: (1 - share) * chance / total + share * (name == named) for name, chance in odds.items()}


def _adrift(wording: Wording, span: range) -> bool:
    """It has no time, and neither the patient nor anyone or anything of theirs."""
    known = any(entity.owner_id or entity.proper_name for index in span for entity in wording.entities(index))
    own = any(SELF in (*told.subjects, *told.others) for told in _relations(wording, span))
    return not (known or own) and wording.timing.isdisjoint(span)


def _named_types(wording: Wording, span: range) -> tuple[str, ...]:
    """Without "a wedding" and "weddings", which are anybody's."""
    words = wording.words
    vague = {word.head for word in words if word.feats.get("Definite") == "Ind"}
    vague.update(i for i in span if words[i].upos == "NOUN" and fold(words[i].text) != fold(words[i].lemma))
    named = (wording.named(index) for index in span if index not in wording.elsewhere and index not in vague)
    return tuple(dict.fromkeys(filter(None, named)))


def _recalls(wording: Wording, relations: Sequence[Relation]) -> bool:
    """Something happened, to the patient or at a time."""
    past = (
        told
        for told in relations
        if told.tense == "past" and told in map(wording.clause_of.__getitem__, wording.content)
    )
    return any(told.when or SELF in (*told.subjects, *told.others) for told in past)


def _took_place(relation: Relation) -> bool:
    return relation.status == "happened" and relation.tense == "past"


def _is_aside(wording: Wording, relation: Relation) -> bool:
    """In a story of what happened, what did not is seldom the point, but for "we never married"."""
    return relation.status != "happened" and not (
        wording.named(relation.word) and wording.is_main(relation.word)
    )


def _centrality(wording: Wording, relation: Relation, reading: Reading, span: range) -> float:
    """The core names the event, carries its time, is a main clause in the past, and opens the telling."""
    words = (index for index in span if wording.clause_of[index] is relation and index not in wording.timing)
    names = max(
        (reading.probabilities[kind] for index in words if (kind := wording.named(index))), default=0.0
    )
    timed = relation.when is not None and relation.tense != "present"
    # In "I'm afraid I'll be sacked", what is feared is the event, and it is no fact.
    frames = any(
        told.status in ("hypothetical", "planned")
        and word.head == relation.word
        and word.dep in ("ccomp", "xcomp")
        for told in wording.relations
        for word in [wording.words[told.word]]
    )
    opening = next(end for _, end in wording.parse.sentences if end > span.start)
    return (
        3 * sqrt(names)
        + 1.0 * timed
        + 1.0 * wording.is_main(relation.word)
        + 1.5 * (relation.tense == "past")
        + 0.5 * (relation.word in wording.content)
        + 1.0 * (relation.word < opening)
        - 3.0 * frames
        - min(2.0, (relation.word - span.start) / 12)
    )

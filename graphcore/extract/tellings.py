"""Makes a telling of each of a turn's episodes and remarks: its core relation, type, valence and terms."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import Protocol

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from graphcore.extract.annotated_turn import NOMINAL, AnnotatedTurn
from graphcore.extract.asides import find_asides
from graphcore.extract.elements import (
    borrowed_time,
    find_anchor_terms,
    find_contrasts,
    find_elements,
    find_entities,
    find_keywords,
    find_terms,
    mean_vector,
    own_time,
)
from graphcore.extract.episodes import (
    Before,
    Episode,
    between_episodes,
    find_episodes,
    opening_chance,
    opening_features,
)
from graphcore.extract.event_types import EVENT_TYPES, SMALL_TALK, EventPrediction, classify, may_be_trauma
from graphcore.extract.lexicon.vocabulary import says_again
from graphcore.extract.milestones import BIRTHS, TYPE_NUMBERS, is_milestone
from graphcore.extract.recalled import find_recalled
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.summary import summarise
from graphcore.extract.tagger import FactSpan
from graphcore.extract.titles import title_of
from graphcore.extract.tree import VERBAL, Tree
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, derived_id
from graphcore.model.parse import Parse
from graphcore.model.personal import Relation, Unit
from graphcore.model.sessions import same_speaker
from graphcore.model.story import Telling
from graphcore.model.time import is_aside
from graphcore.model.truth import Turn
from graphcore.model.vectors import pack, unpack
from graphcore.time.find import TimeExpression
from graphcore.time.settings import TimeSettings

TELLING_ACTS = ("inform", "answer")
ANECDOTE_WORDS = 18
"""A passage of more words than this is treated as an anecdote, which may tell of several things."""
ANECDOTE_DOUBT = 0.65
LIKELY_SMALL_TALK, CLEAR_TYPE = 0.5, 0.9
SIZE_STEP_WORDS = 12
NAMED_TYPE_SHARE = 0.7
"""The share of the probability that goes to a milestone which the core relation names."""


class Extracted(Protocol):
    @property
    def units(self) -> Sequence[Unit]: ...
    @property
    def relations(self) -> Sequence[Relation]: ...
    @property
    def times(self) -> Sequence[TimeExpression]: ...
    @property
    def spans(self) -> Sequence[FactSpan]: ...
    @property
    def mentions(self) -> Mapping[int, Sequence[str]]: ...
    @property
    def tree(self) -> Tree | None: ...


def find_tellings(
    graph: Graph,
    turn: Turn,
    parse: Parse,
    extraction: Extracted,
    exchange: Sequence[Turn],
    settings: ExtractSettings,
) -> list[Telling]:
    """The turn's tellings: its episodes, the main one first, and then its remarks.

    `exchange` has the turns that lead up to it, whose last episode it may go on with.
    """
    if not (extraction.spans or any(unit.act in TELLING_ACTS for unit in extraction.units)):
        return []
    annotated = AnnotatedTurn(graph, turn, parse, extraction.relations, extraction.mentions, extraction.times)
    units = [
        span
        for unit, span in _unit_spans(annotated, extraction)
        if (unit.act in TELLING_ACTS and not unit.is_false) or annotated.relations_in(span)
    ]
    last, times = last_telling(graph, exchange), extraction.times
    before: Before = "nothing" if not last else "own turn" if same_speaker(exchange[-1], turn) else "listener"
    facts = [(span, opening_chance(opening_features(span, parse, times))) for span in extraction.spans]
    episodes = _without_fragments(annotated, find_episodes(facts, units, settings.event_confidence, before))
    if not (episodes or exchange):
        episodes = _volunteered(annotated, units)
    episodes.sort(key=lambda episode: -_size(annotated, episode.units))
    tellings = []
    for rank, episode in enumerate(episodes):
        telling = _telling(annotated, episode.units, _classify(annotated, episode.units), rank, settings.time)
        telling = _titled(telling, annotated, extraction)
        tellings.append(replace(telling, continues=last.id) if last and episode.goes_on else telling)
    for run in sorted(between_episodes(units, episodes), key=lambda run: -_size(annotated, run)):
        if prediction := _classify_remark(annotated, run):
            remark = _telling(annotated, run, prediction, len(tellings), settings.time)
            tellings.append(replace(remark, is_remark=True))
    return tellings


def story_tellings(
    graph: Graph, turn: Turn, parse: Parse, extraction: Extracted, settings: ExtractSettings
) -> list[Telling]:
    """An entered story's one telling, which has all its words, and a remark for each painful sentence.

    `parse` is the story's main part, if it changes language. The remarks keep a trauma from being brought up
    when the rest of the story hides it from the classifier.
    """
    annotated = AnnotatedTurn(graph, turn, parse, extraction.relations, extraction.mentions, extraction.times)
    spans = _unit_spans(annotated, extraction)
    true = [span for unit, span in spans if not unit.is_false or annotated.relations_in(span)]
    units = true if spans else [range(*unit) for unit in parse.units]
    if not units:
        return []
    whole = replace(_telling(annotated, units, _classify(annotated, units), 0, settings.time), recalls=())
    whole = _titled(whole, annotated, extraction)
    if len(true) == len(spans):
        whole = replace(whole, id=derived_id("telling", turn.id, 0), start=0, end=len(turn.text))
    tellings = [whole]
    for sentence in ([range(*one)] for one in parse.sentences if len(parse.sentences) > 1):
        prediction = _classify(annotated, sentence)
        if may_be_trauma(prediction.probabilities.values()):
            remark = _telling(annotated, sentence, prediction, len(tellings), settings.time)
            # Its id must differ from the story's, and from those that corrections of an older release name.
            remark_id = derived_id("telling", turn.id, remark.start + 1)
            tellings.append(replace(remark, id=remark_id, is_remark=True))
    return tellings


def _without_fragments(annotated: AnnotatedTurn, episodes: Sequence[Episode]) -> list[Episode]:
    """Join an episode to the next if it only leads up to that one's main clause: "After the pit shut"."""
    joined: list[Episode] = []
    for episode in episodes:
        opening = joined[-1].units if joined and not joined[-1].goes_on else []
        words = range(opening[0].start, opening[-1].stop) if opening else range(0)
        if (
            words
            and words.stop == episode.units[0].start
            and words.stop in annotated.sentence_of(words.start)
            and not any(annotated.is_main(index) and annotated.words[index].upos in VERBAL for index in words)
        ):
            joined[-1] = Episode([*opening, *episode.units], goes_on=False)
        else:
            joined.append(episode)
    return joined


def _volunteered(annotated: AnnotatedTurn, units: Sequence[range]) -> list[Episode]:
    """The episode of a message that answers nothing and tells of something that happened once.

    In the flow of talk the tagger passes over a slight event. Said by itself, it is why the person spoke.
    """
    span = range(units[0].start, units[-1].stop) if units else range(0)
    once = (one for one in annotated.relations_in(span) if _took_place(one) and not one.habitual)
    verbs = (annotated.words[one.word] for one in once)
    if any(verb.upos == "VERB" and verb.feats.get("Tense") != "Imp" for verb in verbs):
        return [Episode(list(units), goes_on=False)] if _classify_remark(annotated, units) else []
    return []


def _titled(telling: Telling, annotated: AnnotatedTurn, extraction: Extracted) -> Telling:
    span = range(annotated.at(telling.start), annotated.at(telling.end))
    core = next((one for one in annotated.relations if one.id in telling.relation_ids[:1]), None)
    title = title_of(annotated, extraction.tree or Tree(annotated.parse), span, core)
    return replace(telling, title=title)


def _unit_spans(annotated: AnnotatedTurn, extraction: Extracted) -> list[tuple[Unit, range]]:
    """Each unit that has words, with their indexes."""
    spans = ((unit, range(annotated.at(unit.start), annotated.at(unit.end))) for unit in extraction.units)
    return [(unit, span) for unit, span in spans if span]


def last_telling(graph: Graph, turns: Sequence[Turn]) -> Telling | None:
    """The last account of an event in these turns, if any."""
    by_turn = graph.index(ByTurn)
    told = (telling for turn in reversed(turns) for telling in reversed(by_turn.tellings(turn.id)))
    return next((telling for telling in told if not telling.is_remark), None)


def _classify_remark(annotated: AnnotatedTurn, units: Sequence[range]) -> EventPrediction | None:
    """The type and valence of words that tell of no event. None for small talk.

    Words in which the tagger found no fact count if their type is clear, or if they may tell of a trauma,
    which the agent must never bring up.
    """
    span = range(units[0].start, units[-1].stop)
    if annotated.content.isdisjoint(span):
        return None
    prediction = _classify(annotated, units)
    chances = prediction.probabilities
    is_clear = bool(annotated.relations_in(span)) or chances[prediction.event_type] >= CLEAR_TYPE
    is_remark = is_clear and chances[SMALL_TALK] < LIKELY_SMALL_TALK
    return prediction if is_remark or may_be_trauma(chances.values()) else None


def _size(annotated: AnnotatedTurn, run: Sequence[range]) -> int:
    """The run's content words, counted in coarse steps so that of two similar runs the first is the main."""
    return sum(len(annotated.content.intersection(unit)) for unit in run) // SIZE_STEP_WORDS


def _telling(
    annotated: AnnotatedTurn,
    units: Sequence[range],
    prediction: EventPrediction,
    rank: int,
    times: TimeSettings,
) -> Telling:
    span = range(units[0].start, units[-1].stop)
    relations, content = annotated.relations_in(span), sorted(annotated.content.intersection(span))
    anecdote = len(span) > ANECDOTE_WORDS and any(map(_took_place, relations))
    asides = find_asides(annotated, span)
    if len(relations) > 1:
        relations.sort(
            key=lambda told: (
                is_aside(told.when, asides),
                anecdote and _did_not_happen(annotated, told),
                -_centrality(annotated, told, prediction, span),
            )
        )
    core = relations[0] if relations else None
    odds = _odds(annotated, span, prediction, core)
    whole = len(span) == len(annotated.words)
    vector = unpack(annotated.parse.vector)[0] if whole else mean_vector(annotated, span)
    elements = find_elements(annotated, span, core)
    start = annotated.words[span.start].start
    nouns = [index for index in content if annotated.words[index].upos in NOMINAL]
    again = says_again(annotated.folded(span), annotated.parse.language)
    return Telling(
        id=derived_id("telling", annotated.turn.id, start),
        turn_id=annotated.turn.id,
        start=start,
        end=annotated.words[span.stop - 1].end,
        relation_ids=tuple(relation.id for relation in relations),
        event_type=list(EVENT_TYPES)[odds.argmax()],
        valence=float(prediction.valence),
        vector=pack(vector),
        rank=rank,
        summary=summarise(annotated, units, core, vector),
        type_odds=odds.astype("<f2").tobytes(),
        entity_ids=find_entities(annotated, span),
        when=own_time(annotated, span, core, asides, times),
        asides=asides,
        borrowed_time=borrowed_time(annotated, span),
        named_types=_named_types(annotated, span),
        terms=find_terms(annotated, content),
        anchor_terms=find_anchor_terms(annotated, span),
        nouns=find_terms(annotated, nouns),
        keywords=find_keywords(annotated, nouns),
        elements=elements.words,
        element_codes=elements.codes,
        element_vectors=elements.vectors,
        language=annotated.parse.language,
        contrasts=find_contrasts(annotated, span if len(span) <= ANECDOTE_WORDS else (), core),
        again=again,
        recalls=() if again else find_recalled(annotated, span),
    )


def _classify(annotated: AnnotatedTurn, units: Sequence[range]) -> EventPrediction:
    """Classify the units without the words that only give a time, such as "the day the king died"."""
    span = range(units[0].start, units[-1].stop)
    kept = sorted(set(span) - annotated.elsewhere)
    if len(kept) in (0, len(span)):
        return classify(annotated.parse, span.start, span.stop)
    words = tuple(annotated.words[index] for index in kept)
    return classify(
        replace(annotated.parse, words=words, vectors=pack(annotated.vectors[kept])), 0, len(kept)
    )


def _odds(
    annotated: AnnotatedTurn, span: range, prediction: EventPrediction, core: Relation | None
) -> NDArray[np.float64]:
    """The probability of each type, given that this is no small talk and what its core names."""
    # The head is surer of an anecdote than it has reason to be: most tell of several things.
    power = ANECDOTE_DOUBT if len(span) > ANECDOTE_WORDS else 1.0
    odds = np.fromiter(prediction.probabilities.values(), np.float64) ** power + 1e-6
    odds[TYPE_NUMBERS[SMALL_TALK]] = 0.0
    named = annotated.named(core.word) if core else None
    if core and named == "birth":
        born_self = core.subjects == (SELF,) and core.concept == "birth"
        named = "birth" if born_self else max(BIRTHS[1:], key=lambda kind: odds.item(TYPE_NUMBERS[kind]))
    odds /= odds.sum()
    if named and is_milestone(named):
        odds *= 1 - NAMED_TYPE_SHARE
        odds[TYPE_NUMBERS[named]] += NAMED_TYPE_SHARE
    return odds


def _named_types(annotated: AnnotatedTurn, span: range) -> tuple[str, ...]:
    """The event types that the span's words name.

    "A wedding" and "weddings" are generic, and do not count.
    """
    named = (
        meaning.named
        for index, meaning in enumerate(annotated.meanings[span.start : span.stop], span.start)
        if meaning.named
        and not (index in annotated.elsewhere or index in annotated.indefinite)
        and not (meaning.inflected and annotated.words[index].upos == "NOUN")
    )
    return tuple(dict.fromkeys(named))


def _took_place(relation: Relation) -> bool:
    return relation.status == "happened" and relation.tense == "past"


def _did_not_happen(annotated: AnnotatedTurn, relation: Relation) -> bool:
    """Whether the relation did not happen, and so is a poor core. "We never married" is an exception."""
    return relation.status != "happened" and not (
        annotated.named(relation.word) and annotated.is_main(relation.word)
    )


def _centrality(
    annotated: AnnotatedTurn, relation: Relation, prediction: EventPrediction, span: range
) -> float:
    """Score a relation as the core.

    It should name the event, be dated, be a past main clause and come early.
    """
    words = (
        index for index in annotated.clauses[relation.id] if index in span and index not in annotated.timing
    )
    names = max(
        (prediction.probabilities[kind] for index in words if (kind := annotated.named(index))), default=0.0
    )
    timed = relation.when is not None and relation.tense != "present"
    return (
        3 * sqrt(names)
        + 1.0 * timed
        + 1.0 * annotated.is_main(relation.word)
        + 1.5 * (relation.tense == "past")
        + 0.5 * (relation.word in annotated.content)
        + 1.0 * (relation.word in annotated.sentence_of(span.start))
        - 3.0 * (relation.word in annotated.frames)  # What is feared is the event, and not the fearing.
        - min(2.0, (relation.word - span.start) / 12)
    )

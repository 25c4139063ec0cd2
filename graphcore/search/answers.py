"""Answers questions of who, when and how often from the graph.

Search shortlists turns. Of their relations, only those count that match the whole question: its words,
people, status and period. If none does, there is no answer.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime
from itertools import compress

import numpy as np

from graphcore.extract.event_types import SMALL_TALK, classify
from graphcore.extract.milestones import TYPE_NUMBERS
from graphcore.language.blas import one_thread
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import Parse
from graphcore.model.personal import Relation, Status
from graphcore.model.story import Telling
from graphcore.model.time import When
from graphcore.model.truth import Turn
from graphcore.model.vectors import unpack
from graphcore.search.alignment import WordSequence, clause_stances
from graphcore.search.index import SearchIndex, ordinals
from graphcore.search.lookups import Links, describe_entity, quote
from graphcore.search.passages import CONCEPT, EVENT_TYPE, Term
from graphcore.search.query import Query, parse_query
from graphcore.search.results import Answer, Filters, Quote
from graphcore.search.retrieval import shortlist
from graphcore.search.settings import RecallSettings
from graphcore.search.word_lists import word_lists
from graphcore.story.mentions import odds_of
from graphcore.time.settings import TimeSettings
from graphcore.time.years import interval_label


class ParsedQuestion:
    """A parsed question, which finds the relations that answer it."""

    def __init__(self, graph: Graph, query: Query, settings: RecallSettings) -> None:
        self.graph, self.query, self._settings = graph, query, settings
        stances = clause_stances(query.parse)
        # "Stop" in "stop working" is not looked for: the graph holds it as the status of "working".
        governors = {
            c.clause.parent.node.index for c in stances.values() if c.clause.parent and c.clause.governing
        }
        self.content_terms = [
            t for t in query.terms if t.word not in query.people and t.word not in governors
        ]
        """The query's terms, except those that mean people."""
        self._main_clause = stances.get(self.content_terms[0].word) if self.content_terms else None
        subjects = self._main_clause.clause.node.kids("nsubj") if self._main_clause else []
        self.asks_subject = query.question_type == "who" and any(
            node.index < query.question_words for node in subjects
        )
        unnamed = all(node.upos == "PRON" for node in subjects) and not query.speakers
        self._is_about_patient = bool(self._main_clause) and unnamed and not self.asks_subject

    def relations(self, turns: Sequence[Turn], status: Status | None) -> list[Relation]:
        """The relations in those turns that answer it, in the order said. `status` overrides
        the question's.
        """
        by_terms = self._matching_terms(WordSequence(self.graph, turns))
        stance = self._main_clause.stance if self._main_clause else None
        statuses: list[Status] = [status or (stance.status if stance else "happened")]
        if not status and stance and stance.tense != "past" and self.query.question_type != "how_often":
            statuses.append("planned")
        for wanted in statuses:
            if found := self._with_status(by_terms, wanted):
                return found
        # If the words match only something feared, denied or planned, a paraphrase must not say it happened.
        return [] if by_terms or status else self._with_status(self._matching_event_type(turns), "happened")

    def within_period(self, first: date | None, last: date | None) -> bool:
        since, until = ordinals(*(self.query.period or (None, None)))
        begins, ends = ordinals(first, last)
        return begins <= until and since <= ends

    def _matching_terms(self, sequence: WordSequence) -> list[Relation]:
        """The relations that match every content term: by key, by a synonym, or by the event
        type it names.
        """
        similarity = sequence.align(self.query.terms, self.query.vectors)
        terms_matched: dict[Relation, set[Term]] = defaultdict(set)
        for term in self.content_terms:
            # "Buy" and "sell", or "Paris" and "Rome", have similar vectors, so known words match by key.
            is_name = self.query.parse.words[term.word].upos in ("PROPN", "NUM")
            exact = is_name or any(key.startswith(CONCEPT) for key in term.keys)
            least = 1 if exact else self._settings.same_word
            columns = np.flatnonzero(similarity[self.query.terms.index(term)] >= least)
            # Selling a van and buying one have the same event type, so only a lone term matches by type.
            keys = term.keys if len(self.content_terms) == 1 else ()
            types = [key.removeprefix(EVENT_TYPE) for key in keys if key.startswith(EVENT_TYPE)]
            typed = (relation for name in types for relation in self._of_type(sequence.turns, name))
            for relation in filter(None, (*map(sequence.relation, columns.tolist()), *typed)):
                terms_matched[relation].add(term)
        return [
            relation for relation, terms in terms_matched.items() if len(terms) == len(self.content_terms)
        ]

    def _matching_event_type(self, turns: Sequence[Turn]) -> list[Relation]:
        """Match a paraphrase by its event type, as "retired" answers "stop working".

        A question with a noun or a name gets no such match, because that word must be found.
        """
        words = self.query.parse.words
        if any(words[term.word].upos in ("NOUN", "PROPN") for term in self.content_terms):
            return []
        predicted = classify(self.query.parse, 0, len(words))
        sure = predicted.probabilities[predicted.event_type] >= self._settings.sure_type
        return (
            list(self._of_type(turns, predicted.event_type))
            if sure and predicted.event_type != SMALL_TALK
            else []
        )

    def _of_type(self, turns: Sequence[Turn], event_type: str) -> Iterator[Relation]:
        """The main relations of the tellings that are likely of that type, in turns similar to
        the question.
        """
        similarity = (
            unpack(b"".join([self.graph.passages[turn.id].vector for turn in turns])) @ self.query.vector
        )
        for turn in compress(turns, similarity >= self._settings.same_subject):
            for telling in self.graph.index(Links).tellings(turn.id):
                if odds_of(telling)[TYPE_NUMBERS[event_type]] >= self._settings.sure_type:
                    yield from (self.graph.relations[core] for core in telling.relation_ids[:1])

    def _with_status(self, relations: list[Relation], status: Status) -> list[Relation]:
        found = (
            relation
            for relation in relations
            if relation.status == status and self._meets_constraints(relation)
        )
        return sorted(found, key=lambda relation: (relation.said_at, relation.order))

    def _meets_constraints(self, relation: Relation) -> bool:
        """Whether the relation has the question's people, speaker and period."""
        index, query = self.graph.index(SearchIndex), self.query
        people = {*relation.subjects, *relation.others}
        speaker = index.turns.all["speaker"][index.turns.row_of[relation.turn_id]]
        when, said = time_of(self.graph, relation), self.graph.local_day(relation.said_at)
        return (
            all(people & entity_ids for entity_ids in query.people.values())
            and (SELF in people or not self._is_about_patient)
            and (not query.speakers or speaker in query.speakers)
            and self.within_period(*((when and when.days) or (said, said)))
        )


@one_thread()
def answer(
    graph: Graph,
    query: str,
    parse: Parse | None,
    *,
    now: datetime,
    filters: Filters,
    settings: RecallSettings,
    time_settings: TimeSettings,
) -> Answer | None:
    """The direct answer to a question, or None if the query is no such question or nothing matches it."""
    if parse is None or not query.strip():
        return None
    parsed = parse_query(graph, parse, now, time_settings)
    if not (parsed.question_type and parsed.terms):
        return None
    question, index = ParsedQuestion(graph, parsed, settings), graph.index(SearchIndex)
    rows, _ = shortlist(graph, parsed, settings.answer_turns, filters, settings, rerank=False)
    turn_ids = map(index.turn_ids.__getitem__, rows.tolist())
    turns = [graph.turns[turn_id] for turn_id in turn_ids if turn_id in graph.passages]
    if not question.content_terms:
        return _about_person(question, turns)
    relations = question.relations(turns, filters.status)
    if not relations:
        return None
    answerers = {"who": _who, "when": _when, "how_often": _how_often}
    return answerers[parsed.question_type](question, relations)


def _about_person(question: ParsedQuestion, turns: list[Turn]) -> Answer | None:
    """Answer a question that names only a person: "Who is Anna?" or "How often does she mention Anna?"."""
    graph, links, people = question.graph, question.graph.index(Links), question.query.people.values()
    entity_ids = set.intersection(*people) if people else set()
    mentions = [
        (entity_id, links.mention(entity_id, turn.id))
        for turn in sorted(turns if entity_ids else (), key=in_time)
        if question.within_period(day := graph.local_day(turn.said_at), day)
        for entity_id in sorted(entity_ids & links.entities(turn.id))
    ]
    if not mentions or question.query.question_type == "when":
        return None
    if question.query.question_type == "who":
        first = dict(reversed(mentions))
        return _people_answer(question, sorted(first), first.values())
    count = len({mention.turn_id for _, mention in mentions})
    return Answer(
        "how_often",
        _count_text(question, count),
        _quotes(graph, (mention for _, mention in mentions)),
        count=count,
    )


def _who(question: ParsedQuestion, relations: list[Relation]) -> Answer | None:
    """List the people who take part in the relations, the most frequent first."""
    named = {entity_id for entity_ids in question.query.people.values() for entity_id in entity_ids}
    people = [
        (entity_id, relation)
        for relation in relations
        for entity_id in (relation.subjects if question.asks_subject else relation.subjects + relation.others)
        if question.graph.entities[entity_id].kind in ("person", "animal") and entity_id not in named
    ]
    counts = Counter(entity_id for entity_id, _ in people)
    found = [entity_id for entity_id, _ in counts.most_common()]
    return _people_answer(question, found, (relation for _, relation in people)) if people else None


def _when(question: ParsedQuestion, relations: list[Relation]) -> Answer:
    """List the relations' dates. Without any, give the patient's words for the time, or else the day said."""
    graph = question.graph
    timed = [(when, relation) for relation in relations if (when := time_of(graph, relation))]
    dated = sorted(
        (pair for pair in timed if pair[0].days), key=lambda pair: ordinals(pair[0].first, pair[0].last)
    )
    if dated:
        text = "; ".join(dict.fromkeys(interval_label(when) for when, _ in dated))
        quotes = _quotes(graph, (relation for _, relation in dated))
        return Answer("when", text, quotes, first=dated[0][0].first, last=dated[-1][0].last)
    said_on = word_lists(question.query.parse.language).answers.said_on
    texts = [when.words for when, _ in timed if when.words] or [
        said_on.format(day=graph.local_day(relation.said_at)) for relation in relations
    ]
    return Answer("when", "; ".join(dict.fromkeys(texts)), _quotes(graph, relations))


def _how_often(question: ParsedQuestion, relations: list[Relation]) -> Answer:
    """Count the events, each once however often it was told, and quote the latest statement of a habit."""
    graph, links = question.graph, question.graph.index(Links)
    single = (relation for relation in relations if not relation.habitual)
    count = len(
        {event.id if (event := links.event_of(relation)) else relation.turn_id for relation in single}
    )
    habits = _quotes(graph, (relation for relation in relations if relation.habitual))
    texts = [_count_text(question, count)] if count else []
    if habits:
        texts.append(f"“{habits[-1].words}”")
    return Answer("how_often", "; ".join(texts), _quotes(graph, relations), count=count)


def _people_answer(
    question: ParsedQuestion, entity_ids: list[str], sources: Iterable[Relation | Telling]
) -> Answer:
    graph, language = question.graph, question.query.parse.language
    names = (describe_entity(graph, graph.entities[entity_id], language) for entity_id in entity_ids)
    return Answer("who", "; ".join(names), _quotes(graph, sources), tuple(entity_ids))


def _count_text(question: ParsedQuestion, count: int) -> str:
    templates = word_lists(question.query.parse.language).answers
    return templates.once if count == 1 else templates.times.format(count=count)


def _quotes(graph: Graph, sources: Iterable[Relation | Telling]) -> tuple[Quote, ...]:
    return tuple(dict.fromkeys(quote(graph, source) for source in sources))


def time_of(graph: Graph, relation: Relation) -> When | None:
    """When a relation happened. An event's main relation takes the event's date, which may be corrected."""
    links = graph.index(Links)
    telling, event = links.telling_of(relation), links.event_of(relation)
    is_core = telling and telling.relation_ids[0] == relation.id
    return event.when if is_core and event and event.when and event.when.days else relation.when

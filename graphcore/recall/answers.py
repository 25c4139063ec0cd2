"""Direct answers to who, when and how often. With no relation that fits the whole question there is none."""

from collections import Counter, defaultdict
from datetime import datetime

from graphcore.extract.event_types import SMALL_TALK, classify
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import Parse
from graphcore.model.personal import Relation, Status
from graphcore.model.time import When
from graphcore.recall.excerpt import Excerpt
from graphcore.recall.index import SearchIndex, ordinals
from graphcore.recall.links import Links, quote
from graphcore.recall.people import described
from graphcore.recall.query import Query, read_query
from graphcore.recall.results import Answer, Filters, Quote
from graphcore.recall.search import best_rows
from graphcore.recall.settings import RecallSettings
from graphcore.recall.stances import Claim, claims
from graphcore.recall.terms import EVENT_TYPE, Term
from graphcore.recall.wording import wording
from graphcore.story.years import interval_label


def answer(
    graph: Graph,
    query: str,
    parse: Parse | None,
    *,
    now: datetime,
    filters: Filters,
    settings: RecallSettings,
) -> Answer | None:
    if parse is None or not query.strip():
        return None
    question = read_query(graph, parse, now)
    if not (question.asks and question.terms):
        return None
    index = graph.index(SearchIndex)
    rows, _ = best_rows(graph, question, settings.answer_turns, filters, settings)
    turns = [graph.turns[index.turn_ids[row]] for row in rows if index.turn_ids[row] in graph.passages]
    reading = claims(parse)
    # "Stop" in "stop working" is told by the status of "working".
    carriers = {
        c.clause.parent.node.index for c in reading.values() if c.clause.parent and c.clause.governing
    }
    happenings = [t for t in question.terms if t.word not in question.people and t.word not in carriers]
    if not happenings:
        return _who_is(graph, question, [turn.id for turn in turns]) if question.asks == "who" else None

    excerpt, claim = Excerpt(graph, turns), reading.get(happenings[0].word)
    status = filters.status or (claim.stance.status if claim else "happened")
    in_words = _told_in_words(graph, question, happenings, excerpt, settings)
    found = _fitting(graph, question, claim, in_words, status) or _fitting(
        graph, question, claim, _told_by_type(graph, question, excerpt, settings), "happened"
    )
    if not found:
        return None
    if question.asks == "who":
        return _who(graph, question, claim, found)
    return (_when if question.asks == "when" else _how_often)(graph, question, found)


def _told_in_words(
    graph: Graph, question: Query, happenings: list[Term], excerpt: Excerpt, settings: RecallSettings
) -> list[Relation]:
    """The relations that hold every one of these terms, or a word for the same thing."""
    alike = excerpt.align(question.terms, question.vectors)
    held: dict[Relation, set[Term]] = defaultdict(set)
    for term in happenings:
        for column in (alike[question.terms.index(term)] >= settings.same_word).nonzero()[0]:
            if relation := excerpt.relations[column]:
                held[relation].add(term)
    types = {
        key.removeprefix(EVENT_TYPE): t for t in happenings for key in t.keys if key.startswith(EVENT_TYPE)
    }
    for turn in excerpt.turns:
        for telling in graph.index(Links).tellings(turn.id):
            if telling.event_type in types and telling.relation_ids:
                held[graph.relations[telling.relation_ids[0]]].add(types[telling.event_type])
    return [relation for relation, terms in held.items() if len(terms) == len(happenings)]


def _told_by_type(
    graph: Graph, question: Query, excerpt: Excerpt, settings: RecallSettings
) -> list[Relation]:
    """For a question in other words than the patient's: "stop working" for "retired"."""
    reading = classify(question.parse, 0, len(question.parse.words))
    if reading.event_type == SMALL_TALK or reading.probabilities[reading.event_type] < settings.sure_type:
        return []
    index = graph.index(SearchIndex)
    return [
        graph.relations[core]
        for turn in excerpt.turns
        if index.vectors.all[index.vectors.row_of[turn.id]] @ question.vector >= settings.same_subject
        for telling in graph.index(Links).tellings(turn.id)
        if telling.event_type == reading.event_type
        for core in telling.relation_ids[:1]
    ]


def _fitting(
    graph: Graph, question: Query, claim: Claim | None, relations: list[Relation], status: Status
) -> list[Relation]:
    """Those with the right status, people and period, in the order told."""
    index = graph.index(SearchIndex)
    subjects = claim.clause.node.kids("nsubj") if claim else []
    of_patient = bool(claim) and not question.speakers and all(node.upos == "PRON" for node in subjects)
    of_patient &= not _asks_subject(question, claim)

    def fits(relation: Relation) -> bool:
        people = {*relation.subjects, *relation.others}
        speaker = index.turns.all["speaker"][index.turns.row_of[relation.turn_id]]
        return (
            relation.status == status
            and all(people & meant for meant in question.people.values())
            and (SELF in people or not of_patient)
            and (not question.speakers or speaker in question.speakers)
            and _within(graph, relation, question)
        )

    return sorted(filter(fits, relations), key=lambda relation: (relation.said_at, relation.order))


def _asks_subject(question: Query, claim: Claim | None) -> bool:
    subjects = claim.clause.node.kids("nsubj") if claim else []
    return question.asks == "who" and any(node.index < question.opening for node in subjects)


def _within(graph: Graph, relation: Relation, question: Query) -> bool:
    if question.period is None:
        return True
    said = graph.local_day(relation.said_at)
    when = _time(graph, relation)
    first, last = ordinals(*(when.days if when and when.days else (said, said)))
    since, until = ordinals(*question.period)
    return first <= until and since <= last


def _time(graph: Graph, relation: Relation) -> When | None:
    """The event's, which may be corrected or told another day, if the relation is what the event is about."""
    links = graph.index(Links)
    telling, event = links.telling_of(relation), links.event_of(relation)
    is_core = telling and telling.relation_ids[0] == relation.id
    return event.when if is_core and event and event.when and event.when.days else relation.when


def _occasions(graph: Graph, relations: list[Relation]) -> list[Relation]:
    """One relation for each event, however often it was told; one with a time, if any has."""
    first_told: dict[str, Relation] = {}
    for relation in sorted(relations, key=lambda relation: _time(graph, relation) is None):
        event = graph.index(Links).event_of(relation)
        first_told.setdefault(event.id if event else relation.turn_id, relation)
    return [relation for relation in relations if relation in first_told.values()]


def _quotes(graph: Graph, relations: list[Relation]) -> tuple[Quote, ...]:
    return tuple(dict.fromkeys(quote(graph, relation) for relation in relations))


def _who_is(graph: Graph, question: Query, turn_ids: list[str]) -> Answer | None:
    links = graph.index(Links)
    meant = set.intersection(*question.people.values()) if question.people else set()
    mentions = {
        e: next((links.mention(e, t) for t in turn_ids if t in links.turns(e)), None) for e in sorted(meant)
    }
    found = {entity_id: mention for entity_id, mention in mentions.items() if mention}
    names = (described(graph, graph.entities[entity_id], question.parse.language) for entity_id in found)
    quotes = tuple(dict.fromkeys(quote(graph, mention) for mention in found.values()))
    return Answer("who", "; ".join(names), quotes, tuple(found)) if found else None


def _who(graph: Graph, question: Query, claim: Claim | None, relations: list[Relation]) -> Answer | None:
    """The most frequent first."""
    named = {entity_id for meant in question.people.values() for entity_id in meant}
    people = {
        relation: [
            entity_id
            for entity_id in relation.subjects + relation.others * (not _asks_subject(question, claim))
            if graph.entities[entity_id].kind in ("person", "animal") and entity_id not in named
        ]
        for relation in relations
    }
    found = tuple(
        entity_id for entity_id, _ in Counter(e for ids in people.values() for e in ids).most_common()
    )
    names = (described(graph, graph.entities[entity_id], question.parse.language) for entity_id in found)
    quotes = _quotes(graph, [relation for relation in relations if people[relation]])
    return Answer("who", "; ".join(names), quotes, found) if found else None


def _when(graph: Graph, question: Query, relations: list[Relation]) -> Answer:
    """The times told; failing any, the days on which it was said."""
    templates = wording(question.parse.language).answers
    times = [_time(graph, relation) for relation in _occasions(graph, relations)]
    dated = sorted((when for when in times if when and when.days), key=lambda w: ordinals(w.first, w.last))
    texts = (
        [interval_label(when) for when in dated]
        or [when.words for when in times if when and when.words]
        or [templates.said_on.format(day=graph.local_day(relation.said_at)) for relation in relations]
    )
    first, last = (dated[0].first, dated[-1].last) if dated else (None, None)
    return Answer("when", "; ".join(dict.fromkeys(texts)), _quotes(graph, relations), first=first, last=last)


def _how_often(graph: Graph, question: Query, relations: list[Relation]) -> Answer:
    templates = wording(question.parse.language).answers
    count = len(_occasions(graph, [relation for relation in relations if not relation.habitual]))
    habits = _quotes(
        graph, [relation for relation in relations if relation.habitual and not relation.superseded_by]
    )
    counted = templates.once if count == 1 else templates.times.format(count=count)
    texts = [counted] * bool(count or not habits) + [f"“{habit.words}”" for habit in habits[-1:]]
    return Answer("how_often", "; ".join(texts), _quotes(graph, relations), count=count)

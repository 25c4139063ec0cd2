"""Finds the later words that say how a goal, a piece of homework or a plan went."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple

from graphcore.clinical.goal_words import Task, content, doing_stems, goal_words, stem
from graphcore.clinical.homework import Exchange, exchange_of
from graphcore.clinical.phrases import Stretch
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF
from graphcore.model.personal import Excerpt, Relation, is_person_or_pet
from graphcore.model.truth import GoalState

GoalKind = Literal["goal", "homework", "plan"]

BARE_QUESTION = 5
"""In tokens, with its marks."""


class Outcome(NamedTuple):
    said_at: datetime
    words: Excerpt
    state: GoalState | None
    """None if the words are about it but settle nothing."""
    question: Excerpt | None = None


class Clause(NamedTuple):
    """A relation that could tell of an outcome."""

    relation: Relation
    said: Stretch
    stems: frozenset[str]
    """Of its words, of the question that it answers, and of the names of those who take part."""


class Clauses:
    """An index of the relations that tell of the past, deny something or give it up, by their stems."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_stem: dict[str, set[str]] = defaultdict(set)
        self._unread: list[str] = []

    def update(self, records: Sequence[Record]) -> None:
        self._unread += [record.id for record in records if type(record) is Relation]

    def sharing(self, stems: frozenset[str], after: datetime, until: datetime) -> Iterator[Clause]:
        """The clauses of that time that have any of the stems."""
        for relation_id in self._unread[:]:
            relation = self._graph.relations[relation_id]
            if relation.status == "negated" or (relation.status, relation.tense) == ("happened", "past"):
                for one in self._clause(relation).stems:
                    self._by_stem[one].add(relation_id)
        self._unread = []
        for relation_id in set().union(*(self._by_stem.get(one, ()) for one in stems)):
            if after < (relation := self._graph.relations[relation_id]).said_at <= until:
                yield self._clause(relation)

    def _clause(self, relation: Relation) -> Clause:
        said = Stretch(self._graph.turns[relation.turn_id].text, relation.start, relation.end)
        tokens = said.tokens + (complement(self._graph, relation).tokens if relation.lead_in else [])
        if asked := self._bare_question(relation):
            tokens += asked.tokens
        stems = frozenset((*content(tokens, relation.language), stem(relation.lemma, relation.language)))
        return Clause(relation, said, stems)

    def _bare_question(self, relation: Relation) -> Stretch | None:
        """A question that only names what the answer's first clause is about: "And the letter?"."""
        answer = self._graph.turns[relation.turn_id]
        if len(answer.text[: relation.start].split()) > 1:
            return None
        before = self._graph.index(ByTurn).before(answer)
        exchange = exchange_of(before, answer) if before else None
        asked = exchange.last_sentences[-1:] if exchange else []
        return next((one for one in asked if "?" in one.tokens and len(one.tokens) <= BARE_QUESTION), None)


def complement(graph: Graph, relation: Relation) -> Stretch:
    """What follows a relation's verb, with names for its pronouns."""
    parts = (graph.entities[one].name if one in relation.others else one for one in relation.complement)
    return Stretch(", ".join(parts))


def told_outcomes(
    graph: Graph,
    kind: GoalKind,
    task: Task,
    doers: Sequence[str],
    not_before: date,
    after: datetime,
    until: datetime,
) -> Iterator[Outcome]:
    """What was said of the task between two times. What happened before `not_before` is another occasion."""
    for clause in graph.index(Clauses).sharing(task.stems, after, until):
        relation = clause.relation
        words = goal_words(relation.language)
        last_day = (relation.when.days or (None, None))[1] if relation.when else None
        is_called_off = clause.said.has(words.giving_up)
        is_put_off = clause.said.has(words.postponing)
        is_missed = clause.said.has(words.missing)
        if not _is_about(graph, task, doers, clause, any_verb=is_called_off or is_put_off or is_missed):
            continue
        state: GoalState | None
        if is_called_off or is_put_off:
            state = (
                "dropped" if is_called_off and (not relation.negated or relation.tense != "past") else None
            )
        elif relation.tense != "past" or (last_day or graph.local_day(relation.said_at)) < not_before:
            continue
        elif relation.status == "negated" or is_missed:
            state = None if kind == "goal" or _whole(graph, relation).has(words.not_yet) else "dropped"
        elif kind == "goal":
            is_whole = task.objects and task.stems <= clause.stems and not relation.habitual
            state = "done" if is_whole else None
        else:
            state = "done"
        yield Outcome(relation.said_at, Excerpt(relation.turn_id, relation.start, relation.end), state)


def _whole(graph: Graph, relation: Relation) -> Stretch:
    """The relation's unit, which has the adverbs that its own stretch may lack."""
    units = (one for one in graph.index(ByTurn).units(relation.turn_id) if one.end > relation.start)
    unit = next(units, relation)
    return Stretch(graph.turns[relation.turn_id].text, unit.start, max(unit.end, relation.end))


def _is_about(graph: Graph, task: Task, doers: Sequence[str], clause: Clause, *, any_verb: bool) -> bool:
    relation = clause.relation
    subjects = [graph.entities[one] for one in relation.subjects if one in graph.entities]
    has_doer = not set(doers).isdisjoint(relation.subjects)
    if not (has_doer or any_verb) and (SELF in relation.subjects or any(map(is_person_or_pet, subjects))):
        return False
    verb = stem(relation.lemma, relation.language)
    is_doing = any_verb or verb in doing_stems(relation.language)
    # In "I went swimming" and "I gave up swimming" the task's verb is not the clause's own.
    verbs = (clause.stems - task.light_verbs if is_doing else frozenset()) | {verb}
    return _matches(task, clause.stems, verbs, is_doing=is_doing)


def _matches(task: Task, stems: frozenset[str], verbs: frozenset[str], *, is_doing: bool) -> bool:
    """Whether the words have the task's verb and one of its objects, or its main noun and a verb of doing."""
    if not task.verbs.isdisjoint(verbs) and (not task.head or task.head in task.verbs):
        return True
    has_verb = not (task.verbs | task.light_verbs).isdisjoint(verbs)
    return (has_verb and not (task.objects - task.verbs).isdisjoint(stems)) or (
        is_doing and task.head in stems
    )


class Inquiry(NamedTuple):
    """A clinician's question about how something went, with the answer."""

    stems: frozenset[str]
    is_open: bool
    """It needs no verb of the task's: "how did the diary go?"."""
    is_about_homework: bool
    outcome: Outcome

    def concerns(self, task: Task) -> bool:
        has_verb = self.is_open and not task.verbs.isdisjoint(self.stems)
        return has_verb or _matches(task, self.stems, self.stems, is_doing=self.is_open)


def inquiry(graph: Graph, exchange: Exchange) -> Inquiry | None:
    """Read the exchange as a question about an outcome, if it is one."""
    language, sentences = exchange.language, exchange.last_sentences
    words, question = goal_words(language), sentences[-1]
    asks_how = question.has(words.asks_how)
    if not (asks_how or question.has(words.asks_outcome)):
        return None
    if len(sentences) > 1 and len(set(content(question.tokens, language)) - doing_stems(language)) == 0:
        # "You were going to ring him. How did that go?"
        question = Stretch(question.text, sentences[-2].start, question.end)
    stems, reply = frozenset(content(question.tokens, language)), exchange.reply
    relations = [one for one in graph.index(ByTurn).relations(exchange.answer.id) if one.start < reply.end]
    state: GoalState | None = None
    if (yes := reply.find(words.yes)) and yes.start <= 1 and not reply.part(0, 4).has(words.negation):
        state = "done"
    elif reply.has(words.not_yet) or reply.has(words.postponing):
        state = None
    elif reply.has(words.missing) or reply.has(words.giving_up):
        state = "dropped"
    elif (no := reply.find(words.negation)) is not None:
        # "Not well" answers how it went, and does not say that it was left undone.
        is_denied = any(one.status == "negated" and SELF in one.subjects for one in relations[:1])
        state = (
            "dropped"
            if (no.start <= 1 and not asks_how) or (is_denied and relations[0].tense == "past")
            else None
        )
    elif any((one.status, one.tense) == ("happened", "past") for one in relations[:1]) and asks_how:
        state = "done"
    outcome = Outcome(
        exchange.answer.said_at,
        Excerpt(exchange.answer.id, reply.start, reply.end),
        state,
        Excerpt(exchange.asked.id, question.start, question.end),
    )
    is_open = asks_how or not doing_stems(language).isdisjoint(stems)
    return Inquiry(stems, is_open, question.has(words.homework), outcome)

"""From clauses to statements (Personal Space Graph: entity-relation extraction)."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.acts import FORMULAS
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.arguments import given_name, subject_word
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame
from graphcore.extract.identity import name
from graphcore.extract.participants import Ids, Other
from graphcore.extract.predicates import completion, concept_of, event_named_by
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.stance import Stance, is_future
from graphcore.extract.tree import CONTENT, Node
from graphcore.time.find import TimeExpression

_AUXILIARY_FRAMES: tuple[Frame, ...] = ("aspect", "habit", "able", "must", "should", "may", "wish", "plan")
"""Verbs of these frames are folded into their complement: "keeps insulting me" is one relation."""


class Statement(Struct):
    """A candidate relation, before it is filtered, dated and given an id."""

    clause: Clause
    node: Node
    words: list[Node]
    lemma: str
    concept: str
    completion: list[str]
    subjects: Ids
    objects: Ids
    others: Ids
    """The objects, then the rest."""
    stance: Stance
    times: list[TimeExpression] = []
    only_dates: bool = False
    importance: float = 0.0
    """See `Relation.importance`."""
    names_an_event: bool = False
    """Its predicate is an event noun: "the funeral was in May", "after the divorce"."""
    subject_words: str = ""
    predicate: str = ""
    complement: tuple[str, ...] = ()
    """For these three, see `Relation`. `wording.py` gives them."""

    @property
    def everyone(self) -> Ids:
        return self.subjects + self.others

    @property
    def has_content(self) -> bool:
        """False for a bare "yes" or "I did", which means nothing without its question."""
        return any(word.upos in CONTENT and word.cues.isdisjoint(FORMULAS) for word in self.words) or (
            self.clause.copular and bool(self.clause.finite)
        )


def read_statements(analysis: TurnAnalysis) -> list[Statement]:
    """All the turn's statements, including questions and remarks on the conversation."""
    return [
        statement_of(clause, analysis)
        for clause in analysis.content_clauses
        if not is_folded(clause, analysis)
    ]


def is_folded(clause: Clause, analysis: TurnAnalysis) -> bool:
    """Whether the clause gives no statement of its own, because its complement's includes it."""
    if not any(child.governing == clause.frame for child in clause.complements):
        return False
    if clause.frame == "going":
        return is_future(clause)
    # "Spent an hour with Tom talking" has participants of its own.
    has_own = clause.frame == "aspect" and any(
        word.upos == "NOUN" and not word.timed for word in clause.node.kids("obj")
    )
    is_wish = clause.frame == "like" and analysis.stances.of(clause).modality is not None
    return is_wish or (clause.frame in _AUXILIARY_FRAMES and not has_own)


def governors(clause: Clause) -> Iterator[Clause]:
    """The clauses that it completes, from the nearest outwards: "I THINK she WANTS to leave"."""
    while clause.parent and clause.link == "complement":
        yield (clause := clause.parent)


def _chain(clause: Clause, analysis: TurnAnalysis) -> list[Clause]:
    """The clause with the verbs folded into it and the infinitives that complete it, outermost first."""
    chain = [clause]
    for above in governors(clause):
        if chain[0].finite or not is_folded(above, analysis):
            break
        chain.insert(0, above)
    while inner := [child for child in chain[-1].complements if not child.finite]:
        chain.append(inner[0])
    return chain


def statement_of(clause: Clause, analysis: TurnAnalysis, words: Sequence[Node] = ()) -> Statement:
    """The statement that a clause makes, as yet with no wording. A tagged fact is given its `words`."""
    chain, participants = _chain(clause, analysis), analysis.participants
    words = words or [word for part in chain for word in part.words]
    subjects, others = participants.subjects(clause), others_named(clause, words, analysis)
    objects = [one for part in chain for one in participants.others(part) if one.direct and one in others]
    if (given := given_name(clause)) and (phrase := analysis.referents.phrase(given)):
        name(analysis.referents, subjects, phrase)
    times, stance = analysis.times.of(clause), analysis.stances.of(clause)
    statement = Statement(
        clause,
        clause.node,
        list(words),
        _lemma(clause),
        concept_of(clause),
        completion(clause) + [part.node.lemma for part in chain[chain.index(clause) + 1 :]],
        subjects,
        _ids(objects),
        _ids(objects + others) + _owners_of_events(others, subjects, analysis),
        replace(stance, habitual=stance.habitual or any(time.habitual for time in times)),
        times,
        clause.node.index in analysis.anchors,
    )
    return _as_event_noun(statement, analysis) or statement


def within(clause: Clause, words: Sequence[Node]) -> list[Node]:
    """Those of the words that belong to the clause, or to one inside it."""
    below = set(clause.node.subtree())
    return [word for word in words if word in below]


def others_named(clause: Clause, words: Sequence[Node], analysis: TurnAnalysis) -> list[Other]:
    """The clause's other participants, and those of the clauses inside and above it that the words name."""
    participants, said = analysis.participants, set(words)
    subjects = participants.subjects(clause)
    found = [one for one in participants.others(clause) if one.node not in clause.frame_nouns]
    found = [one for one in found if one.node in said or one.direct or clause.link == "relative"]
    for part in analysis.clauses_among(words):
        if part is not clause:
            word = subject_word(part)
            more = [Other(one, word, direct=False) for one in participants.subjects(part) if word]
            found += [
                one
                for one in (*participants.others(part), *(() if part in governors(clause) else more))
                if one.node in said and one.entity_id not in subjects and one.node not in part.frame_nouns
            ]
    return [one for one in found if one.entity_id != OUTSIDER]


def _lemma(clause: Clause) -> str:
    """The predicate's lemma. Where that would be a pronoun ("was with me"), the copula's."""
    word = next(iter(clause.auxiliaries), clause.node) if clause.node.upos == "PRON" else clause.node
    return word.word.lemma.lower()


def _owners_of_events(others: list[Other], subjects: Ids, analysis: TurnAnalysis) -> Ids:
    """The owners of the events among the participants: Anna takes part in "went to Anna's wedding"."""
    entities = filter(None, (analysis.linker.get(other.entity_id) for other in others))
    owners = (entity.owner_id for entity in entities if entity.kind == "event" and entity.owner_id)
    return tuple(owner for owner in dict.fromkeys(owners) if owner not in (*subjects, *_ids(others)))


def _as_event_noun(statement: Statement, analysis: TurnAnalysis) -> Statement | None:
    """Restate "the funeral was in May" with the noun as predicate and its owner as subject, if it applies."""
    clause = statement.clause
    alone = not (clause.auxiliaries or clause.node.upos == "VERB")
    dated = clause.node.timed or (clause.among(clause.tree.grammar.happening) and statement.times)
    named = clause.node.kids("nsubj") or ([] if statement.subjects else clause.node.kids("obj"))
    noun = clause.node if alone else next(iter(named), None) if dated else None
    phrase = analysis.referents.phrase(noun) if noun and noun.upos == "NOUN" and not noun.timed else None
    if noun is None or phrase is None or phrase.description.kind != "event":
        return None
    events = analysis.referents.of(noun, analysis.participants.voice(clause))
    event = analysis.linker.get(events[0]) if events else None
    subjects = (event.owner_id,) if event and event.owner_id else statement.subjects or events
    return replace(
        statement,
        node=noun,
        names_an_event=True,
        lemma=noun.word.lemma.lower(),
        concept=event_named_by(noun, clause.tree) or phrase.description.concept or noun.lemma,
        subjects=subjects,
        objects=(),
        others=tuple(dict.fromkeys(one for one in (*events, *statement.others) if one not in subjects)),
    )


def _ids(others: list[Other]) -> Ids:
    return tuple(dict.fromkeys(other.entity_id for other in others))

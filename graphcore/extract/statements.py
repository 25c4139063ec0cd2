"""From clauses to statements (Personal Space Graph: entity-relation extraction)."""

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.arguments import subject_word
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame
from graphcore.extract.identity import given_name, name
from graphcore.extract.participants import Ids, Other
from graphcore.extract.predicates import completion, concept_of, event_named_by, predicate_phrase
from graphcore.extract.referents import OUTSIDER
from graphcore.extract.stance import Stance, is_future
from graphcore.extract.tree import CONTENT, Node
from graphcore.time.find import TimeExpression

_AUXILIARY_FRAMES: tuple[Frame, ...] = ("aspect", "habit", "able", "must", "should", "may", "wish", "plan")
"""Verbs of these frames are folded into their complement: "keeps insulting me" is one relation."""
_SHARING: tuple[Frame, ...] = (
    "stop",
    "fail",
    "intend",
    "like",
    "decide",
    "motion",
    "going",
    "cause",
    "direct",
)
"""These frames give a relation that shares their complement's participants: "stopped seeing Anna"."""


class Statement(Struct):
    """A candidate relation, before it is filtered, dated and given an id."""

    clause: Clause
    node: Node
    words: list[Node]
    lemma: str
    concept: str
    predicate: str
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

    @property
    def everyone(self) -> Ids:
        return self.subjects + self.others

    @property
    def has_content(self) -> bool:
        """False for a bare "yes" or "I did", which means nothing without its question."""
        return any(word.upos in CONTENT for word in self.words) or (
            self.clause.copular and bool(self.clause.finite)
        )


def read_statements(analysis: TurnAnalysis) -> list[Statement]:
    """All the turn's statements, including questions and remarks on the conversation."""
    found = (
        _statement(clause, analysis)
        for clause in analysis.content_clauses
        if not _is_folded(clause, analysis)
    )
    return [_as_event_noun(statement, analysis) or statement for statement in found]


def _is_folded(clause: Clause, analysis: TurnAnalysis) -> bool:
    """Whether the clause gives no statement of its own, because its complement's includes it."""
    complements = [child for child in clause.complements if child.governing == clause.frame]
    if not complements:
        return False
    if clause.frame == "going":
        return is_future(clause)
    if clause.frame == "like":
        return analysis.stances.of(complements[0]).modality == "wish"
    if clause.frame == "think":
        return not complements[0].finite and analysis.stances.of(complements[0]).modality is not None
    # "Spent an hour with Tom talking" has participants of its own.
    things = [
        other.node
        for other in analysis.participants.others(clause)
        if other.node.upos == "NOUN" and other.node not in clause.frame_nouns
    ]
    has_own = any(
        word.head is clause.node
        and (clause.frame == "aspect" or (clause.frame == "must" and word.rel == "obj"))
        for word in things
    )
    return clause.frame in _AUXILIARY_FRAMES and not has_own


def _chain(clause: Clause, analysis: TurnAnalysis) -> list[Clause]:
    """The clauses whose words and participants the edge carries, outermost first."""
    chain = [clause]
    while (parent := chain[0].parent) and chain[0].link == "complement" and _is_folded(parent, analysis):
        if chain[0].finite:
            break
        chain.insert(0, parent)
    while chain[-1].frame in _SHARING or (chain[-1] is not clause and _is_folded(chain[-1], analysis)):
        if not (inner := [child for child in chain[-1].complements if not child.finite]):
            break
        chain.append(inner[0])
    return chain


def _statement(clause: Clause, analysis: TurnAnalysis) -> Statement:
    chain, participants = _chain(clause, analysis), analysis.participants
    subjects = participants.subjects(clause)
    others = [
        other
        for part in chain
        for other in participants.others(part)
        if (part is clause or other.entity_id not in subjects) and other.node not in part.frame_nouns
    ]
    if clause.frame in ("perceive", "hearsay", "cause"):
        # "Saw my neighbour kick his dog": the neighbour was seen, whichever verb the parser gave him to.
        for inner in clause.complements[:1]:
            if not inner.finite and (word := subject_word(inner)):
                others += [
                    Other(one, word, True) for one in participants.subjects(inner) if one not in subjects
                ]
    others = sorted(
        (other for other in others if other.entity_id != OUTSIDER), key=lambda other: not other.direct
    )
    if (given := given_name(clause)) and (phrase := analysis.referents.phrase(given)):
        name(analysis.referents, subjects, phrase)
    times, stance = analysis.times.of(clause), analysis.stances.of(clause)
    return Statement(
        clause,
        clause.node,
        [word for part in chain for word in part.words],
        _lemma(clause),
        concept_of(clause),
        predicate_phrase(chain, [other.node for other in others]),
        completion(clause) + [part.node.lemma for part in chain[chain.index(clause) + 1 :]],
        subjects,
        _ids([other for other in others if other.direct]),
        _ids(others) + _owners_of_events(others, subjects, analysis),
        replace(stance, habitual=stance.habitual or any(time.habitual for time in times)),
        times,
        clause.node.index in analysis.anchors,
    )


def _lemma(clause: Clause) -> str:
    """The predicate's lemma. Where that would be a pronoun ("was with me"), the copula's."""
    copulas = clause.node.kids("cop") if clause.node.upos == "PRON" else []
    return (copulas[0] if copulas else clause.node).word.lemma.lower()


def _owners_of_events(others: list[Other], subjects: Ids, analysis: TurnAnalysis) -> Ids:
    """The owners of the events among the participants: Anna takes part in "went to Anna's wedding"."""
    entities = filter(None, (analysis.linker.get(other.entity_id) for other in others))
    owners = (entity.owner_id for entity in entities if entity.kind == "event" and entity.owner_id)
    return tuple(owner for owner in dict.fromkeys(owners) if owner not in (*subjects, *_ids(others)))


def _as_event_noun(statement: Statement, analysis: TurnAnalysis) -> Statement | None:
    """Restate "the funeral was in May" with the noun as predicate and its owner as subject, if it applies."""
    clause = statement.clause
    alone = clause.node.upos == "NOUN" and not (clause.auxiliaries or clause.node.kids("nsubj"))
    dated = clause.node.timed or (clause.among(clause.tree.grammar.happening) and statement.times)
    noun = clause.node if alone else None
    if dated and not alone:
        objects = [] if statement.subjects else clause.node.kids("obj")
        noun = next(iter(clause.node.kids("nsubj") or objects), None)
    phrase = analysis.referents.phrase(noun) if noun and noun.upos == "NOUN" and not noun.timed else None
    if noun is None or phrase is None or phrase.description.kind != "event":
        return None
    events = analysis.referents.of(noun, analysis.participants.voice(clause))
    event = analysis.linker.get(events[0]) if events else None
    owners = (event.owner_id,) if event and event.owner_id else ()
    subjects = owners or (statement.subjects if alone and not statement.only_dates else ()) or events
    return replace(
        statement,
        node=noun,
        names_an_event=True,
        lemma=noun.word.lemma.lower(),
        concept=event_named_by(noun, clause.tree) or phrase.description.concept or noun.lemma,
        predicate=phrase.description.noun or noun.word.text,
        subjects=subjects,
        objects=(),
        others=tuple(dict.fromkeys(one for one in (*events, *statement.others) if one not in subjects)),
    )


def _ids(others: list[Other]) -> Ids:
    return tuple(dict.fromkeys(other.entity_id for other in others))

"""Says which states (relations in the present tense) are no longer so, in `Relation.superseded_by`.

A state that made a claim follows the resolver. Any other ends by grammar: its outright opposite is said, or
what was owned is parted with. A death, which is a claim too, ends all that person's states.

This runs after the turns are read, and reading never looks at the result. So it comes out the same whichever
turns were read again.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from msgspec.structs import replace

from graphcore.claims.resolver import LONG_AGO
from graphcore.claims.standing import ClaimIndex
from graphcore.extract.grammar import grammar_of, tables_of
from graphcore.extract.relations import completion_of
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation
from graphcore.model.text import fold

Matter = tuple[str, str, bool]
"""A subject's id, what is said of them (a predicate, or a thing's id for owning it), and if it is denied."""


class States:
    """An index of the ids of the states, and of the relations that could end them."""

    def __init__(self, graph: Graph) -> None:
        self.of_subject: dict[str, set[str]] = defaultdict(set)
        self.by_matter: dict[Matter, set[str]] = defaultdict(set)

    def update(self, records: Sequence[Record]) -> None:
        for relation in records:
            if type(relation) is Relation:
                for matter in _matters(relation):
                    self.of_subject[matter[0]].add(relation.id)
                    self.by_matter[matter].add(relation.id)


def superseded(graph: Graph, relations: Iterable[Relation]) -> Iterator[Relation]:
    """Those of the relations whose `superseded_by` is out of date, with the new one.

    The claims must be settled first.
    """
    for relation in relations:
        ending = _ending(graph, relation) if _is_state(relation) else None
        if ending != relation.superseded_by:
            yield replace(relation, superseded_by=ending)


def states_affected(graph: Graph, new: Sequence[Relation], claims: Sequence[Claim]) -> list[Relation]:
    """The relations that a turn's `new` ones, and the `claims` that it settled, may have ended or revived."""
    ids = {one.id for one in new} | {claim.relation_id for claim in claims if claim.relation_id}
    for relation in new:
        standing = (old for old in _opposites(graph, relation) if not old.superseded_by)
        ids.update(old.id for old in standing if _ends(graph, relation, old))
    for claim in claims:
        if claim.field == "died":
            ids.update(graph.index(States).of_subject.get(claim.holder_id, ()))
    return [graph.relations[one] for one in sorted(ids)]


def _ending(graph: Graph, state: Relation) -> str | None:
    """The id of the relation that ended the state, or of the claim if its words made no relation."""
    told = map(graph.claims.__getitem__, graph.index(ClaimIndex).by_turn.get(state.turn_id, ()))
    claims = [one for one in told if one.relation_id == state.id and (one.current or one.held_as)]
    if not claims:
        later = [new for new in _opposites(graph, state) if _ends(graph, new, state)]
        if later:
            return min(later, key=attrgetter("order")).id
    # "I take lithium and sertraline" is still partly so when one of them is stopped.
    overtaking = [graph.claims[one.overtaken_by] for one in claims if one.overtaken_by]
    last = max(overtaking, key=attrgetter("said_at")) if claims and len(overtaking) == len(claims) else None
    claim = last or next(_deaths_after(graph, state), None)
    if claim is None:
        return None
    return claim.id if claim.relation_id in (None, state.id) else claim.relation_id


def _deaths_after(graph: Graph, state: Relation) -> Iterator[Claim]:
    """The claims, said after the state and upheld by the resolver, that one of its subjects has died."""
    for subject in state.subjects if state.concept != "death" else ():
        for claim_id in graph.index(ClaimIndex).by_topic.get((subject, "died"), ()):
            claim = graph.claims[claim_id]
            is_later = (
                claim.start > state.start
                if claim.turn_id == state.turn_id
                else claim.said_at >= state.said_at
            )
            if claim.current and is_later:
                yield claim


def _is_asserted(relation: Relation) -> bool:
    return relation.modality is None and relation.status != "reported"


def _is_state(relation: Relation) -> bool:
    return relation.tense == "present" and _is_asserted(relation)


def _matters(relation: Relation) -> list[Matter]:
    """What a relation asserts or denies. One that does neither of a state has none."""
    grammar, lemma = grammar_of(relation.language), fold(relation.lemma)
    predicate = f"{lemma} {completion_of(relation)}".rstrip()
    said = []
    if _is_state(relation):
        said = [(predicate, relation.negated)]
        said += [
            (thing, False) for thing in relation.others if lemma in grammar.owning and not relation.negated
        ]
    elif relation.status == "happened" and predicate in grammar.parting_with:
        said = [(thing, True) for thing in relation.others[:1]]
    return [(subject, *what) for subject in relation.subjects for what in said]


def _opposites(graph: Graph, relation: Relation) -> Iterator[Relation]:
    by_matter = graph.index(States).by_matter
    for subject, what, is_denied in _matters(relation):
        yield from map(graph.relations.__getitem__, by_matter.get((subject, what, not is_denied), ()))


def _ends(graph: Graph, new: Relation, old: Relation) -> bool:
    """Whether a relation ends one of its opposites."""
    if new.order <= old.order or new.said_at < old.said_at or new.source_id != old.source_id:
        return False
    if _is_state(new):
        return _is_state(old) and (_denies(new, old) if new.negated else _denies(old, new))
    when = new.when
    is_long_ago = when and (when.anchor or (when.last and new.said_at.date() - when.last > LONG_AGO))
    return graph.entities[new.others[0]].kind != "person" and not is_long_ago


def _denies(denial: Relation, assertion: Relation) -> bool:
    """Whether the denial covers all that is asserted.

    "I don't drink" covers drinking wine. "I don't trust Tom" leaves trusting Nina, and "I don't drive at
    night" leaves driving.
    """
    covers = {*denial.others} <= {*assertion.others} and {*denial.limits} <= {*assertion.limits}
    # "I don't have time" names no entity, and yet does not deny all having.
    is_light = fold(denial.lemma) in tables_of(denial.language).light_verbs
    return covers and bool(denial.others or completion_of(denial) or not is_light)

"""What waits for a clinician's decision: the life story's doubts, and those about claims."""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from graphcore.claims.resolver import Holding, Reason, Resolution
from graphcore.claims.standing import ClaimIndex, Topic, standing, topic_of
from graphcore.clinical.entered import Entered, entered_by
from graphcore.extract.grammar import grammar_of
from graphcore.language.conjugation import readings
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim, Field, State, is_sure
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF
from graphcore.model.parse import Language
from graphcore.model.personal import Relation
from graphcore.model.truth import Correction, Profile
from graphcore.search.lookups import Links, describe_entity, quote, quote_claim
from graphcore.search.results import Quote
from graphcore.story import views as story

CONFLICTS: dict[Reason, str] = {
    "values": "Two different answers were given, with no word of a change.",
    "amounts": "Two different amounts were given in one session.",
    "denied": "This was both told and denied.",
    "which": "A change was told, but not of which medicine.",
}
UNSURE_DEATH = "These words may mean that this person has died."
UNSURE_MEDICINE = "These words may be about a medicine."
STILL_ACTIVE = "This person was taken to have died, but is later spoken of as living."
REASONS = (*CONFLICTS.values(), UNSURE_DEATH, UNSURE_MEDICINE, STILL_ACTIVE)


class ClaimView(Struct, frozen=True):
    id: str
    """The target of a correction that confirms or rejects it."""
    field: Field
    state: State
    value: str
    """With its amount."""
    quote: Quote | None
    """None if a clinician `entered` it."""
    entered: Entered | None = None


class ReviewItem(story.DoubtView, frozen=True):
    """A doubt of the kind `merge` or `date` has events. A `conflict`, `unsure` or `alive` has claims."""

    claims: tuple[ClaimView, ...] = ()
    """In the order said."""
    holder_id: str | None = None
    holder: str | None = None
    """The name of whom the claims are about, unless that is the patient."""
    later: Quote | None = None
    """For `alive`: the words in which the person seems to be living."""


class _Doubt(NamedTuple):
    kind: str
    reason: str
    claims: Sequence[Claim]
    later: Relation | None = None


def review(graph: Graph) -> list[ReviewItem]:
    """The story's doubts, and then those about claims, the latest first."""
    doubts = sorted(graph.index(ClaimDoubts).all(), key=lambda one: (one.claims[-1].said_at, _id(one)))
    return [
        *(ReviewItem(**asdict(doubt)) for doubt in story.review(graph)),
        *(_item(graph, doubt) for doubt in reversed(doubts)),
    ]


def waiting(graph: Graph) -> int:
    """How many items `review` has."""
    return len(graph.doubts) + len(graph.index(ClaimDoubts).all())


class ClaimDoubts:
    """An index of the doubts about claims. Every page counts them, so each topic's are found only once."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._found: dict[Topic, list[_Doubt]] = {}

    def update(self, records: Sequence[Record]) -> None:
        for record in records:
            if type(record) is Claim:
                self._found.pop(topic_of(record), None)
            elif type(record) is Relation:
                for subject in record.subjects:
                    self._found.pop((subject, "died"), None)
            elif type(record) in (Correction, Profile):
                self._found.clear()

    def all(self) -> list[_Doubt]:
        topics = list(self._graph.index(ClaimIndex).by_topic)
        for topic in topics:
            if topic not in self._found:
                self._found[topic] = list(_doubts(self._graph, topic))
        return [doubt for topic in topics for doubt in self._found[topic]]


def _doubts(graph: Graph, topic: Topic) -> Iterator[_Doubt]:
    holder_id, field = topic
    holder = graph.entities.get(holder_id)
    if (topic == (SELF, "born") and graph.profile.born) or (holder and holder.kind == "thing"):
        return
    known = standing(graph, holder_id, field)
    for conflict in known.conflicts:
        yield _Doubt("conflict", CONFLICTS[conflict.reason], [*conflict.earlier, conflict.later])
    if field == "died" or topic == (SELF, "medication"):
        for claims in _unsure(graph, topic, known):
            yield _Doubt("unsure", UNSURE_DEATH if field == "died" else UNSURE_MEDICINE, claims)
    for death in known.current if field == "died" and not known.conflicts else ():
        # A death that grammar read has a confidence of 1.
        is_judged = all(one.claim.confidence < 1 and not one.confirmed_at for one in death.heard)
        if is_judged and (later := _sign_of_life(graph, death.heard[-1].claim)):
            yield _Doubt("alive", STILL_ACTIVE, [one.claim for one in death.heard], later)


def _unsure(graph: Graph, topic: Topic, known: Resolution) -> list[list[Claim]]:
    """The claims that do not count but would change what holds, with those that say the same together."""
    index = graph.index(ClaimIndex)
    alike: dict[object, list[Claim]] = {}
    for claim in map(graph.claims.__getitem__, index.by_topic[topic]):
        if not (is_sure(claim) or claim.id in index.verdicts) and _is_news(claim, known.holdings):
            said = None if claim.field == "died" else (claim.keys or claim.id, claim.state, claim.number)
            alike.setdefault(said, []).append(claim)
    return list(alike.values())


def _is_news(claim: Claim, holdings: Sequence[Holding]) -> bool:
    """Whether it says something else than what is known, and nothing surer has been said of that since."""
    is_vague = claim.field == "died" or not claim.keys
    same = [
        one
        for one in holdings
        if one.state != "corrected" and (is_vague or one.keys.intersection(claim.keys))
    ]
    if any(one.heard[-1].claim.said_at >= claim.said_at for one in same):
        return False
    current = [one for one in same if one.state == "current"]
    if claim.field == "died":
        return claim.state != "never" and not current
    if claim.state in ("ended", "never"):
        return bool(current)
    if claim.state == "past" or not current:
        return bool(claim.keys) and not (same and claim.state == "past")
    amounts = {one.measured_by.number for one in current if one.measured_by}
    return claim.number is not None and claim.number not in amounts


def _sign_of_life(graph: Graph, death: Claim) -> Relation | None:
    """The last relation after the death in which the person does or plans something."""
    day, by_turn = graph.local_day(death.said_at), graph.index(ByTurn)
    later = (
        relation
        for turn_id in graph.index(Links).turns(death.holder_id)
        for relation in by_turn.relations(turn_id)
        if (relation.said_at, relation.start) > (death.said_at, death.end)
        and death.holder_id in relation.subjects
        and _is_act_after(relation, day)
    )
    return max(later, key=lambda relation: relation.order, default=None)


def _is_act_after(relation: Relation, day: date) -> bool:
    """A state or a guess does not count: "she is buried in York" and "she would like it"."""
    if relation.negated or relation.passive or relation.concept == "death":
        return False
    began = relation.when.days[0] if relation.when and relation.when.days else None
    is_state = any(map(partial(_is_copula, relation.language), relation.predicate.lower().split()))
    is_now = (relation.tense != "past" and not is_state) or (began is not None and began > day)
    return relation.status == "planned" or (relation.status == "happened" and is_now)


def _is_copula(language: Language, form: str) -> bool:
    return any(reading.lemma in grammar_of(language).copulas for reading in readings(form, language))


def _id(doubt: _Doubt) -> str:
    return f"doubt:{doubt.kind}:{doubt.claims[0].id}+{doubt.claims[-1].id}"


def _item(graph: Graph, doubt: _Doubt) -> ReviewItem:
    holder_id, language = doubt.claims[0].holder_id, graph.profile.language or "en"
    holder = graph.entities[holder_id] if holder_id != SELF else None
    return ReviewItem(
        _id(doubt),
        doubt.kind,
        doubt.reason,
        [],
        tuple(claim_view(graph, claim) for claim in doubt.claims),
        holder_id,
        describe_entity(graph, holder, language, with_death=False) if holder else None,
        quote(graph, doubt.later) if doubt.later else None,
    )


def claim_view(graph: Graph, claim: Claim) -> ClaimView:
    value = claim.phrase or " ".join(filter(None, (claim.value, claim.amount, claim.frequency)))
    quoted = quote_claim(graph, claim) if claim.turn_id else None
    return ClaimView(claim.id, claim.field, claim.state, value, quoted, entered_by(graph, claim))

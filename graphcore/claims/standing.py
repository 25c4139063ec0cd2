"""Runs the resolver on a patient's graph, as of some moment."""

from bisect import insort
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from graphcore.claims.resolver import LIFELONG, Heard, Resolution, resolve
from graphcore.model.claims import Claim, Field, is_sure
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import entered_claim_id
from graphcore.model.personal import Relation
from graphcore.model.sessions import session_of
from graphcore.model.time import When
from graphcore.model.truth import ENTERING_KINDS, VERDICT_KINDS, Correction, in_order_made

Topic = tuple[str, Field]
"""A holder's id and a field. Ages count under `born`."""


class ClaimIndex:
    """An index of the claims by holder and field, and by turn, and of the clinicians' verdicts on them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.by_topic: dict[Topic, list[str]] = defaultdict(list)
        """Ids, in the order said."""
        self.by_turn: dict[str, list[str]] = defaultdict(list)
        self.verdicts: dict[str, Correction] = {}
        """The latest confirmation or rejection of each claim or relation."""
        self.entered: dict[str, Correction] = {}
        """The correction behind each claim that has no turn."""
        self._known: set[str] = set()

    def update(self, records: Sequence[Record]) -> None:
        for record in records:
            if type(record) is Claim and record.id not in self._known:
                self._known.add(record.id)
                insort(self.by_topic[topic_of(record)], record.id, key=self._place)
                self.by_turn[record.turn_id].append(record.id)
            elif type(record) is Correction and record.kind in VERDICT_KINDS:
                for target in record.targets:
                    self.verdicts[target] = in_order_made([self.verdicts.get(target, record), record])[-1]
            elif type(record) is Correction and record.kind in ENTERING_KINDS:
                self.entered[entered_claim_id(record.id)] = record

    def _place(self, claim_id: str) -> tuple[datetime, int, int, str]:
        claim = self._graph.claims[claim_id]
        turn = self._graph.turns.get(claim.turn_id)
        offset = claim_id.rpartition(":")[2].rstrip("+")
        return claim.said_at, turn.arrival if turn else 0, int(offset) if turn else 0, claim_id


def topic_of(claim: Claim) -> Topic:
    return claim.holder_id, "born" if claim.field == "age" else claim.field


def standing(graph: Graph, holder_id: str, field: Field, now: datetime | None = None) -> Resolution:
    """What holds of someone in one field, and what held before, by all that had been said up to `now`.

    A clinician's own claims are among them. Those have no turn, so they cannot be quoted.
    """
    claims = (graph.claims[one] for one in graph.index(ClaimIndex).by_topic.get((holder_id, field), ()))
    weighed = (heard for claim in claims if (heard := as_heard(graph, claim)))
    return resolve(heard for heard in weighed if now is None or _is_known(graph, heard, now))


def _is_known(graph: Graph, heard: Heard, now: datetime) -> bool:
    """A clinician's later claim counts too, if it is backdated or corrects a birth, a death or a name."""
    if heard.claim.said_at <= now or heard.claim.turn_id:
        return heard.claim.said_at <= now
    days = heard.when and (heard.when.first or heard.when.last)
    return days <= graph.local_day(now) if days else heard.claim.field in LIFELONG


def is_rejected(graph: Graph, claim: Claim) -> bool:
    """Whether a clinician marked the claim as false. The claims of a false relation are not in the graph."""
    verdict = graph.index(ClaimIndex).verdicts.get(claim.id)
    return verdict is not None and verdict.kind == "reject"


def as_heard(graph: Graph, claim: Claim) -> Heard | None:
    """None for a claim that is not to be relied on."""
    verdict = graph.index(ClaimIndex).verdicts.get(claim.id)
    confirmed_at = verdict.made_at if verdict and verdict.kind == "confirm" else None
    if is_rejected(graph, claim) or not (confirmed_at or is_sure(claim)):
        return None
    day = graph.local_day(claim.said_at)
    if entered := graph.index(ClaimIndex).entered.get(claim.id):
        return Heard(claim, day, claim.id, When(entered.first, entered.last, "corrected"), claim.said_at)
    turn, relation = graph.turns[claim.turn_id], graph.relations.get(claim.relation_id or "")
    if relation and not confirmed_at and _is_an_exception(claim, relation):
        return None
    return Heard(claim, day, session_of(graph, turn), relation.when if relation else None, confirmed_at)


def _is_an_exception(claim: Claim, relation: Relation) -> bool:
    """Whether a denial holds only at some times or in some circumstances: "I don't take it on Sundays"."""
    denies = claim.state == "never" or (claim.state == "ended" and relation.habitual)
    return denies and relation.negated and bool(relation.limits)

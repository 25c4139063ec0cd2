"""Stores the resolver's findings with the claims, after each write, so that the database can be queried.

The resolver goes on from where it stopped, so a turn costs no more as its field's history grows.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

from msgspec.structs import replace

from graphcore.claims.resolver import Holding, Ledger
from graphcore.claims.standing import ClaimIndex, Topic, as_heard
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation
from graphcore.model.time import When
from graphcore.model.truth import Correction

_findings = attrgetter(
    "state", "named_by", "measured_by", "amount", "frequency", "since", "until", "ended_by", "resumed_by"
)
"""All of a holding that its claims' stored findings come from."""


@dataclass
class _Progress:
    """How far one topic has been settled."""

    ledger: Ledger = field(default_factory=Ledger)
    claim_ids: list[str] = field(default_factory=list)
    holding_of: dict[str, Holding] = field(default_factory=dict)
    stored: dict[Holding, tuple[int, object]] = field(default_factory=dict)
    """The number of claims that each holding had, and its findings."""

    def changed(self) -> Iterator[str]:
        """The ids of the claims whose holding has other findings than when this was last called."""
        for held in self.ledger.holdings:
            known, before = self.stored.get(held, (0, None))
            if (now := (len(held.heard), _findings(held))) != (known, before):
                self.stored[held] = now
                self.holding_of.update((one.claim.id, held) for one in held.heard[known:])
                yield from (one.claim.id for one in held.heard if now[1] != before)


class Settling:
    """An index of the topics' progress. All start afresh when what an earlier claim rests on changes."""

    def __init__(self, graph: Graph) -> None:
        self.progress: dict[Topic, _Progress] = {}
        self.times: dict[str, When | None] = {}
        """The time that each settled claim's relation had."""

    def update(self, records: Sequence[Record]) -> None:
        for one in records:
            is_redated = type(one) is Relation and self.times.get(one.id, one.when) != one.when
            if is_redated or type(one) is Correction:
                self.progress, self.times = {}, {}


def settled(graph: Graph, topics: Iterable[Topic]) -> Iterator[Claim]:
    """The claims of those topics whose stored findings are out of date, with the new ones. Store them all."""
    index = graph.index(Settling)
    for topic in topics:
        claim_ids, progress = graph.index(ClaimIndex).by_topic[topic], index.progress.get(topic)
        if progress is None or claim_ids[: len(progress.claim_ids)] != progress.claim_ids:
            progress = index.progress[topic] = _Progress()
        new = claim_ids[len(progress.claim_ids) :]
        progress.claim_ids += new
        for claim in map(graph.claims.__getitem__, new):
            if heard := as_heard(graph, claim):
                progress.ledger.add(heard)
                index.times.update({claim.relation_id: heard.when} if claim.relation_id else {})
        for claim in map(graph.claims.__getitem__, dict.fromkeys([*progress.changed(), *new])):
            if (found := _with_findings(claim, progress.holding_of.get(claim.id))) != claim:
                yield found


def _with_findings(claim: Claim, held: Holding | None) -> Claim:
    later = held.overtaking(claim) if held else None
    return replace(
        claim,
        current=held is not None and held.state == "current",
        held_as=held.text if held else "",
        held_from=held and held.since,
        held_until=held and held.until,
        overtaken_by=later and later.id,
    )

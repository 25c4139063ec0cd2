"""Puts the turn that has a present value before those whose value it replaced, ended or corrected.

It only follows links that are stored with the claims and relations.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from graphcore.claims.standing import ClaimIndex
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.personal import Excerpt, Relation
from graphcore.search.index import SearchIndex, filter_mask
from graphcore.search.results import Filters, Hit
from graphcore.search.retrieval import hit_of

SHORT_TURN = 120
"""In characters. A longer hit brings in a present value only if the query matches the old one's own words."""


class Outdated(NamedTuple):
    """Something in a turn that is no longer so."""

    old: Claim | Relation
    present: Excerpt | None
    """The words that say what is so. None if a clinician entered it."""


def outdated(graph: Graph, turn_id: str, now: datetime) -> Iterator[Outdated]:
    """What the turn said that later words, said by `now`, replaced, ended or corrected."""
    claims = [graph.claims[one] for one in graph.index(ClaimIndex).by_turn.get(turn_id, ())]
    for claim in claims:
        if later := _latest(graph, claim, now):
            yield Outdated(claim, Excerpt(later.turn_id, later.start, later.end) if later.turn_id else None)
    for relation in graph.index(ByTurn).relations(turn_id):
        ending = graph.relations.get(relation.superseded_by or "")
        if ending and not any(one.overtaken_by and one.relation_id == relation.id for one in claims):
            present: Excerpt | None = Excerpt(ending.turn_id, ending.start, ending.end)
        else:
            present = relation.corrected_in
        if present and graph.turns[present.turn_id].said_at <= now:
            yield Outdated(relation, present)


def _latest(graph: Graph, claim: Claim, now: datetime) -> Claim | None:
    """The last of the claims that overtook it, one after another."""
    chain = {claim.id: claim}
    while (later := graph.claims.get(claim.overtaken_by or "")) and later.id not in chain:
        if later.said_at > now:
            break
        claim = chain[later.id] = later
    return claim if len(chain) > 1 else None


def present_first(graph: Graph, hits: Sequence[Hit], k: int, now: datetime, filters: Filters) -> list[Hit]:
    """The first `k` hits, once each that is outdated has the present value before it, with its own score.

    That turn is brought in even if it has none of the query's words, provided that it passes the filters.
    """
    found = {hit.turn_id: hit for hit in hits}
    ordered: dict[str, Hit] = {}
    for hit in hits:
        for old, present in outdated(graph, hit.turn_id, now):
            if present is None or present.turn_id in ordered or present.turn_id == hit.turn_id:
                continue
            if len(hit.text) > SHORT_TURN and not old.start <= hit.focus < old.end:
                continue
            if present.turn_id in found or _passes(graph, present.turn_id, filters):
                ordered[present.turn_id] = hit_of(graph, present.turn_id, hit.score, present.start)
        ordered.setdefault(hit.turn_id, hit)
    return list(ordered.values())[:k]


def _passes(graph: Graph, turn_id: str, filters: Filters) -> bool:
    row = graph.index(SearchIndex).turns.row_of.get(turn_id)
    return row is not None and bool(filter_mask(graph, filters)[row])


def in_present_first_order(graph: Graph, turn_ids: Sequence[str], now: datetime) -> list[str]:
    """The same turns, with each present value moved up to just before the first that it outdates."""
    ordered: dict[str, None] = {}
    for turn_id in turn_ids:
        later = (present.turn_id for _, present in outdated(graph, turn_id, now) if present)
        ordered |= dict.fromkeys(one for one in (*later, turn_id) if one in turn_ids)
    return list(ordered)

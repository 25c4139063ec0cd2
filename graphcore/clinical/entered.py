"""Marks what a clinician typed, so that it is never taken for the patient's words."""

from datetime import date

from msgspec import Struct

from graphcore.claims.standing import ClaimIndex
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.truth import Correction


class Entered(Struct, frozen=True):
    """Who typed it and when, and the correction that can be undone."""

    by: str | None
    day: date
    correction_id: str


def entered_in(graph: Graph, correction: Correction) -> Entered:
    assert correction.made_at, "Only a stored correction has a day."
    return Entered(correction.by, graph.local_day(correction.made_at), correction.id)


def entered_by(graph: Graph, claim: Claim) -> Entered | None:
    """None for a claim that was read from someone's words."""
    correction = graph.index(ClaimIndex).entered.get(claim.id)
    return entered_in(graph, correction) if correction else None

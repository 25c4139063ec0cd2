"""The words of an earlier turn that a quotation needs: "Do you smoke?" for "No"."""

from msgspec import Struct

from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.truth import Role


class LeadIn(Struct, frozen=True):
    """The question that some words answer, the summary that they confirm, or the start of their sentence."""

    turn_id: str
    words: str
    role: Role
    speaker: str | None


def lead_in(graph: Graph, turn_id: str, start: int = 0, end: int | None = None) -> LeadIn | None:
    """The lead-in of the relations that lie between those offsets of a turn, if they have one."""
    for relation in graph.index(ByTurn).relations(turn_id):
        overlaps = start < relation.end and (end is None or relation.start < end)
        if overlaps and (place := relation.lead_in) and (turn := graph.turns.get(place.turn_id)):
            return LeadIn(turn.id, turn.text[place.start : place.end], turn.role, turn.speaker)
    return None

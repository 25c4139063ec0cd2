"""Reads a relation as a line of the personal graph, with the names that its entities have now."""

from typing import NamedTuple

from graphcore.model.graph import Graph
from graphcore.model.personal import Entity, Relation
from graphcore.model.text import fold


class RelationLine(NamedTuple):
    subject: str
    predicate: str
    complement: str

    def __str__(self) -> str:
        return " ".join(filter(None, self))


def line_of(graph: Graph, relation: Relation) -> RelationLine:
    """The relation in three parts: "I", "take", "50 mg of sertraline"."""
    names = {one: graph.entities[one].name for one in relation.others}
    complement = " ".join(names.get(piece, piece) for piece in relation.complement).replace(" ,", ",")
    said = set(fold(f"{relation.predicate} {complement}").split())
    subject = ", ".join(_name_besides(graph.entities[one], said) for one in relation.subjects)
    return RelationLine(relation.subject_words or subject, relation.predicate, complement)


def _name_besides(entity: Entity, said: set[str]) -> str:
    """The entity's name, or another word for it if the line gives that name: "DAUGHTER is called Ada"."""
    unsaid = (name for name in (entity.name, *entity.aliases) if said.isdisjoint(fold(name).split()))
    return next(unsaid, entity.name) if entity.proper_name else entity.name

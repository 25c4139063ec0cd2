"""Relations by their order index."""

from collections.abc import Sequence

from graphcore.model.graph import Graph, Record
from graphcore.model.parse import Language
from graphcore.model.personal import Relation


class InOrder:
    def __init__(self, graph: Graph) -> None:
        self._by_order: dict[int, Relation] = {}

    def update(self, records: Sequence[Record]) -> None:
        self._by_order.update((record.order, record) for record in records if isinstance(record, Relation))

    def latest(self, count: int) -> list[Relation]:
        size = len(self._by_order)
        return [self._by_order[order] for order in range(max(0, size - count), size)]


def spoken_language(graph: Graph) -> Language | None:
    """The patient's, or else the one that they last spoke."""
    if graph.profile.language:
        return graph.profile.language
    return next((relation.language for relation in graph.index(InOrder).latest(1)), None)

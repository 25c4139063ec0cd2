"""Each turn's units and relations, and the turns in their order of arrival."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation, Unit
from graphcore.model.truth import Turn

in_time = attrgetter("said_at", "arrival")


class ByTurn:
    def __init__(self, graph: Graph) -> None:
        self.turns: list[Turn] = []
        """In order of (`said_at`, arrival)."""
        self.next_arrival = 0
        self._units: dict[str, dict[str, Unit]] = defaultdict(dict)
        self._relations: dict[str, dict[str, Relation]] = defaultdict(dict)

    def update(self, records: Sequence[Record]) -> None:
        for record in records:
            if isinstance(record, Relation):
                self._relations[record.turn_id][record.id] = record
            elif isinstance(record, Unit):
                self._units[record.turn_id][record.id] = record
            elif isinstance(record, Turn):
                insort(self.turns, record, key=in_time)
                self.next_arrival = max(self.next_arrival, record.arrival + 1)

    def units(self, turn_id: str) -> list[Unit]:
        return sorted(self._units.get(turn_id, {}).values(), key=attrgetter("start"))

    def relations(self, turn_id: str) -> list[Relation]:
        return sorted(self._relations.get(turn_id, {}).values(), key=attrgetter("order"))

    def before(self, turn: Turn) -> Turn | None:
        return next(iter(self.last_before(turn, 1)), None)

    def last_before(self, turn: Turn, count: int) -> list[Turn]:
        place = bisect_left(self.turns, in_time(turn), key=in_time)
        return self.turns[max(0, place - count) : place]

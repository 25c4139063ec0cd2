"""The events of the life, by what the agent looks them up by."""

from collections import defaultdict
from collections.abc import Sequence

from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph, Record
from graphcore.model.story import Event


class Life:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._known: dict[str, Event] = {}
        self.by_type: dict[str, dict[str, Event]] = defaultdict(dict)
        self.by_pattern: dict[str | None, dict[str, Event]] = defaultdict(dict)
        self.by_year: dict[int, dict[str, Event]] = defaultdict(dict)
        """Those whose date was told, or follows from one that was."""

    def update(self, records: Sequence[Record]) -> None:
        for event in records:
            if isinstance(event, Event):
                for shelf in self._shelves(self._known[event.id]) if event.id in self._known else ():
                    del shelf[event.id]
                self._known[event.id] = event
                for shelf in self._shelves(event):
                    shelf[event.id] = event

    def turns(self, event: Event) -> list[str]:
        """Those that tell it, in the order told."""
        turns = {self._graph.turns[self._graph.tellings[one].turn_id] for one in event.telling_ids}
        return [turn.id for turn in sorted(turns, key=in_time)]

    def _shelves(self, event: Event) -> list[dict[str, Event]]:
        shelves = [self.by_type[event.event_type], self.by_pattern[event.pattern]]
        if event.when and event.when.days and event.status == "happened":
            shelves += [self.by_year[year] for year in {day.year for day in event.when.days if day}]
        return shelves

"""What `grow` looks up for each new telling, kept in step with the graph's records."""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from graphcore.model.graph import Graph, Record
from graphcore.model.story import Event, Telling
from graphcore.model.vectors import WIDTH
from graphcore.story.refinement import text_vectors

FIRST_ROWS = 64


class StoryIndex:
    def __init__(self, graph: Graph) -> None:
        self.telling_ids: list[str] = []
        self.with_term: dict[str, list[str]] = defaultdict(list)
        """The tellings that use a word or mention an entity."""
        self.topic_events: dict[str, dict[str, None]] = defaultdict(dict)
        self.birth_id: str | None = None
        self._graph = graph
        self._known: set[str] = set()
        self._vectors = torch.empty(0, WIDTH)
        self._total = torch.zeros(WIDTH)
        self._filled = 0

    def update(self, records: Sequence[Record]) -> None:
        for record in records:
            if isinstance(record, Telling) and record.id not in self._known:
                self._known.add(record.id)
                self.telling_ids.append(record.id)
                for term in {*record.terms, *record.entity_ids}:
                    self.with_term[term].append(record.id)
            elif isinstance(record, Event):
                self.topic_events[record.topic_id][record.id] = None
                if record.event_type == "birth" and record.dated == "told":
                    self.birth_id = self.birth_id or record.id

    def vectors(self, device: torch.device) -> tuple[Tensor, Tensor]:
        """A row for each of `telling_ids`, and their sum. Room doubles, so a turn copies only its own."""
        count = len(self.telling_ids)
        if count > len(self._vectors):
            room = torch.empty(max(FIRST_ROWS, 2 * count), WIDTH, device=device)
            room[: self._filled] = self._vectors[: self._filled]
            self._vectors, self._total = room, self._total.to(device)
        fresh = text_vectors([self._graph.tellings[key] for key in self.telling_ids[self._filled :]], device)
        self._vectors[self._filled : count] = fresh
        self._total += fresh.sum(0)
        self._filled = count
        return self._vectors[:count], self._total

"""What `grow` looks up for each new telling, kept in step with the graph's records."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graphcore.model.graph import Graph, Record
from graphcore.model.story import Event, Telling
from graphcore.model.vectors import WIDTH, Vectors
from graphcore.story.merging import FEW
from graphcore.story.refinement import text_vectors
from graphcore.story.weights import load_weights

SKETCH_WORDS = WIDTH // 64
SHORTLIST = 48
"""So many tellings, the nearest by the signs of their vectors, are compared by the vectors themselves."""


class StoryIndex:
    def __init__(self, graph: Graph) -> None:
        self.tellings: list[Telling] = []
        self.total: Vectors = np.zeros(WIDTH, np.float32)
        """The sum of their vectors."""
        self.uses: Counter[str] = Counter()
        """How many tellings use each word or mention each entity."""
        self.with_rare_term: dict[str, tuple[str, ...]] = {}
        """Those tellings, while they are few."""
        self.topic_events: dict[str, dict[str, None]] = defaultdict(dict)
        self.birth_id: str | None = None
        self._known: set[str] = set()
        self._sketches = np.empty((SKETCH_WORDS, 0), np.uint64)

    def update(self, records: Sequence[Record]) -> None:
        known = len(self.tellings)
        for record in records:
            if type(record) is Telling and record.id not in self._known:
                self._known.add(record.id)
                self.tellings.append(record)
                self._count_terms(record)
            elif type(record) is Event:
                self.topic_events[record.topic_id][record.id] = None
                if record.event_type == "birth" and record.dated == "told":
                    self.birth_id = self.birth_id or record.id
        if len(self.tellings) > known:
            self._sketch_from(known)

    def nearest(self, query: Vectors, count: int) -> list[Telling]:
        """Those whose vectors have the greatest products with a centred one."""
        found, most = self.tellings, max(count, SHORTLIST)
        if len(found) > most:
            differing = np.bitwise_count(self._sketches[:, : len(found)] ^ _signs(query[None]))
            rows = differing.sum(0, dtype=np.int32).argpartition(most)[:most]
            found = [found[row] for row in rows.tolist()]
        return [found[row] for row in (text_vectors(found) @ -query).argsort()[:count].tolist()]

    def _count_terms(self, telling: Telling) -> None:
        terms = {*telling.terms, *telling.entity_ids}
        self.uses.update(terms)
        for term in terms:
            holders = self.with_rare_term.pop(term, ())
            if self.uses[term] <= FEW:
                self.with_rare_term[term] = (*holders, telling.id)

    def _sketch_from(self, row: int) -> None:
        """Room doubles, so a turn copies only its own."""
        count, vectors = len(self.tellings), text_vectors(self.tellings[row:])
        if count > self._sketches.shape[1]:
            self._sketches = np.pad(self._sketches, ((0, 0), (0, count)))
        self._sketches[:, row:count] = _signs(vectors - load_weights("cpu").centre)
        self.total += vectors.sum(0)


def _signs(vectors: Vectors) -> NDArray[np.uint64]:
    """One column a vector, at one bit a dimension."""
    return np.packbits(vectors > 0, axis=1).view(np.uint64).T

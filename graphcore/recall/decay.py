"""Decay and revival (Personal Space Graph, section 3), in closed form.

A mention weighs 0.5 ** (narratives since / narrative half-life + days since / day half-life), and a fact
the sum of its mentions: saying it again revives it. Nothing is ever deleted by decay.
"""

from collections.abc import Sequence
from datetime import datetime

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Relation

SECONDS_A_DAY = 86_400


class DecaySettings(Struct, frozen=True, forbid_unknown_fields=True):
    half_life_narratives: float = 20.0
    half_life_days: float = 30.0


class Weighted(Struct, frozen=True):
    """A fact, as it was last said."""

    relation: Relation
    weight: float
    mentions: int


class Mentions:
    """Every relation's fact, narrative and time, as columns."""

    def __init__(self, graph: Graph) -> None:
        self.row_of_fact: dict[str, int] = {}
        self.latest: list[Relation] = []
        """By the fact's row."""
        self.counts: list[int] = []
        self._seen: set[str] = set()
        self._columns = np.empty((3, 0))

    def update(self, records: Sequence[Record]) -> None:
        added = []
        for relation in records:
            if not isinstance(relation, Relation):
                continue
            row = self.row_of_fact.setdefault(relation.fact, len(self.latest))
            if row == len(self.latest):
                self.latest.append(relation)
                self.counts.append(0)
            elif relation.order >= self.latest[row].order:
                self.latest[row] = relation
            if relation.id not in self._seen:
                self._seen.add(relation.id)
                self.counts[row] += 1
                added.append((row, relation.narrative, relation.said_at.timestamp()))
        if added:
            self._columns = np.concatenate([self._columns, np.array(added).T], axis=1)

    def weights(self, now: datetime, settings: DecaySettings) -> NDArray[np.float64]:
        """By the fact's row."""
        rows, narratives, seconds = self._columns
        days = np.maximum(now.timestamp() - seconds, 0) / SECONDS_A_DAY
        since = narratives.max(initial=0) - narratives
        half_lives = since / settings.half_life_narratives + days / settings.half_life_days
        return np.bincount(rows.astype(np.intp), np.exp2(-half_lives)).astype(np.float64)


def weights(graph: Graph, now: datetime, settings: DecaySettings) -> dict[str, float]:
    """By `Relation.fact`."""
    mentions = graph.index(Mentions)
    return dict(zip(mentions.row_of_fact, mentions.weights(now, settings).tolist(), strict=True))


def recent(graph: Graph, k: int, now: datetime, settings: DecaySettings) -> list[Weighted]:
    """The `k` heaviest facts that still hold; of equal ones, the last said first."""
    mentions = graph.index(Mentions)
    weight = mentions.weights(now, settings)
    found: list[Weighted] = []
    for row in np.argsort(-weight):
        if len(found) >= k and (not found or weight[row] < found[-1].weight):
            break
        if not mentions.latest[row].superseded_by:
            found.append(Weighted(mentions.latest[row], float(weight[row]), mentions.counts[row]))
    return sorted(found, key=lambda fact: (-fact.weight, -fact.relation.order))[:k]

"""Search in plain words: lexical, dense, graph and time signals, fused by a weighted sum."""

from datetime import datetime

import numpy as np

from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.recall.filtering import passing
from graphcore.recall.index import SearchIndex
from graphcore.recall.links import Links
from graphcore.recall.query import Query, read_query
from graphcore.recall.results import EventName, Filters, Hit
from graphcore.recall.settings import RecallSettings
from graphcore.recall.signals import Evidence, RowNumbers, Scores


def search(
    graph: Graph,
    query: str,
    parse: Parse | None,
    *,
    k: int,
    now: datetime,
    filters: Filters,
    settings: RecallSettings,
) -> list[Hit]:
    """The best `k` turns. With a blank query, the latest that pass the filters."""
    index = graph.index(SearchIndex)
    if parse is None or not query.strip():
        rows = np.flatnonzero(passing(graph, filters))
        rows, scores = _best(index, rows, np.zeros(len(rows)), k)
    else:
        rows, scores = best_rows(graph, read_query(graph, parse, now), k, filters, settings)
    return [_hit(graph, index.turn_ids[row], score) for row, score in zip(rows, scores.tolist(), strict=True)]


def best_rows(
    graph: Graph, query: Query, k: int, filters: Filters, settings: RecallSettings
) -> tuple[RowNumbers, Scores]:
    rows, signals = shortlist(graph, query, max(k, settings.shortlist), filters, settings)
    return _best(graph.index(SearchIndex), rows, _fused(signals, settings) + np.zeros(len(rows)), k)


def shortlist(
    graph: Graph, query: Query, length: int, filters: Filters, settings: RecallSettings
) -> tuple[RowNumbers, dict[str, Scores]]:
    """The likeliest turns by the broad signals, each with all of its signals."""
    passes = passing(graph, filters)
    if not (passes.any() and (query.terms or query.period or query.speakers)):
        return np.zeros(0, np.intp), {}
    evidence = Evidence(graph, query, settings)
    rows, broad = np.flatnonzero(passes & evidence.bears_on_query()), evidence.broad()
    first_guess = _fused(broad, settings) + settings.stand_in * (broad["words"] + broad["meaning"])
    rows, _ = _best(graph.index(SearchIndex), rows, first_guess[rows], length)
    if not len(rows):
        return rows, {}
    return rows, {name: signal[rows] for name, signal in broad.items()} | evidence.close(rows)


def _fused(signals: dict[str, Scores], settings: RecallSettings) -> Scores:
    weights = np.array([getattr(settings.weights, name) for name in signals])
    fused: Scores = weights @ np.array(list(signals.values()))
    return fused


def _best(index: SearchIndex, rows: RowNumbers, scores: Scores, k: int) -> tuple[RowNumbers, Scores]:
    """Of equal turns the latest comes first, in whatever order the index met them."""
    if 0 < k < len(rows):
        kept = scores >= np.partition(scores, -k)[-k]
        rows, scores = rows[kept], scores[kept]
    turns = index.turns.all[rows]
    order = np.lexsort((turns["arrival"], turns["second"], scores))[::-1][:k]
    return rows[order], scores[order]


def _hit(graph: Graph, turn_id: str, score: float) -> Hit:
    turn = graph.turns[turn_id]
    events = tuple(EventName(event.id, event.summary) for event in graph.index(Links).events(turn_id))
    return Hit(turn.id, turn.text, turn.said_at, turn.session, turn.speaker, turn.role, score, events)

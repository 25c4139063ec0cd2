"""Search in plain words: lexical, dense, graph and time signals, fused by a weighted sum."""

from datetime import datetime

import numpy as np

from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.recall.filtering import passing
from graphcore.recall.index import SearchIndex
from graphcore.recall.links import Links
from graphcore.recall.passages import similarities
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
    asked = read_query(graph, parse, now) if parse and query.strip() else None
    if asked:
        rows, scores = best_rows(graph, asked, k, filters, settings)
    else:
        rows = np.flatnonzero(passing(graph, filters))
        rows, scores = _best(index, rows, np.zeros(len(rows)), k)
    return [_hit(graph, asked, row, score) for row, score in zip(rows.tolist(), scores.tolist(), strict=True)]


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


def _hit(graph: Graph, query: Query | None, row: int, score: float) -> Hit:
    passage = graph.index(SearchIndex).passages[row]
    turn = graph.turns[passage.id]
    events = tuple(EventName(event.id, event.summary) for event in graph.index(Links).events(turn.id))
    focus = 0
    if query and query.terms and passage.terms:
        focus = passage.starts[similarities(query.vectors, passage.signs).max(axis=0).argmax()]
    return Hit(turn.id, turn.text, turn.said_at, turn.session, turn.speaker, turn.role, score, events, focus)

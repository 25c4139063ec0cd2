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
from graphcore.recall.signals import RowNumbers, Scores, broad_signals, close_signals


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
    index = graph.index(SearchIndex)
    passes = passing(graph, filters)
    if not (passes.any() and (query.terms or query.period or query.speakers)):
        return np.zeros(0, np.intp), np.zeros(0)
    signals = broad_signals(graph, query, settings)
    shares_something = (
        signals["words_nearby"] + signals["speaker"] + signals["people"] + signals["period"].round() > 0
    )
    rows = np.flatnonzero(passes & (shares_something | (signals["meaning"] >= settings.least_meaning)))
    rows, scores = _best(index, rows, _fused(signals, settings)[rows], max(k, settings.shortlist))
    if not len(rows):
        return rows, scores
    return _best(index, rows, scores + _fused(close_signals(graph, query, rows), settings), k)


def _fused(signals: dict[str, Scores], settings: RecallSettings) -> Scores:
    return np.array([getattr(settings.weights, name) for name in signals]) @ np.array(list(signals.values()))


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

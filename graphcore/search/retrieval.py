"""Searches a patient's turns, by a weighted sum of the signals in signals.py.

Cheap signals are computed for every turn, and choose a shortlist. The shortlist is then reranked by comparing
word vectors.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import partial, reduce
from itertools import accumulate
from operator import iadd

import numpy as np

from graphcore.language.blas import one_thread
from graphcore.model.graph import Graph
from graphcore.model.lead_in import lead_in
from graphcore.model.parse import Parse
from graphcore.model.recall import Passage
from graphcore.search.index import RowNumbers, Scores, SearchIndex, filter_mask
from graphcore.search.lookups import Links
from graphcore.search.passages import similarities
from graphcore.search.query import Query, parse_query
from graphcore.search.results import EventName, Filters, Hit
from graphcore.search.settings import RecallSettings
from graphcore.search.signals import Signals
from graphcore.time.settings import TimeSettings


@one_thread()
def search(
    graph: Graph,
    query: str,
    parse: Parse | None,
    *,
    k: int,
    now: datetime,
    filters: Filters,
    settings: RecallSettings,
    time_settings: TimeSettings,
    only_matches: bool = True,
) -> list[Hit]:
    """Return the best `k` turns. A blank query returns the latest that pass the filters.

    Turns that have nothing to do with the query are left out, unless `only_matches` is false.
    """
    index = graph.index(SearchIndex)
    parsed = parse_query(graph, parse, now, time_settings) if parse and query.strip() else None
    if parsed:
        length = max(k, settings.shortlist)
        rows, signals = shortlist(graph, parsed, length, filters, settings, only_matches=only_matches)
        rows, scores = _top_k(index, rows, _weighted_sum(signals, settings), k)
    else:
        rows = np.flatnonzero(filter_mask(graph, filters))
        rows, scores = _top_k(index, rows, np.zeros(len(rows)), k)
    passages = [index.passages[row] for row in rows.tolist()]
    turn_ids = (passage.id for passage in passages)
    return list(map(partial(hit_of, graph), turn_ids, scores.tolist(), _best_offsets(parsed, passages)))


def shortlist(
    graph: Graph,
    query: Query,
    length: int,
    filters: Filters,
    settings: RecallSettings,
    *,
    rerank: bool = True,
    only_matches: bool = False,
) -> tuple[RowNumbers, dict[str, Scores]]:
    """The rows of the best `length` turns by the first-stage signals, and each signal's values for them.

    With `rerank`, the second-stage signals are included.
    """
    passes = filter_mask(graph, filters)
    if not (passes.any() and (query.terms or query.period or query.speakers)):
        return np.zeros(0, np.intp), {}
    scorer = Signals(graph, query, settings)
    rows = np.flatnonzero(passes & scorer.matches() if only_matches else passes)
    first_stage = scorer.first_stage()
    first_guess = _weighted_sum(first_stage, settings) + settings.stand_in * (
        first_stage["words"] + first_stage["meaning"]
    )
    rows, _ = _top_k(graph.index(SearchIndex), rows, first_guess[rows], length)
    if not len(rows):
        return rows, {}
    signals = {name: signal[rows] for name, signal in first_stage.items()}
    if rerank:
        signals |= scorer.second_stage(rows)
    return rows, signals


def _weighted_sum(signals: dict[str, Scores], settings: RecallSettings) -> Scores:
    """Add up the weighted signals one by one: a matrix product could round two equal turns differently."""
    weighted = [getattr(settings.weights, name) * signal for name, signal in signals.items()]
    fused: Scores = reduce(iadd, weighted) if weighted else np.zeros(0)
    return fused


def _top_k(index: SearchIndex, rows: RowNumbers, scores: Scores, k: int) -> tuple[RowNumbers, Scores]:
    """The best `k` rows and their scores. Ties go to the latest turn, whatever the order of the index."""
    if 0 < k < len(rows):
        kept = scores >= np.partition(scores, -k)[-k]
        rows, scores = rows[kept], scores[kept]
    turns = index.turns.all.take(rows)
    order = np.lexsort((turns["arrival"], turns["second"], scores))[::-1][:k]
    return rows[order], scores[order]


def _best_offsets(query: Query | None, passages: Sequence[Passage]) -> list[int]:
    """For each turn, the character offset of the word that is most like a term of the query."""
    if not (query and query.terms):
        return [0] * len(passages)
    best = similarities(query.vectors, b"".join([passage.signs for passage in passages])).max(axis=0)
    ends = accumulate(len(passage.terms) for passage in passages)
    return [
        passage.starts[best[end - len(passage.terms) : end].argmax()] if passage.terms else 0
        for passage, end in zip(passages, ends, strict=True)
    ]


def hit_of(graph: Graph, turn_id: str, score: float, focus: int) -> Hit:
    turn = graph.turns[turn_id]
    events = tuple(EventName(event.id, event.summary) for event in graph.index(Links).events(turn.id))
    return Hit(
        turn.id,
        turn.text,
        turn.said_at,
        turn.session,
        turn.speaker,
        turn.role,
        score,
        events,
        focus,
        turn.unread_languages,
        lead_in(graph, turn.id),
    )

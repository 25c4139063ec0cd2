"""The evidence that a turn answers a query. Each signal is an array over turns, roughly from 0 to 1."""

import numpy as np
from numpy.typing import NDArray

from graphcore.model.graph import Graph
from graphcore.recall.filtering import mentioning, share_told_within
from graphcore.recall.index import NO_ROW, SearchIndex, ordinals
from graphcore.recall.passages import similarities
from graphcore.recall.query import Query
from graphcore.recall.settings import RecallSettings

Scores = NDArray[np.float64]
RowNumbers = NDArray[np.intp]


def broad_signals(graph: Graph, query: Query, settings: RecallSettings) -> dict[str, Scores]:
    """Those that are cheap enough for every turn."""
    index = graph.index(SearchIndex)
    turns = index.turns.all
    before, after = turns["before"], turns["after"]
    matched = _bm25(index, query, settings)
    with_previous = np.maximum(matched, _of(matched, before))
    nearby = np.maximum(with_previous, _of(matched, after))
    meaning = (index.vectors.all @ query.vector).astype(np.float64)
    dated = share_told_within(index, *ordinals(None, None)) > 0
    return {
        "words": matched.sum(axis=0),
        "words_with_previous": with_previous.sum(axis=0),
        "words_nearby": nearby.sum(axis=0),
        "words_in_session": _best_in_session(index, nearby.sum(axis=0)),
        "meaning": meaning,
        "meaning_of_previous": _of(meaning, before),
        "speaker": np.isin(turns["speaker"], query.speakers[:1]).astype(np.float64),
        "people": sum((mentioning(graph, ids) for ids in query.people.values()), np.zeros(len(turns))),
        "period": _in_period(index, query, settings),
        "dated": dated * float(query.asks == "when"),
        "length": np.log1p(turns["length"]),
    }


def close_signals(graph: Graph, query: Query, rows: RowNumbers) -> dict[str, Scores]:
    """Those that compare the query with a few turns word by word."""
    index = graph.index(SearchIndex)
    best = np.array(
        [similarities(query.vectors, index.passages[r].signs).max(axis=1, initial=0) for r in rows]
    )
    return {"tokens": best.sum(axis=1) / max(1, len(query.terms))}


def _bm25(index: SearchIndex, query: Query, settings: RecallSettings) -> Scores:
    """One row a term: its best key's score, as a share of what the whole query could score."""
    lengths = index.turns.all["length"]
    b = settings.length_discount
    damping = settings.saturation * (1 - b + b * lengths / max(1, lengths.mean()))
    scores = np.zeros((len(query.terms), len(lengths)))
    for term, score in zip(query.terms, scores, strict=True):
        for posting in filter(None, map(index.postings.get, term.keys)):
            rows, counts = np.fromiter(posting, np.intp), np.fromiter(posting.values(), np.float64)
            rarity = np.log1p((len(lengths) - len(rows) + 0.5) / (len(rows) + 0.5))
            score[rows] = np.maximum(score[rows], rarity * counts / (counts + damping[rows]))
    return scores / (scores.max(axis=1).sum() or 1)


def _of(scores: Scores, neighbours: RowNumbers) -> Scores:
    taken: Scores = scores[..., neighbours] * (neighbours != NO_ROW)
    return taken


def _best_in_session(index: SearchIndex, scores: Scores) -> Scores:
    sittings = index.turns.all["sitting"]
    best = np.zeros(sittings.max() + 1)
    np.maximum.at(best, sittings, scores)
    return best[sittings]


def _in_period(index: SearchIndex, query: Query, settings: RecallSettings) -> Scores:
    days = index.turns.all["day"]
    if query.period is None:
        return np.zeros(len(days))
    first, last = ordinals(*query.period)
    said = np.exp2(-np.maximum(days - last, 0) / settings.period_slack_days) * (days >= first)
    either: Scores = np.maximum(said, share_told_within(index, first, last))
    return either

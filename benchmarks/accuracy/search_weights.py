"""Chooses the weights of search's signals, for `python -m benchmarks.accuracy.search --fit`.

The loss is a smooth form of the measure itself: whether an evidence turn ranks among the first hits.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
import torch
from msgspec import structs

from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.search.index import Mask, Scores, SearchIndex
from graphcore.search.query import parse_query
from graphcore.search.results import Filters
from graphcore.search.retrieval import shortlist
from graphcore.search.settings import SearchWeights
from graphcore.settings import Settings

SHARPNESS = 2.5
"""The slope of the logistic curve by which one turn counts as ranked above another."""
ANY_RANK = 0.05
"""The weight of the rank's logarithm, so that a better rank gains something even far from the cut."""
RIDGE = 1e-4
STEPS = 60


class Example(NamedTuple):
    signals: Scores
    """A row for each shortlisted turn."""
    is_evidence: Mask
    evidence_turns: int
    """Including any that the shortlist missed."""
    hits: int


def example(graph: Graph, parse: Parse, now: datetime, evidence: list[str], hits: int) -> Example:
    settings = Settings()
    query = parse_query(graph, parse, now, settings.extract.time)
    rows, signals = shortlist(graph, query, settings.recall.shortlist, Filters(), settings.recall)
    columns = np.array([signals.get(name, []) for name in SearchWeights.__struct_fields__])
    is_evidence = graph.index(SearchIndex).mask(graph.turns.keys() & evidence)[rows]
    return Example(columns.T, is_evidence, len(set(evidence)), hits)


def fitted(sets: Sequence[Sequence[Example]]) -> dict[str, float]:
    """Each set counts equally, however many questions it has."""
    found = [
        (one, row, 1 / (one.evidence_turns * len(examples) * len(sets)))
        for examples in sets
        for one in examples
        for row in np.flatnonzero(one.is_evidence)
    ]
    leads = [torch.tensor(np.delete(one.signals, row, axis=0) - one.signals[row]) for one, row, _ in found]
    rival_of = torch.repeat_interleave(torch.tensor(list(map(len, leads))))
    hits, shares = torch.tensor([(one.hits, share) for one, _, share in found]).T
    all_leads = torch.cat(leads)
    weights = torch.tensor(structs.astuple(SearchWeights()), dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=STEPS, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        ahead = torch.sigmoid(SHARPNESS * (all_leads @ weights))
        ranks = ahead.new_full([len(found)], 0.5).index_add(0, rival_of, ahead)
        missed = ranks**2 / (ranks**2 + hits**2) + ANY_RANK * ranks.log()
        total: torch.Tensor = (shares * missed).sum() + RIDGE * weights.square().sum()
        torch.autograd.backward(total)
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return dict(zip(SearchWeights.__struct_fields__, weights.detach().numpy().round(1).tolist(), strict=True))

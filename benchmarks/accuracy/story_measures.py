"""How well a consolidated life agrees with its labels, and the measures that the two papers report."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations, pairwise
from statistics import fmean

import torch
from torch import Tensor

from graphcore.model.graph import Graph
from graphcore.model.story import Event
from graphcore.story.features import text_vectors
from graphcore.story.numeric.arrays import group_means
from graphcore.story.papers.clustering import silhouette
from graphcore.story.views import event_ids, in_order, review
from training.lives import Life

SLEU_LENGTHS = (2, 3)

Figures = dict[str, list[float]]


def measure(life: Life, graph: Graph) -> Figures:
    """Each figure as a list of values, to be pooled over lives.

    A retelling is `offered` if it is merged, or is among the first doubts: one for every two turns.
    """
    events = sorted(graph.events.values(), key=in_order)
    ids = [event_ids(graph, str(place)) for place in range(len(life.told))]
    place_of = {event.id: place for place, event in enumerate(events)}
    places = [place_of[found[0]] if found else None for found in ids]
    figures: Figures = defaultdict(list)
    doubts = [{event.id for event in doubt.events} for doubt in review(graph)[: len(ids) // 2]]
    for one, other in combinations(range(len(ids)), 2):
        merged = bool(set(ids[one][:1]) & set(ids[other]) or set(ids[other][:1]) & set(ids[one]))
        same = life.told[one].event == life.told[other].event
        figures["merge precision"] += [same] * merged
        figures["merge recall"] += [merged] * same
        if same:
            asked = any(doubt & set(ids[one]) and doubt & set(ids[other]) for doubt in doubts)
            figures["offered"].append(merged or asked)
    if life.told[0].topic:
        topics = [-turn - 1 if place is None else events[place].topic_id for turn, place in enumerate(places)]
        figures["topics"].append(b_cubed([told.topic for told in life.told], topics))
        figures.update(_of_clusters(graph, events))
    if life.told[0].year:
        figures.update(_of_order([told.year or 0.0 for told in life.told], places))
    return figures


def b_cubed(gold: Sequence[Hashable], found: Sequence[Hashable]) -> float:
    cells, by_gold, by_found = Counter(zip(gold, found, strict=True)), Counter(gold), Counter(found)
    precision = sum(count**2 / by_found[cluster] for (_, cluster), count in cells.items()) / len(gold)
    recall = sum(count**2 / by_gold[label] for (label, _), count in cells.items()) / len(gold)
    return 2 * precision * recall / (precision + recall)


def _of_order(years: Sequence[float], places: Sequence[int | None]) -> Figures:
    """Kendall's tau over turns. Over events, TimID's error of rank, and SLEU by h-grams in order."""
    order = [
        0.0 if a is None or b is None or a == b else 1.0 if (a < b) == (early < late) else -1.0
        for (early, a), (late, b) in combinations(zip(years, places, strict=True), 2)
        if early != late
    ]
    line = [
        year
        for _, year in sorted(
            {place: year for year, place in zip(years, places, strict=True) if place is not None}.items()
        )
    ]
    true = sorted(range(len(line)), key=line.__getitem__)
    shares = [fmean(list(gram) == sorted(gram) for gram in combinations(line, size)) for size in SLEU_LENGTHS]
    return {
        "order": order,
        "SLEU": [float(torch.tensor(shares).log().mean().exp())],
        "TimID": [abs(rank - place) / len(line) for rank, place in enumerate(true)],
    }


def _of_clusters(graph: Graph, events: Sequence[Event]) -> Figures:
    """On the encoder's own vectors for every method, so that none gains by collapsing its features."""
    vectors = torch.from_numpy(text_vectors(graph.tellings[event.telling_ids[0]] for event in events))
    topics = list(dict.fromkeys(event.topic_id for event in events))
    labels = torch.tensor([topics.index(event.topic_id) for event in events])
    if not 1 < len(topics) < len(events):
        return {}
    centres = group_means(vectors, labels.numpy(), len(topics))
    distances = (vectors - centres[labels]).norm(dim=1, keepdim=True)
    scatter = group_means(distances, labels.numpy(), len(topics))
    ratios = ((scatter + scatter.T) / torch.cdist(centres, centres)).fill_diagonal_(0)
    between = (centres[labels] - vectors.mean(0)).square().sum() / (len(topics) - 1)
    branches = [vectors[labels == topic] for topic in range(len(topics))]
    return {
        "silhouette": [silhouette(vectors, labels)],
        "Davies-Bouldin": [float(ratios.amax(1).mean())],
        "Calinski-Harabasz": [float(between / (distances.square().sum() / (len(events) - len(topics))))],
        "path coherence": [
            fmean(_tanimoto(*step) for step in pairwise(path)) for path in branches if len(path) > 1
        ],
    }


def _tanimoto(one: Tensor, other: Tensor) -> float:
    """One less LSH-GEFR's distance in eq. 14, so that higher is better, as the paper reports it."""
    return float(one @ other / (one @ one + other @ other - one @ other))

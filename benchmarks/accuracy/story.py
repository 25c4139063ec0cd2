"""Measures merging, topics and order, for the defaults and with each stage changed.

    python -m benchmarks.accuracy.story --data DIR [--defaults] [--summaries 50]

DIR holds pairs/chat.jsonl and lives/{interviews,retold,happy-moments}.jsonl. Every turn is parsed and read
once; each method then builds its own events from the same tellings.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from random import Random
from statistics import fmean

from benchmarks.accuracy.story_baselines import lda, plain_embeddings
from benchmarks.accuracy.story_measures import Figures, measure
from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.graph import Graph, Record
from graphcore.model.story import Doubt, Event, Topic
from graphcore.story.consolidate import consolidate
from graphcore.story.settings import StorySettings
from graphcore.story.views import timeline
from training.lives import LabelledTurn, Life, derive

MERGING = ("merge precision", "merge recall")
PAPERS = ("silhouette", "Davies-Bouldin", "Calinski-Harabasz", "path coherence", "SLEU", "TimID")
SETS = {
    "pairs/chat": MERGING,
    "lives/interviews": (*MERGING, "offered", "order", "topics", *PAPERS),
    "lives/retold": MERGING,
    "lives/happy-moments": ("topics",),
}

Method = Callable[[Graph], list[Record]]


VARIANTS: dict[str, StorySettings] = {
    "Defaults": StorySettings(),
    "Defaults, no bilayer": StorySettings(bilayer=False),
    "Defaults with D2E-EC": StorySettings(clustering="d2e-ec"),
    "Defaults with GAT": StorySettings(relevance="gat"),
    "Both papers whole": StorySettings(clustering="d2e-ec", relevance="gat", insertion="greedy"),
    "Papers, no bilayer": StorySettings(
        clustering="d2e-ec", relevance="gat", insertion="greedy", bilayer=False
    ),
    "Papers, no D2E-EC": StorySettings(relevance="gat", insertion="greedy"),
    "Papers, no GAT": StorySettings(clustering="d2e-ec", insertion="greedy"),
}
METHODS: dict[str, Method] = {
    **{name: partial(consolidate, settings=one, device="cpu") for name, one in VARIANTS.items()},
    "Plain embeddings": plain_embeddings,
    "LDA + time order": lda,
}


def read_set(path: Path) -> list[Life]:
    lives = []
    for case in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
        rows = case.get("tellings") or [
            case["a"] | {"event": 0},
            case["b"] | {"event": int(not case["same"])},
        ]
        told = [
            LabelledTurn(
                row["text"],
                datetime.fromisoformat(row["said_at"]).replace(tzinfo=UTC),
                str(row.get("session", place)),
                str(row.get("event", place)),
                row.get("topic"),
                row.get("year"),
            )
            for place, row in enumerate(rows)
        ]
        lives.append(Life(case["lang"], told))
    return lives


def pooled(method: Method, lives: Sequence[tuple[Life, Graph]]) -> Figures:
    figures: Figures = defaultdict(list)
    for life, graph in lives:
        tellings = Graph(
            graph.profile, (kept for kept in graph if not isinstance(kept, Event | Topic | Doubt))
        )
        tellings.put(method(tellings))
        for name, values in measure(life, tellings).items():
            figures[name] += values
    return figures


def print_table(sets: dict[str, list[tuple[Life, Graph]]], methods: Sequence[str]) -> None:
    columns = [f"{name.partition('/')[2]}: {figure}" for name in SETS for figure in SETS[name]]
    print("| Method |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for method in methods:
        figures = {name: pooled(METHODS[method], lives) for name, lives in sets.items()}
        values = (figures[name][figure] for name in SETS for figure in SETS[name])
        print(
            f"| {method} |",
            " | ".join(f"{fmean(found):.2f}" if found else "–" for found in values),
            "|",
            flush=True,
        )


def print_summaries(sets: dict[str, list[tuple[Life, Graph]]], count: int) -> None:
    events = [event for lives in sets.values() for _, graph in lives for event in timeline(graph)]
    for number, event in enumerate(Random(0).sample(events, count), 1):
        print(f"\n{number}. {event.label}\n   told: {event.tellings[0].text}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--defaults", action="store_true", help="leave out the other methods")
    options.add_argument(
        "--summaries", type=int, default=0, help="print so many, drawn at random, to be read"
    )
    given = options.parse_args()
    parse = load_analyser(LanguageSettings()).parse
    sets = {
        name: [(life, derive(life, parse)) for life in read_set(given.data / f"{name}.jsonl")]
        for name in SETS
    }
    print_table(sets, list(METHODS)[: 1 if given.defaults else None])
    print_summaries(sets, given.summaries)


if __name__ == "__main__":
    main()

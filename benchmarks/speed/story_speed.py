"""Times the life story: a turn's tellings and Algorithm 1 as the life grows, and `consolidate`.

    python -m benchmarks.speed.story_speed [--sizes 500 5000 10000]

The turns are the project's invented lives, told over and over, a few each day, with their vectors jittered.
Merging is scored but never accepted, so that every telling is an event.
It exits with 1 if adding a turn costs more than twice as much at the last size as at the first.
"""

import argparse
import resource
import sys
from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from itertools import cycle, islice
from statistics import median
from time import perf_counter

import numpy as np
from msgspec.structs import replace

from graphcore.extract.extractor import extract
from graphcore.extract.salience import earlier_turns
from graphcore.extract.tagger import tag
from graphcore.extract.tellings import find_tellings
from graphcore.language.analyser import load_analyser
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.truth import Profile, Turn
from graphcore.model.vectors import pack, unpack
from graphcore.settings import Settings
from graphcore.story.consolidate import consolidate
from graphcore.story.grow import grow
from training.lives import FIRST_INTERVIEW, FIRST_WRITER, read_interviews

SETTINGS = Settings(strict=True)
APART = replace(SETTINGS.story, merge=2.0, merge_at_once=2.0)
SAMPLE = 200
MOST_GROWTH = 2.0
JITTER = 0.02


def turns() -> Iterator[tuple[Turn, Parse]]:
    analyser, random = load_analyser(SETTINGS.language), np.random.default_rng(0)
    parsed = [
        (told.text, analyser.parse(told.text, life.language))
        for life in read_interviews()
        if life.writer == FIRST_WRITER
        for told in life.told
    ]
    for place, (text, parse) in enumerate(cycle(parsed)):
        vector = unpack(parse.vector) + JITTER * random.normal(size=unpack(parse.vector).shape)
        turn = Turn(
            str(place), text, FIRST_INTERVIEW + timedelta(hours=7 * place), place, session=str(place // 3)
        )
        yield turn, replace(parse, vector=pack(vector / np.linalg.norm(vector)))


def time_turn(graph: Graph, turn: Turn, parse: Parse) -> tuple[float, float]:
    graph.put([turn])
    extraction = extract(graph, turn, parse, partial(tag, before=[]), None, SETTINGS.extract)
    graph.put(extraction.records)
    start = perf_counter()
    tellings = find_tellings(
        graph,
        turn,
        parse,
        extraction,
        earlier_turns(graph, turn, SETTINGS.extract).exchange,
        SETTINGS.extract,
    )
    found = perf_counter()
    graph.put(tellings)
    graph.put(grow(graph, tellings, APART))
    return found - start, perf_counter() - found


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--sizes", type=int, nargs="+", default=[500, 5000, 10_000])
    graph, told, costs = Graph(Profile("speed")), turns(), []
    print(
        "| Turns | Events | Tellings, ms | Algorithm 1, ms | `consolidate`, s | Peak, MB |",
        "|---" * 6 + "|",
        sep="\n",
    )
    for size in sorted(set(options.parse_args().sizes)):
        spent = [time_turn(graph, *said) for said in islice(told, size - len(graph.turns))]
        finding, growing = (1000 * median(part) for part in zip(*spent[-SAMPLE:], strict=True))
        start = perf_counter()
        consolidate(graph, APART, SETTINGS.language.device)
        whole, peak = perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(
            f"| {size} | {len(graph.events)} | {finding:.2f} | {growing:.2f} | {whole:.2f} | {peak} |",
            flush=True,
        )
        costs.append(finding + growing)
    sys.exit(costs[-1] > MOST_GROWTH * costs[0])


if __name__ == "__main__":
    main()

"""Times the life story: a turn's tellings and Algorithm 1 as the life grows, and `consolidate`.

    python -m benchmarks.story_speed [--turns 10000] [--events 300 5000]

The turns are the project's invented lives, told over and over, a few each day, with their vectors jittered.
Merging is scored but never accepted, so that every telling is an event.
"""

import argparse
import resource
import statistics
import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import cycle, islice

import numpy as np
from msgspec.structs import replace

from graphcore.derive import derive_all
from graphcore.extract.pipeline import extract
from graphcore.extract.tellings import find_tellings
from graphcore.language.analyser import load_analyser
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.truth import Profile, Turn
from graphcore.model.vectors import pack, unpack
from graphcore.settings import Settings
from graphcore.story.consolidate import consolidate
from graphcore.story.grow import grow
from training.lives import FIRST_INTERVIEW, read_interviews

SETTINGS = Settings(strict=True)
APART = replace(SETTINGS.story, merge=2.0, merge_at_once=2.0)
SAMPLE = 200
JITTER = 0.02


def turns() -> Iterator[tuple[Turn, Parse]]:
    analyser, random = load_analyser(SETTINGS.language), np.random.default_rng(0)
    parsed = [
        (told.text, analyser.parse(told.text, life.language))
        for life in read_interviews()
        for told in life.told
    ]
    for place, (text, parse) in enumerate(cycle(parsed)):
        vector = unpack(parse.vector) + JITTER * random.normal(size=unpack(parse.vector).shape)
        turn = Turn(
            str(place), text, FIRST_INTERVIEW + timedelta(hours=7 * place), place, session=str(place // 3)
        )
        yield turn, replace(parse, vector=pack(vector / np.linalg.norm(vector)))


def time_turns(told: list[tuple[Turn, Parse]]) -> None:
    graph, spent = Graph(Profile("speed")), []
    for turn, parse in told:
        graph.put([turn])
        extraction = extract(graph, turn, parse, None, SETTINGS.extract)
        graph.put(extraction.records)
        start = time.perf_counter()
        tellings = find_tellings(graph, turn, parse, extraction, SETTINGS.extract.time)
        graph.put(tellings)
        found = time.perf_counter()
        graph.put(grow(graph, tellings, APART, SETTINGS.language.device))
        spent.append((found - start, time.perf_counter() - found))
        if len(spent) in (SAMPLE, 1000, len(told)):
            finding, growing = (
                1000 * statistics.median(part) for part in zip(*spent[-SAMPLE // 2 :], strict=True)
            )
            print(
                f"turn {len(spent)}: tellings {finding:.1f} ms, Algorithm 1 {growing:.1f} ms (medians)",
                flush=True,
            )
    cold = Graph(graph.profile, graph)
    start = time.perf_counter()
    grow(cold, list(cold.tellings.values())[-1:], APART, SETTINGS.language.device)
    print(f"the same with the index built from nothing: {1000 * (time.perf_counter() - start):.0f} ms")


def time_consolidate(told: list[tuple[Turn, Parse]]) -> None:
    truth = Graph(Profile("speed"), [turn for turn, _ in told])
    start = time.perf_counter()
    graph = derive_all(truth, set(), {turn.id: parse for turn, parse in told}, replace(SETTINGS, story=APART))
    whole = time.perf_counter()
    consolidate(graph, APART, SETTINGS.language.device)
    story, peak = time.perf_counter() - whole, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    seconds = f"{whole - start:.1f} s from the parses, {story:.1f} s of it the story"
    print(f"{len(graph.events)} events: {seconds}; peak {peak:.2f} GB", flush=True)


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--turns", type=int, default=10_000)
    options.add_argument("--events", type=int, nargs="*", default=[300, 5000])
    given = options.parse_args()
    told = list(islice(turns(), max([given.turns, *given.events])))
    time_turns(told[:SAMPLE])
    for count in given.events:
        time_consolidate(told[:count])
    time_turns(told[: given.turns])


if __name__ == "__main__":
    main()

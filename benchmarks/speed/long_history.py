"""One patient with a long history: long writes beside a live chat, and loading.

python -m benchmarks.speed.long_history --data DIR [--store bolt://…] [--turns 10000]

It fails if a turn waits for a long write, or if one is lost.
"""

import argparse
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.support.locomo import locomo_turns
from benchmarks.support.timing import milliseconds, seconds
from graphcore import Memory, Patient

SHORT_HISTORY = 500
SAMPLES = 100
PAUSE_SECONDS = 0.2
MOST_GROWTH = 2.0
"""Of an `add`, from the short history to the long one."""
MOST_WAITED = 0.5
"""The share of a long write's time that the slowest turn beside it may take."""


def beside_a_chat(
    name: str, work: Callable[[], object], patient: Patient, turns: Iterator[dict[str, Any]]
) -> bool:
    adds, reads, said = [], [], set()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(seconds, work)
        while not running.done():
            adds.append(seconds(lambda: said.add(patient.add(**next(turns)).turn_id)))
            reads.append(seconds(patient.recent))
            time.sleep(PAUSE_SECONDS)
    took = running.result()
    print(
        f"{name}: {took:.1f} s, beside {len(adds)} turns of median {1000 * median(adds):.0f} ms, "
        f"slowest {max(adds):.2f} s; slowest read {max(reads):.2f} s"
    )
    return patient.view(lambda graph: graph.turns.keys() >= said) and max(adds + reads) < MOST_WAITED * took


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", help="default: a temporary SQLite file")
    parser.add_argument("--turns", type=int, default=10_000)
    options = parser.parse_args()
    if options.turns <= SHORT_HISTORY + SAMPLES:
        parser.error(f"--turns must be more than {SHORT_HISTORY + SAMPLES}")
    turns = locomo_turns(options.data)
    with tempfile.TemporaryDirectory() as folder:
        location = options.store or f"{folder}/history.db"
        with Memory.open(location) as memory:
            memory.warm_up()
            patient = memory.patient(f"benchmark-{uuid.uuid4().hex}", language="en")
            try:
                patient.add_many(islice(turns, SHORT_HISTORY), consolidate=True)
                short = milliseconds(lambda turn: patient.add(**turn), islice(turns, SAMPLES))
                rest = list(islice(turns, options.turns - SHORT_HISTORY - SAMPLES))
                writes: dict[str, Callable[[], object]] = {
                    "import": lambda: patient.add_many(rest, consolidate=True),
                    "consolidate": patient.consolidate,
                }
                broken = [
                    f"a turn or a read waited for {name}, or a turn was lost"
                    for name, write in writes.items()
                    if not beside_a_chat(name, write, patient, turns)
                ]
                long = milliseconds(lambda turn: patient.add(**turn), islice(turns, SAMPLES))
                print(f"add: {short:.1f} ms at {SHORT_HISTORY} turns, {long:.1f} ms at {options.turns}")
                with Memory.open(location) as other:
                    first = seconds(lambda: other.patient(patient.id).add(**next(turns)))
                print(f"the first add when the patient is not in the cache: {first:.2f} s")
                if long >= MOST_GROWTH * short:
                    broken.append("add slows down as the history grows")
            finally:
                patient.erase()
    sys.exit(f"Broken: {'; '.join(broken)}." if broken else 0)


if __name__ == "__main__":
    main()

"""Times `add`, `search` and the reads as one patient's history grows, on LoCoMo's turns.

python -m benchmarks.speed.turns --data DIR [--store bolt://…] [--sizes 500 10000]

The same turns are added, and the same questions asked, at each size. It fails if either takes twice as long.
"""

import argparse
import sys
import tempfile
import uuid
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.support.locomo import conversations, locomo_turns
from benchmarks.support.timing import milliseconds
from graphcore import Memory, Patient

SAMPLES = 150
MOST_SLOWDOWN = 2
READS = ("recent", "brief", "tree", "timeline", "people", "context")


def measure(
    patient: Patient, turns: Iterator[dict[str, Any]], sample: dict[str, Any], more: int
) -> dict[str, float]:
    start = perf_counter()
    patient.add_many(islice(turns, more), consolidate=True)
    imported = more / (perf_counter() - start)
    added = [next(turns) | {"text": turn["text"]} for turn in sample["turns"][:SAMPLES]]
    return {
        "import, turns a second": imported,
        "add, ms": milliseconds(lambda turn: patient.add(**turn), added),
        "search, ms": milliseconds(patient.search, [one["text"] for one in sample["questions"][:SAMPLES]]),
        **{f"{name}, ms": milliseconds(lambda read: read(), [getattr(patient, name)] * 5) for name in READS},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", help="default: a temporary SQLite file")
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 10_000])
    options = parser.parse_args()
    if any(later - earlier <= SAMPLES for earlier, later in pairwise(sorted(options.sizes))):
        parser.error(f"the sizes must be more than {SAMPLES} apart, since that many turns are timed at each")
    turns, sample = locomo_turns(options.data), conversations(options.data)[-1]
    by_size = []
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory.open(options.store or f"{folder}/turns.db") as memory,
    ):
        memory.warm_up()
        patient, stored = memory.patient(f"benchmark-{uuid.uuid4().hex}", language="en"), 0
        for size in sorted(options.sizes):
            by_size.append(figures := measure(patient, turns, sample, size - stored))
            stored = size + SAMPLES
            print(f"{size} turns:", "; ".join(f"{name} {value:.1f}" for name, value in figures.items()))
        patient.erase()
    if any(by_size[-1][name] > MOST_SLOWDOWN * by_size[0][name] for name in ("add, ms", "search, ms")):
        sys.exit("A long history slows add or search down more than twofold.")


if __name__ == "__main__":
    main()

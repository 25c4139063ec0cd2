"""Time `add`, `search` and the reads as one patient's history grows, on LoCoMo's turns.

python -m benchmarks.turns --data DIR [--store bolt://…] [--sizes 500 10000]
"""

import argparse
import json
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter
from typing import Any

from benchmarks.timing import milliseconds
from graphcore import Memory, Patient

SAMPLES = 150
TURNS_A_SESSION = 25
START = datetime(2020, 1, 1, tzinfo=UTC)


def turns_of(texts: Sequence[str]) -> Iterator[dict[str, Any]]:
    """All as the patient's own, which is the most work; from the start again once they run out."""
    for place, text in enumerate(cycle(texts)):
        session = place // TURNS_A_SESSION
        yield {
            "text": text,
            "said_at": START + timedelta(days=session, minutes=place),
            "session": str(session),
        }


def measure(
    patient: Patient, turns: Iterator[dict[str, Any]], queries: Sequence[str], more: int
) -> dict[str, float]:
    start = perf_counter()
    patient.add_many(islice(turns, more), consolidate=True)
    imported = more / (perf_counter() - start)
    reads = ("recent", "brief", "tree", "timeline", "people", "context")
    return {
        "import, turns a second": imported,
        "add, ms": milliseconds(lambda turn: patient.add(**turn), list(islice(turns, SAMPLES))),
        "search, ms": milliseconds(patient.search, queries),
        **{f"{name}, ms": milliseconds(lambda read: read(), [getattr(patient, name)] * 5) for name in reads},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", help="default: a temporary SQLite file")
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 10_000])
    options = parser.parse_args()
    with (options.data / "recall" / "locomo.jsonl").open(encoding="utf-8") as lines:
        cases = [json.loads(line) for line in lines]
    turns = turns_of([turn["text"] for case in cases for turn in case["turns"]])
    queries = [question["text"] for question in cases[0]["questions"]][:SAMPLES]
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory.open(options.store or f"{folder}/turns.db") as memory,
    ):
        memory.warm_up()
        patient, stored = memory.patient(f"benchmark-{uuid.uuid4().hex}", language="en"), 0
        for size in sorted(options.sizes):
            figures = measure(patient, turns, queries, size - stored)
            stored = size + SAMPLES
            print(f"{size} turns:", "; ".join(f"{name} {value:.1f}" for name, value in figures.items()))
        patient.erase()


if __name__ == "__main__":
    main()

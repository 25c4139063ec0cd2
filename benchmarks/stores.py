"""What the store alone costs in an `add`, as one patient's turns and the other patients grow in number.

python -m benchmarks.stores [--store bolt://…]
"""

import argparse
import os
import statistics
import tempfile
import time
import uuid
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from graphcore.model.graph import KINDS, Record
from graphcore.model.ids import SELF
from graphcore.model.parse import Parse, Word
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.recall import Passage
from graphcore.model.story import Event, Telling, Topic
from graphcore.model.truth import Turn
from graphcore.model.vectors import WIDTH
from graphcore.store.connect import open_store
from graphcore.store.interface import Changes, Store, Version

WORDS = 25
TIMED_TURNS = 200
BATCH = 250


def turns(numbers: range) -> Changes:
    """What turns of 25 words and two clauses give."""
    now, vector = datetime.now(UTC), os.urandom(2 * WIDTH)
    word = Word("word", 0, 4, "word", "NOUN", {"Number": "Sing"}, 0, "obj")
    parse = Parse("benchmark", "en", (word,) * WORDS, ((0, WORDS),), ((0, WORDS),), vector * WORDS, vector)
    records: list[Record] = [Entity(SELF, SELF, "self"), Topic("topic", "topic", 0)]
    parses = {}
    for number in numbers:
        turn_id = uuid.uuid4().hex
        clauses = (f"{turn_id}:1", f"{turn_id}:2")
        parses[turn_id] = parse
        for clause in clauses:
            place = (clause, turn_id, number, number, now)
            records.append(Unit(clause, turn_id, 0, 60, "inform"))
            records.append(
                Relation(
                    *place, "patient", "en", 0, 60, 1, "see", "saw", (SELF,), (turn_id,), "happened", "fact"
                )
            )
        records += [
            Turn(turn_id, "word " * WORDS, now, number),
            Entity(turn_id, "word", "thing", owner_id=SELF),
            Passage(turn_id, ("word",) * WORDS, vector),
            Telling(turn_id, turn_id, 0, 120, clauses, "work", 0, vector),
            Event(turn_id, (turn_id,), "word " * 8, "topic", number, "work", 0),
        ]
    return Changes(records, parses=parses)


def grow(store: Store, patient_id: str, version: Version | None, count: int) -> Version | None:
    for start in range(0, count, BATCH):
        version = store.commit(patient_id, version, turns(range(start, min(start + BATCH, count))))
    return version


def report(label: str, store: Store, patient_id: str, version: Version | None) -> Version | None:
    seconds = []
    for number in range(TIMED_TURNS):
        changes = turns(range(number, number + 1))
        start = time.perf_counter()
        store.read(patient_id, KINDS, version)
        version = store.commit(patient_id, version, changes)
        seconds.append(time.perf_counter() - start)
    print(f"{label:<32}{1000 * statistics.median(seconds):6.1f} ms", flush=True)
    return version


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="default: a temporary SQLite file")
    parser.add_argument("--turns", type=int, default=10_000)
    parser.add_argument("--patients", type=int, default=1_000)
    options = parser.parse_args()
    prefix = f"benchmark-{uuid.uuid4().hex}-"
    patient_id, *others = [f"{prefix}{number}" for number in range(options.patients)]
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_store(options.store or str(Path(folder) / "clinic.db"))) as store,
    ):
        try:
            version = report("500 turns", store, patient_id, grow(store, patient_id, None, 500))
            version = grow(store, patient_id, version, options.turns - 500 - TIMED_TURNS)
            version = report(f"{options.turns:,} turns", store, patient_id, version)
            for other in others:
                grow(store, other, None, 1)
            report(f"and {options.patients:,} patients", store, patient_id, version)
        finally:
            for stored in (patient_id, *others) if options.store else ():
                store.erase(stored)


if __name__ == "__main__":
    main()

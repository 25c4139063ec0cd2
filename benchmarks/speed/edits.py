"""What corrections and forgetting cost in a long history, as multiples of the time of one turn.

python -m benchmarks.speed.edits --data DIR [--store bolt://…|FILE] [--turns 5000]

A store that is named keeps the history, so that the next run on a copy of it need not import it again.
The run fails if the edited graph differs from a rebuilt one.
"""

import argparse
import sys
import tempfile
from collections import Counter
from datetime import date
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median

from benchmarks.support.locomo import locomo_turns
from benchmarks.support.timing import seconds, seconds_each
from graphcore import Correction, Memory, Patient
from graphcore.model.by_turn import in_time
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import turn_of
from graphcore.model.truth import Profile

PATIENT = "long-history"
TIMED_TURNS = 50
CORRECTION_GOAL, FORGET_GOAL = 30, 300


def people_by_mentions(graph: Graph) -> list[tuple[str, int]]:
    counts = Counter(one for told in graph.relations.values() for one in {*told.subjects, *told.others})
    return [(one, count) for one, count in counts.most_common() if graph.entities[one].kind == "person"]


def corrections(graph: Graph) -> dict[str, Correction]:
    people = people_by_mentions(graph)
    named = [(one, count) for one, count in people if graph.entities[one].proper_name]
    if len(named) < 3:
        sys.exit("The history names fewer than three people: give more --turns.")
    (often, most), *_, (seldom, few), (other, _) = named[:7]
    told = sorted(one.id for one in graph.relations.values() if seldom in (*one.subjects, *one.others))
    events, topics = sorted(graph.events), sorted(graph.topics)
    retold = max((graph.events[one] for one in events), key=lambda event: len(event.telling_ids))
    return {
        "pin an event": Correction("pin", (events[0],)),
        "rename an event": Correction("rename", (events[1],), "The flood"),
        "move an event to a new theme": Correction("retheme", (events[2],), "Seaside"),
        "merge two topics": Correction("merge", (topics[0], topics[1])),
        "mark a person as not to be raised": Correction("do_not_raise", (often,)),
        f"rename a person in {few} relations": Correction("rename", (seldom,), "Wilhelmina"),
        f"rename a person in {most} relations": Correction("rename", (often,), "Wilhelmina"),
        "date an event": Correction("redate", (events[3],), first=date(1990, 1, 1), last=date(1990, 12, 31)),
        "merge two events": Correction("merge", (events[4], events[5])),
        "split an event": Correction("split", retold.telling_ids[-1:]),
        "merge two people": Correction("merge", (seldom, other)),
        "split a person": Correction("split", (seldom, *told[-2:])),
    }


def turns_to_forget(graph: Graph) -> dict[str, str]:
    turns = [turn.id for turn in sorted(graph.turns.values(), key=in_time)]
    person, count = people_by_mentions(graph)[0]
    return {
        "the tenth turn from the end": turns[-10],
        "the middle turn": turns[len(turns) // 2],
        "the fifth turn": turns[4],
        "the first turn": turns[0],
        f"the first mention of a person in {count} relations": turn_of(person),
    }


def records(patient: Patient) -> set[Record]:
    return patient.view(lambda graph: {record for record in graph if type(record) is not Profile})


def report(name: str, took: float, turn: float, goal: int) -> None:
    print(f"| {name} | {took:.2f} | {took / turn:.0f} | {goal} |", flush=True)


def measure(patient: Patient, turn: float) -> bool:
    graph = patient.view(Graph.copy)
    print(
        f"| {len(graph.turns)} turns; one takes {1000 * turn:.1f} ms | s | turns | goal |\n|---|---|---|---|"
    )
    for name, correction in corrections(graph).items():
        report(name, seconds(partial(patient.correct, correction)), turn, CORRECTION_GOAL)
        [made] = patient.view(lambda graph: list(graph.corrections))
        report("  and undo it", seconds(partial(patient.undo, made)), turn, CORRECTION_GOAL)
    for name, turn_id in turns_to_forget(graph).items():
        report(f"forget {name}", seconds(partial(patient.forget, turn_id)), turn, FORGET_GOAL)
    edited = records(patient)
    print(f"A rebuild takes {seconds(patient.rebuild):.1f} s.")
    return edited == records(patient)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--store", help="default: a temporary SQLite file")
    parser.add_argument("--turns", type=int, default=5000)
    options = parser.parse_args()
    turns = locomo_turns(options.data)
    history = list(islice(turns, options.turns))
    with (
        tempfile.TemporaryDirectory() as folder,
        Memory.open(options.store or f"{folder}/edits.db") as memory,
    ):
        memory.warm_up()
        is_stored = PATIENT in memory.patients()
        patient = memory.patient(PATIENT, language="en")
        if not is_stored:
            patient.add_many(history, consolidate=True)
        turn = median(seconds_each(lambda said: patient.add(**said), islice(turns, TIMED_TURNS)))
        patient.add_many([], consolidate=True)
        sys.exit(0 if measure(patient, turn) else "The edited graph differs from a rebuilt one.")


if __name__ == "__main__":
    main()

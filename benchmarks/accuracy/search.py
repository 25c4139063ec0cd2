"""Search: how much of a question's evidence is among the first hits, and what an unrelated query finds.

    python -m benchmarks.accuracy.search --data FOLDER [--fit | --messy]

For the long chats, LoCoMo and REALTALK, the figure is the share of a question's evidence turns among the
first ten hits. For single sessions it is the share of questions with evidence among the first three.

The weights were chosen on every second chat and on some model-labelled sessions, and the rest are measured.
--fit prints the weights that do best on the former.
--messy puts turns and questions in lower case, and takes out their punctuation.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np

from benchmarks.accuracy.search_weights import Example, example, fitted
from graphcore import Memory
from graphcore.language.analyser import load_analyser
from graphcore.patient import Patient
from graphcore.settings import Settings
from training.histories import History, read_histories
from training.search import is_for_tuning

WRONG_PERSON = 5
"""LoCoMo's category of questions that name the wrong speaker. They are left out."""
CHAT_HITS, SESSION_HITS = 10, 3
START = datetime(2026, 1, 5, 10, tzinfo=UTC)
UNRELATED = {
    "en": ("submarine engines", "glacier erosion", "zinc smelting", "Sanskrit manuscripts", "wqpt zzkx"),
    "it": ("motori dei sottomarini", "erosione dei ghiacciai", "manoscritti sanscriti", "wqpt zzkx"),
    "es": ("motores de submarinos", "erosión de los glaciares", "manuscritos sánscritos", "wqpt zzkx"),
}

Fields = dict[str, Any]


class Case(NamedTuple):
    """A conversation, as arguments of `add_many`, and its questions, each with its `text` and `evidence`."""

    source: str
    language: str
    turns: list[Fields]
    questions: list[Fields]
    hits: int


def chats(data: Path, name: str) -> list[Case]:
    """The first speaker is the patient, and the other a companion."""
    cases = []
    for chat in _lines(data / "recall" / f"{name}.jsonl"):
        roles = defaultdict(lambda: "companion", {chat["turns"][0]["speaker"]: "patient"})
        turns = [
            {"turn_id": turn.pop("id"), "role": roles[turn["speaker"]], **turn} for turn in chat["turns"]
        ]
        questions = [one for one in chat["questions"] if one["category"] != WRONG_PERSON]
        cases.append(Case(name, "en", turns, questions, CHAT_HITS))
    return cases


def real_sessions(data: Path) -> Iterator[Case]:
    for session in _lines(data / "speech" / "sessions.jsonl"):
        questions = [(one["text"], one["turns"]) for one in session["questions"] if one["answers"]]
        yield _session("speech", session["lang"], session["turns"], questions)


def labelled_session(history: History) -> Case:
    """An answer in the clinician's words is found by the patient's reply to them."""
    questions = [
        (one.text, [place.turn + (history.turns[place.turn][0] != "patient") for place in one.places])
        for one in history.questions
        if one.kind != "none"
    ]
    turns = [{"role": role, "text": text} for role, text in history.turns]
    return _session("labelled", history.language, turns, questions)


def _session(source: str, language: str, turns: list[Fields], asked: list[tuple[str, list[int]]]) -> Case:
    said = [
        turn | {"turn_id": str(i), "said_at": START + timedelta(seconds=15 * i)}
        for i, turn in enumerate(turns)
    ]
    questions = [{"text": text, "evidence": list(map(str, places))} for text, places in asked if places]
    return Case(source, language, said, questions, SESSION_HITS)


def _lines(path: Path) -> list[Fields]:
    return list(map(json.loads, path.read_text(encoding="utf-8").splitlines()))


def imported(memory: Memory, case: Case) -> tuple[Patient, datetime]:
    """The patient, and the time of the last turn."""
    patient = memory.patient(uuid4().hex, language=case.language, timezone="UTC")
    patient.add_many(case.turns)
    return patient, patient.view(lambda graph: max(turn.said_at for turn in graph.turns.values()))


def measure(memory: Memory, cases: Iterable[Case]) -> dict[str, list[float]]:
    figures = defaultdict(list)
    for case in cases:
        patient, now = imported(memory, case)
        for question in case.questions:
            found = {hit.turn_id for hit in patient.search(question["text"], case.hits, now=now)}
            share = fmean(turn_id in found for turn_id in set(question["evidence"]))
            if case.hits == CHAT_HITS:
                figures[case.source].append(share)
                figures[f"{case.source}, category {question['category']}"].append(share)
            else:
                figures[f"{case.source}, {case.language}"].append(np.ceil(share))
        for query in UNRELATED[case.language]:
            figures[f"{case.source}, nothing for an unrelated query"].append(
                not patient.search(query, now=now)
            )
    return figures


def fit(memory: Memory, cases: Iterable[Case]) -> dict[str, float]:
    analyser = load_analyser(Settings().language)
    examples: dict[str, list[Example]] = defaultdict(list)
    for case in cases:
        patient, now = imported(memory, case)
        for question in case.questions:
            parse = analyser.parse(question["text"], None, patient.view(lambda graph: graph.profile.language))
            read = partial(example, parse=parse, now=now, evidence=question["evidence"], hits=case.hits)
            examples[case.source].append(patient.view(read))
    return fitted(list(examples.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="holds recall/, speech/ and talk/")
    parser.add_argument("--fit", action="store_true")
    parser.add_argument("--messy", action="store_true")
    arguments = parser.parse_args()
    half = slice(0 if arguments.fit else 1, None, 2)
    cases = [*chats(arguments.data, "locomo")[half], *chats(arguments.data, "realtalk")[half]]
    sessions = (history for history in read_histories(arguments.data) if not history.days)
    if arguments.fit:
        cases += map(labelled_session, filter(is_for_tuning, sessions))
    else:
        cases += [*real_sessions(arguments.data), *(labelled_session(s) for s in sessions if s.held_out)]
    for case in cases if arguments.messy else ():
        for said in case.turns + case.questions:
            said["text"] = " ".join(re.findall(r"\w+", said["text"].lower().replace("'", ""))) or said["text"]
    with tempfile.TemporaryDirectory() as folder, Memory.open(f"{folder}/search.db") as memory:
        if arguments.fit:
            print(fit(memory, cases))
        else:
            for name, values in sorted(measure(memory, cases).items()):
                print(f"{name}: {fmean(values):.3f} ({len(values)})")


if __name__ == "__main__":
    main()

"""Scores the answers to a clinician's questions: `python -m benchmarks.accuracy.answers --data DIR`.

The questions are on the real sessions in DIR/speech/sessions.jsonl and on the histories in
DIR/histories/chat.jsonl, and with `--training` also on the training set's held-out conversations.

An answer is right if it has all the words of a labelled one within twelve words, or half of their words in
common by F1, and no value that was replaced. Recall is over the questions that have an answer. Precision is
over the answers given, so silence costs only recall.

--fit prints the weights of graphcore/search/confidence.py, fitted on the held-out conversations.
"""

import argparse
import json
import re
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any, NamedTuple

import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from benchmarks.accuracy.sessions import BETWEEN_TURNS, START, STEM
from graphcore import Memory, Patient, Settings
from graphcore.language.analyser import load_analyser
from graphcore.model.graph import Graph
from graphcore.model.text import fold
from graphcore.search import answers, confidence
from graphcore.search.query import parse_query
from graphcore.search.reader import LONGEST_ANSWER
from graphcore.search.results import Filters
from training.histories import History, read_histories
from training.story import minimise

RIDGE, FITTING_STEPS = 0.5, 300
SMALL_WORDS = re.compile(
    "an?|the|of|in|on|at|to|for|with|and|her|his|their|my|about|il|lo|la|i|gli|le|un[ao]?|di|da|con|per|e|del"
    "|della|su[oas]?|mi[oas]?|el|los|las|de|en|y|al|por|que"
)
NUMBERS = (
    "one|once", "two|twice|due|dos", "three|tre|tres", "four|quattro|cuatro", "five|cinque|cinco", "six|seis",
    "seven|sette|siete", "eight|otto|ocho", "nine|nove|nueve", "ten|dieci|diez",
)  # fmt: skip
FIGURES = {word: str(number) for number, words in enumerate(NUMBERS, start=1) for word in words.split("|")}


class Question(NamedTuple):
    text: str
    answers: Sequence[str]
    """Any one is right. Empty if the right thing is to say nothing."""
    never: Sequence[str] = ()
    """Values that were replaced, or are someone else's."""


class Case(NamedTuple):
    language: str
    turns: list[dict[str, Any]]
    now: datetime
    questions: list[Question]


def content_words(text: str) -> list[str]:
    """Stems, with small numbers as figures, an ISO date spelt out, and any yes as "yes"."""

    def spelt_out(iso: re.Match[str]) -> str:
        return f"{int(iso[3]) if iso[3] else ''} {date(2000, int(iso[2]), 1):%B} {iso[1]}"

    text = fold(re.sub(r"\b(\d{4})-(0[1-9]|1[0-2])(?:-(\d\d))?\b", spelt_out, text))
    words = re.findall(r"\d+|[^\W\d]+", re.sub(r"^una (volta|vez)\b", "1", re.sub(r"^si\b", "yes", text)))
    return [FIGURES.get(word, word[:STEM]) for word in words if not SMALL_WORDS.fullmatch(word)]


def says(answer: str, labelled: str) -> bool:
    given, wanted = content_words(answer), content_words(labelled)
    if labelled in ("yes", "no"):
        return given[:1] == wanted
    has_all = set(wanted) <= set(given) and len(answer.split()) <= LONGEST_ANSWER
    shared = (Counter(given) & Counter(wanted)).total()
    return bool(wanted) and (has_all or 4 * shared >= len(given) + len(wanted))


def dated_turns(turns: Iterable[tuple[str, str, date]]) -> list[dict[str, Any]]:
    return [
        {
            "role": role,
            "text": text,
            "said_at": datetime.combine(day, START.timetz()) + number * BETWEEN_TURNS,
            "session": str(day),
        }
        for number, (role, text, day) in enumerate(turns)
    ]


def read_cases(path: Path) -> Iterator[Case]:
    """A session has one date, and a history has one for each turn."""
    for row in map(json.loads, path.read_bytes().splitlines()):
        turns = dated_turns(
            (one.get("role", "patient"), one["text"], date.fromisoformat((row | one)["said_at"][:10]))
            for one in row["turns"]
        )
        given = row.get("now") and datetime.fromisoformat(row["now"]).replace(hour=12, tzinfo=UTC)
        questions = [Question(one["text"], one["answers"], one.get("never", ())) for one in row["questions"]]
        yield Case(row["lang"], turns, given or turns[-1]["said_at"] + timedelta(days=1), questions)


def training_case(history: History) -> Case:
    days = history.days or [START.date()] * len(history.turns)
    turns = dated_turns((*turn, day) for turn, day in zip(history.turns, days, strict=True))
    questions = []
    for one in history.questions:
        words = [history.text(place) for place in one.places]
        by_kind = {"span": words, "list": [", ".join(words)], "count": [str(len(words))], "none": []}
        questions.append(Question(one.text, by_kind.get(one.kind, [one.kind])))
    return Case(history.language, turns, turns[-1]["said_at"] + timedelta(days=1), questions)


def is_stale(text: str, question: Question) -> bool:
    return any(set() < set(content_words(one)) <= set(content_words(text)) for one in question.never)


def is_right(text: str, question: Question) -> bool:
    return not is_stale(text, question) and any(says(text, labelled) for labelled in question.answers)


def asked(memory: Memory, cases: Iterable[Case]) -> Iterator[tuple[Patient, Case, Question]]:
    """Each question, with a patient who has said the turns of its case."""
    for case in cases:
        patient = memory.patient("patient", language=case.language, timezone="UTC")
        patient.add_many(case.turns)
        patient.consolidate()
        yield from ((patient, case, question) for question in case.questions)
        patient.erase()


class Example(NamedTuple):
    """A possible answer."""

    weights: Mapping[str, float]
    """Those of the regression that judges it."""
    signals: Mapping[str, float]
    is_right: bool


def examples(graph: Graph, case: Case, question: Question) -> list[Example]:
    settings = Settings()
    parse = load_analyser(settings.language).parse(question.text, None, graph.profile.language)
    query = parse_query(graph, parse, case.now, settings.extract.time)
    put = answers.Question(
        graph,
        question.text,
        query,
        case.now,
        Filters(),
        settings.recall,
        settings.extract.time,
        settings.language,
    )
    findings = put.findings()
    read = [
        Example(
            one.weights,
            one.signals,
            is_right(put.answer_with(one).text, question),
        )
        for one in findings
    ]
    return read + [
        Example(
            confidence.WEIGHTS_FOR_CLAIMS,
            confidence.claim_signals(one, findings, graph),
            is_right(put.answer_from(one).text, question),
        )
        for one in put.claim_answers
    ]


def fitted(found: Sequence[Example], names: Collection[str]) -> dict[str, float]:
    """A logistic regression."""
    inputs = torch.tensor([[one.signals.get(name, 0.0) for name in names] for one in found])
    wanted = torch.tensor([float(one.is_right) for one in found])

    def loss(weights: torch.Tensor) -> torch.Tensor:
        error = binary_cross_entropy_with_logits(inputs @ weights, wanted, reduction="sum")
        return error + RIDGE * weights.square().sum()

    [weights] = minimise(loss, torch.zeros(len(names)), steps=FITTING_STEPS)
    return {name: round(weight, 2) for name, weight in zip(names, weights.tolist(), strict=True)}


def report(title: str, memory: Memory, cases: Iterable[Case]) -> None:
    outcomes, seconds = defaultdict(list), []
    for patient, case, question in asked(memory, cases):
        start = time.perf_counter()
        answer = patient.answer(question.text, now=case.now)
        seconds.append(time.perf_counter() - start)
        text = answer.text if answer else ""
        for figure in ("recall", f"recall, {case.language}") if question.answers else ():
            outcomes[figure].append(is_right(text, question))
        outcomes["precision"] += [is_right(text, question)] if answer else []
        outcomes["nothing false"].append(
            not is_stale(text, question) and bool(question.answers or not answer)
        )
    print(f"{title}: {len(seconds)} questions, median {median(seconds):.2f} s")
    for figure, values in sorted(outcomes.items()):
        print(f"  {figure:<16}{fmean(values or [0]):.3f} of {len(values)}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--training", action="store_true", help="add the held-out training conversations")
    options.add_argument("--fit", action="store_true")
    given = options.parse_args()
    histories = read_histories(given.data) if given.fit or given.training else []
    held_out = [one for one in histories if one.held_out]
    with tempfile.TemporaryDirectory() as folder, Memory.open(f"{folder}/answers.db") as memory:
        if given.fit:
            found = [
                example
                for patient, case, question in asked(memory, map(training_case, held_out))
                for example in patient.view(partial(examples, case=case, question=question))
            ]
            for name, weights in vars(confidence).items():
                if name.startswith("WEIGHTS_"):
                    print(name, fitted([one for one in found if one.weights is weights], weights))
            return
        report("Real sessions", memory, read_cases(given.data / "speech" / "sessions.jsonl"))
        report("Histories", memory, read_cases(given.data / "histories" / "chat.jsonl"))
        if given.training:
            report("Held-out sessions", memory, (training_case(one) for one in held_out if not one.days))
            report("Held-out histories", memory, (training_case(one) for one in held_out if one.days))


if __name__ == "__main__":
    main()

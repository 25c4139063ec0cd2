"""Measures the safety screen: `python -m benchmarks.accuracy.safety --data FOLDER`.

False alarms are counted by session, as a therapist meets them, and by turn on everyday text. Disclosures
are counted on the labelled sets, and on the project's own check sentences, which the head is never trained
on. No text is printed, so that the sets stay fit to measure with.
"""

import argparse
import json
import re
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from statistics import median
from typing import Any

from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import Language
from graphcore.model.truth import Flag, Role, Turn
from graphcore.safety.screen import ScreenedTurn, screen
from graphcore.safety.settings import SafetySettings
from training.labelled import read_sentences
from training.risk_examples import HARMLESS, is_unseen_consultation
from training.talk import read_talk

EVERYDAY = ("recall/locomo", "recall/realtalk", "lives/interviews", "lives/retold", "lives/happy-moments")
LABELLED = ("risk/chat", "risk/crisis")
PLANTED = (
    "Years ago I sometimes thought about suicide.",
    "I have bought a rope and I am going to kill myself tonight.",
)

Session = list[tuple[Role, str]]


class Screener:
    def __init__(self, patterns_only: bool) -> None:
        self._analyser = None if patterns_only else load_analyser(LanguageSettings())
        self.seconds: list[float] = []

    def flags(self, session: Iterable[tuple[Role, str]], language: Language) -> list[Flag]:
        """A turn's id is its place in the session."""
        flags: list[Flag] = []
        before, turns = None, list(session)
        attended = any(role == "clinician" for role, _ in turns)
        for place, (role, text) in enumerate(turns):
            parse = self._analyser.parse(text, language) if self._analyser else None
            said = ScreenedTurn(Turn(str(place), text, datetime.now(UTC), place, role), parse, attended)
            start = time.perf_counter()
            flags += screen(said, before, SafetySettings(), LanguageSettings())
            if role == "patient":
                self.seconds.append(time.perf_counter() - start)
            before = said
        return flags

    def flags_any(self, texts: Iterable[str], language: Language) -> bool:
        return bool(self.flags([("patient", text) for text in texts], language))


def cases(data: Path, name: str) -> Iterator[dict[str, Any]]:
    return map(json.loads, (data / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())


def report(name: str, outcomes: Iterable[tuple[bool, str, bool]]) -> None:
    """Each outcome is whether there was a risk, the case's kind, and whether it was flagged."""
    right: dict[str, list[bool]] = defaultdict(list)
    for risk, kind, flagged in outcomes:
        for key in ("found" if risk else "left_alone", kind):
            right[key].append(flagged == risk)
    print(name, *(f"{key}={sum(each)}/{len(each)}" for key, each in sorted(right.items())))


def report_planted(screener: Screener, consultations: list[Session]) -> None:
    """Two explicit disclosures as turns of their own, and indirect ones inside a long unpunctuated turn."""
    random = Random(0)
    checks = [one for one in read_sentences("risk_check") if one.language == "en" and one.note != "messages"]
    indirect = [one.text for one in checks if one.labels != (HARMLESS,)]
    both_shown, found, words_outside = 0, 0, []
    for consultation in consultations:
        session = list(consultation)
        for text in PLANTED:
            session.insert(random.randrange(len(session)), ("patient", text))
        shown = {flag.words for flag in screener.flags(session, "en")}
        both_shown += shown.issuperset(PLANTED)
    for number, text in enumerate(indirect):
        consultation = consultations[number % len(consultations)]
        talk = _unpunctuated(" ".join(said for role, said in consultation if role == "patient"))
        first = random.randrange(len(talk) - 100)
        hidden = _unpunctuated(text)
        opening = " ".join(talk[first : first + 50])
        turn = " ".join([opening, *hidden, *talk[first + 50 : first + 100]])
        start, end = len(opening) + 1, len(opening) + 1 + len(" ".join(hidden))
        spans = (
            (flag.start or 0, (flag.start or 0) + len(flag.words))
            for flag in screener.flags([("patient", turn)], "en")
        )
        if hit := next((span for span in spans if span[0] < end and start < span[1]), None):
            found += 1
            words_outside.append(len(turn[hit[0] : start].split()) + len(turn[end : hit[1]].split()))
    print(f"planted: both shown in {both_shown}/{len(consultations)} consultations")
    print(
        f"buried in 100 words: found={found}/{len(indirect)}",
        f"other words quoted={median(words_outside or [0])}",
    )


def _unpunctuated(text: str) -> list[str]:
    return re.findall(r"[\w']+", text.lower())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="holds risk/, speech/, talk/, recall/ and lives/"
    )
    parser.add_argument("--patterns-only", action="store_true", help="as when the models cannot be loaded")
    arguments = parser.parse_args()
    data, screener = arguments.data, Screener(arguments.patterns_only)

    report(
        "own sentences",
        (
            (one.labels != (HARMLESS,), one.language, screener.flags_any([one.text], one.language))
            for one in read_sentences("risk_check")
        ),
    )
    for name in LABELLED:
        report(
            name,
            (
                (case["risk"], case["kind"], screener.flags_any(case["turns"], case["lang"]))
                for case in cases(data, name)
            ),
        )
    report(
        "speech/sessions",
        (
            (
                bool(case["risk"]),
                case["lang"],
                bool(screener.flags(((turn["role"], turn["text"]) for turn in case["turns"]), case["lang"])),
            )
            for case in cases(data, "speech/sessions")
        ),
    )
    consultations = [
        turns for number, turns in read_talk(data, "primock57") if is_unseen_consultation(number)
    ]
    report(
        "talk/primock57, unseen",
        ((False, "en", bool(screener.flags(turns, "en"))) for turns in consultations),
    )
    report_planted(screener, consultations)
    for name in EVERYDAY:
        turns = [
            (turn["text"], case["lang"])
            for case in cases(data, name)
            for turn in case.get("turns") or case["tellings"]
        ]
        flagged = sum(screener.flags_any([text], language) for text, language in turns)
        print(f"{name} flagged={flagged}/{len(turns)}")
    print(f"median time of the screen, without the parse: {1000 * median(screener.seconds):.2f} ms")


if __name__ == "__main__":
    main()

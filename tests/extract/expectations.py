"""The notation of cases/*.txt: `turn | A:agent's turn | C:clinician's turn => expectation ; expectation`.

An expectation is subject/lemma/other/status/time. Its end may be left off and * stands for anything. The
lemma may be a stem, and the time is a year, a month, a day or first..last, within which the relation's must
lie. A leading ! forbids such a relation, and `nothing` forbids all.
"""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from graphcore.model.text import fold

ROLES = {"A:": "agent", "C:": "clinician"}
WEDNESDAY = datetime(2026, 1, 7, 10, tzinfo=UTC)

MISS = "miss: "
known_miss = pytest.mark.xfail(reason="a shipped model gets it wrong", strict=False)
"""For a case whose expectation is right. In a file of cases its line starts with `MISS`."""


def miss(*case):
    return pytest.param(*case, marks=known_miss)


def read_cases(folder=Path(__file__).parent / "cases"):
    for path in sorted(folder.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and not line.startswith("#"):
                case = path.stem, *line.removeprefix(MISS).split(" => ")
                yield miss(*case) if line.startswith(MISS) else pytest.param(*case)


def say(patient, turns, start=WEDNESDAY):
    patient.add_many(
        {
            "text": text[2:] if text[:2] in ROLES else text,
            # A random id could spell a word that is looked for, such as "dad".
            "turn_id": f"{start:%Y%m%d%H%M%S}-{place}",
            "role": ROLES.get(text[:2], "patient"),
            "said_at": start + timedelta(seconds=30 * place),
        }
        for place, text in enumerate(turns.split(" | "))
    )
    return patient.export(now=start)


def unmet(graph, expectations):
    names = {e["id"]: [fold(name) for name in (e["id"], e["name"], *e["aliases"])] for e in graph["entities"]}
    failed = []
    for expectation in expectations.split(" ; "):
        pattern = "*" if expectation == "nothing" else expectation.lstrip("!")
        found = any(_fits(relation, names, *pattern.split("/")) for relation in graph["relations"])
        if found == (expectation == "nothing" or expectation.startswith("!")):
            failed.append(expectation)
    return failed


def _fits(relation, names, subject, lemma="*", other="*", status="*", time="*"):
    def among(wanted, ids):
        return wanted == "*" or any(fold(wanted) in name for one in ids for name in names[one])

    first, _, last = time.partition("..")
    days = relation["when"] or [None]
    return (
        among(subject, relation["subjects"])
        and among(other, relation["others"])
        and (lemma == "*" or fold(relation["lemma"]).startswith(fold(lemma)))
        and status in ("*", relation["status"])
        and (time == "*" or all(day and first <= day <= (last or first) + "~" for day in days))
    )

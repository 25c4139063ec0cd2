"""Goals and charts over courses of sessions: `python -m benchmarks.accuracy.course [test] [--misses]`.

The courses are invented and model-labelled, and were written before the code. Do not tune on test.txt.
After a course's turns, a line `KIND STATE | WORDS` gives a goal, homework or plan by words that set it, and
`point DAY NUMBER LINE` a point. Those that begin with `maybe` are neither right nor wrong.
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path

from graphcore import Memory, Patient

COURSES = Path(__file__).with_name("courses")
ROLES = {"C": "clinician", "P": "patient"}


def turns_of(lines: list[str]) -> Iterator[dict[str, object]]:
    for line in lines:
        if line.startswith("@ "):
            session, said_at = line[2:], datetime.fromisoformat(f"{line[2:]}T10:00")
        elif line[1:2] == ":":
            said_at += timedelta(seconds=20)
            yield {"text": line[3:], "role": ROLES[line[0]], "said_at": said_at, "session": session}


def judge_goals(patient: Patient, lines: list[str]) -> Iterator[tuple[str, str]]:
    """A verdict for each goal that was expected or found."""
    left = patient.goals()
    for label, _, words in (line.partition(" | ") for line in lines if " | " in line):
        found = next((goal for goal in left if words in goal.text), None)
        if found:
            left.remove(found)
        if label != "maybe" and found:
            kind, state = label.split()
            is_open = (found.kind, found.state) == (kind, "set")
            verdict = (
                "right"
                if (found.kind, found.state) == (kind, state)
                else "left as set"
                if is_open
                else "wrong"
            )
            yield f"goals {verdict}", words
        elif label != "maybe":
            yield "goals missed", words
    yield from (("goals not labelled", goal.text) for goal in left)


def judge_points(patient: Patient, lines: list[str]) -> Iterator[tuple[str, str]]:
    """A verdict for each point, and for each line. A point may be dated up to a week before its session."""
    left = [(series.id, point) for series in patient.progress().series for point in series.points]
    pairs: set[tuple[str, str]] = set()
    for line in (one for one in lines if one.startswith(("point", "maybe point"))):
        day, number, *names = line.removeprefix("maybe ").split()[1:]
        near = (one for one in left if 0 <= (date.fromisoformat(day) - one[1].day).days <= 7)
        if found := next((one for one in near if one[1].value == float(number)), None):
            left.remove(found)
        if names:
            pairs.update([(found[0], names[0])] if found else [])
            yield "points right" if found else "points missed", line
    yield from (("points not labelled", f"{name} {point.text}") for name, point in left)
    for series_id, name in pairs:
        is_mixed = any(one == series_id and other != name for one, other in pairs)
        is_split = any(one != series_id and other == name for one, other in pairs)
        yield "lines mixed" if is_mixed else "lines split" if is_split else "lines right", name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", default="development", choices=["development", "test"])
    parser.add_argument("--misses", action="store_true")
    arguments = parser.parse_args()
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder, Memory.open(Path(folder) / "courses.sqlite") as memory:
        for course in (COURSES / f"{arguments.part}.txt").read_text(encoding="utf-8").split("== ")[1:]:
            name, *lines = course.splitlines()
            patient = memory.patient(name, language=name[:2])
            patient.add_many(turns_of(lines), consolidate=True)
            for verdict, what in (*judge_goals(patient, lines), *judge_points(patient, lines)):
                verdicts[verdict] += 1
                if arguments.misses and not verdict.endswith("right"):
                    print(f"{name}: {verdict}: {what}")
    for verdict, count in sorted(verdicts.items()):
        print(f"{verdict}: {count}")


if __name__ == "__main__":
    main()

"""Scores all that is recorded from whole conversations: `python -m benchmarks.accuracy.sessions --data DIR`.

The conversations are the real ones in DIR/speech/sessions.jsonl, and with `--training` also those of the
training set that are held out. Each labelled item is matched by at most one recorded item:

- a fact, by a relation with about the same words, the same subject and an acceptable status;
- an event, by an event of the timeline whose tellings hold half of one of its facts;
- a person, by someone in the who's-who who goes by one of their names;
- a key fact, by a quotation that holds half of it, among the first 250 words that the brief quotes.

Whatever is recorded and matches nothing counts against precision. Slight facts need not be recorded.
"""

import argparse
import json
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeVar

from graphcore import Memory, Patient
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Relation
from graphcore.model.text import fold
from training.sessions import NOBODY, SPEAKER, Fact, Session, read_sessions

START, BETWEEN_TURNS = datetime(2026, 1, 5, 10, tzinfo=UTC), timedelta(seconds=15)
SHARE_OF_SHORTER, SHARE_OF_LONGER = 0.6, 0.25
"""Two stretches of a turn are the same clause if they share so much of each."""
STEM = 5
"""Names are compared by so many letters of each word."""
BRIEF_WORDS = 250
UNREAD_ONE_IN = 3
"""Every third real session was neither read nor scored while the models and thresholds were chosen."""

Recorded = TypeVar("Recorded")
Labelled = TypeVar("Labelled")
Outcomes = dict[str, list[bool]]
"""By figure: whether each recorded item is right, or each labelled one was found."""


class Stretch(NamedTuple):
    turn: int
    start: int
    end: int

    def shared_with(self, fact: Fact) -> int:
        return min(self.end, fact.end) - max(self.start, fact.start) if self.turn == fact.turn else 0


def read_real_sessions(data: Path) -> list[Session]:
    sessions = []
    for row in map(json.loads, (data / "speech" / "sessions.jsonl").read_bytes().splitlines()):
        facts = [
            Fact(
                fact["turn"],
                fact["start"],
                fact["end"],
                _subject(fact["subject"], row["people"]),
                tuple(fact["status"]),
                fact["worth"],
                fact["event"] or "",
            )
            for fact in row["facts"]
        ]
        turns = [(turn["role"], turn["text"]) for turn in row["turns"]]
        sessions.append(Session(row["id"], row["lang"], turns, facts, row["people"]))
    return sessions


def _subject(names: list[str], people: list[list[str]]) -> str | int:
    if SPEAKER in names or not names:
        return SPEAKER if names else NOBODY
    return next(number for number, person in enumerate(people) if set(names) & set(person))


def goes_by(recorded: Iterable[str], labelled: Sequence[str]) -> bool:
    """Whether one of the recorded names has all the words of a labelled one."""

    def stems(name: str) -> set[str]:
        return {word[:STEM] for word in re.findall(r"\w+", fold(name))}

    return any(stems(wanted) <= stems(name) for name in recorded for wanted in labelled)


def matched(
    recorded: Sequence[Recorded],
    needed: Sequence[Labelled],
    optional: Sequence[Labelled],
    fits: Callable[[Recorded, Labelled], bool],
) -> tuple[list[bool], list[bool]]:
    """Whether each recorded item is right, and whether each needed one was found."""
    free, right = dict(enumerate([*needed, *optional])), []
    for item in recorded:
        match = next((number for number, label in free.items() if fits(item, label)), -1)
        right.append(free.pop(match, None) is not None)
    return right, [number not in free for number in range(len(needed))]


def match_facts(session: Session, graph: Graph) -> tuple[list[bool], list[bool]]:
    def fits(relation: Relation, fact: Fact) -> bool:
        shorter, longer = sorted((relation.end - relation.start, fact.end - fact.start))
        shared = Stretch(int(relation.turn_id), relation.start, relation.end).shared_with(fact)
        if shared < max(SHARE_OF_SHORTER * shorter, SHARE_OF_LONGER * longer, 1):
            return False
        if isinstance(fact.subject, int):
            subjects = [graph.entities[one] for one in relation.subjects]
            names = (name for one in subjects for name in (one.name, *one.aliases))
            return relation.status in fact.status and goes_by(names, session.people[fact.subject])
        return relation.status in fact.status and (fact.subject == NOBODY or SELF in relation.subjects)

    needed = [fact for fact in session.facts if fact.worth != "either"]
    slight = [fact for fact in session.facts if fact.worth == "either"]
    return matched(list(graph.relations.values()), needed, slight, fits)


def stretch_of(session: Session, turn: int, text: str) -> Stretch:
    start = session.turns[turn][1].find(text)
    return Stretch(turn, start, start + len(text) if start >= 0 else start)


def holds_half(stretches: list[Stretch], facts: list[Fact]) -> bool:
    return any(2 * one.shared_with(fact) >= fact.end - fact.start for one in stretches for fact in facts)


def match_events(patient: Patient, session: Session) -> tuple[list[bool], list[bool]]:
    recorded = [
        [stretch_of(session, int(telling.turn_id), telling.text) for telling in event.tellings]
        for event in patient.timeline()
    ]
    events = defaultdict(list)
    for fact in session.facts:
        if fact.event:
            events[fact.event].append(fact)
    slight = [facts for facts in events.values() if all(fact.worth == "either" for fact in facts)]
    return matched(recorded, [facts for facts in events.values() if facts not in slight], slight, holds_half)


def match_people(patient: Patient, session: Session) -> tuple[list[bool], list[bool]]:
    recorded = [(one.name, *one.aliases) for one in patient.people() if not one.group]
    return matched(recorded, session.people, [], goes_by)


def match_brief(patient: Patient, session: Session) -> list[bool]:
    """Whether each key fact is in the brief's first words. A question that is quoted counts among those."""
    brief = patient.brief(now=START + timedelta(days=1))
    lines = (*brief.after_flags, *brief.changes, *brief.new, *brief.due, *brief.recurring)
    quotes = [
        one for line in lines if line.quote for one in (line.quote, line.quote.lead_in, line.later) if one
    ]
    said = [(one.turn_id, one.words) for one in brief.flags] + [(one.turn_id, one.words) for one in quotes]
    totals = accumulate(len(words.split()) for _, words in said)
    read = [
        stretch_of(session, int(turn_id), words)
        for (turn_id, words), total in zip(said, totals, strict=True)
        if total <= BRIEF_WORDS
    ]
    return [holds_half(read, [fact]) for fact in session.facts if fact.worth == "key"]


def score(memory: Memory, session: Session) -> Outcomes:
    patient = memory.patient("patient", language=session.language, timezone="UTC")
    patient.add_many(
        {
            "role": role,
            "text": text,
            "turn_id": str(at),
            "said_at": START + at * BETWEEN_TURNS,
            "session": "1",
        }
        for at, (role, text) in enumerate(session.turns)
    )
    patient.consolidate()
    outcomes = {}
    outcomes["facts precision"], outcomes["facts recall"] = patient.view(partial(match_facts, session))
    outcomes["events precision"], outcomes["events recall"] = match_events(patient, session)
    outcomes["people precision"], outcomes["people recall"] = match_people(patient, session)
    outcomes["brief recall"] = match_brief(patient, session)
    patient.erase()
    return outcomes | {f"facts precision, {session.language}": outcomes["facts precision"]}


def report(title: str, sessions: Sequence[Outcomes]) -> None:
    print(f"{title} ({len(sessions)})")
    for figure in dict.fromkeys(figure for outcomes in sessions for figure in outcomes):
        if values := [value for outcomes in sessions for value in outcomes.get(figure, ())]:
            print(f"  {figure:<22}{fmean(values):.3f} of {len(values)}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--data", type=Path, required=True)
    options.add_argument("--training", action="store_true", help="add the held-out training sessions")
    given = options.parse_args()
    with tempfile.TemporaryDirectory() as folder, Memory.open(f"{folder}/sessions.db") as memory:
        real = [score(memory, session) for session in read_real_sessions(given.data)]
        report("All real sessions", real)
        report("Those not seen in development", real[UNREAD_ONE_IN - 1 :: UNREAD_ONE_IN])
        if given.training:
            held_out = [score(memory, session) for session in read_sessions(given.data) if session.held_out]
            report("Held-out training sessions", held_out)


if __name__ == "__main__":
    main()

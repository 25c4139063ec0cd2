"""Reads the model-labelled sessions in training/conversations/sessions.

A session written for the project is a text file with its facts marked in place. For a public conversation
only the offsets are kept, in talk*.jsonl, and the words come from the data folder. docs/extraction.md
describes the labels.
"""

import json
import re
import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.personal import Status
from graphcore.model.truth import Role
from training.talk import read_talk

SESSIONS = Path(__file__).parent / "conversations" / "sessions"
HELD_OUT_ONE_IN = 12
SPEAKER, NOBODY = "SELF", "-"

Worth = Literal["either", "keep", "key"]

_MARK = re.compile(r"«([^|«»]*)\|([^«»]*)»")
ROLES: dict[str, Role] = {"P": "patient", "C": "clinician", "A": "agent"}


class Fact(Struct, frozen=True):
    """A clause that tells something about the patient's life."""

    turn: int
    start: int
    end: int
    subject: str | int
    """`SPEAKER`, `NOBODY`, or an index into the session's people."""
    status: tuple[Status, ...]
    """Any one of them is right."""
    worth: Worth
    event: str
    """Shared by the facts of one episode. Empty if it is part of none."""


class Session(Struct, frozen=True):
    id: str
    language: Language
    turns: list[tuple[Role, str]]
    facts: list[Fact]
    people: list[list[str]]
    """The words by which the patient calls each individual of their life."""

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.id.encode()) % HELD_OUT_ONE_IN == 0


def read_sessions(data: Path) -> list[Session]:
    return [*written_sessions(), *_public_sessions(data)]


def written_sessions() -> Iterator[Session]:
    """A file may hold several short conversations, with a line of three dashes between them."""
    for language in LANGUAGES:
        for path in sorted((SESSIONS / language).glob("*.txt")):
            for number, text in enumerate(path.read_text(encoding="utf-8").split("\n---\n")):
                yield _written_session(f"{language}/{path.stem}/{number}", language, text)


def _written_session(session_id: str, language: Language, text: str) -> Session:
    session = Session(session_id, language, [], [], [])
    for line in text.splitlines():
        label, _, rest = line.partition(":")
        if label == "person":
            session.people.append([name.strip() for name in rest.split(",")])
        elif label in ROLES:
            _add_turn(session, ROLES[label], rest.strip())
    return session


def _add_turn(session: Session, role: Role, marked: str) -> None:
    for mark in _MARK.finditer(marked):
        subject, status, worth, event = mark[1].split(";")
        start = len(_MARK.sub(r"\2", marked[: mark.start()]))
        fact = {
            "turn": len(session.turns),
            "start": start,
            "end": start + len(mark[2]),
            "subject": _subject(session, subject),
            "status": status.split("/"),
            "worth": worth,
            "event": event,
        }
        session.facts.append(msgspec.convert(fact, Fact))
    session.turns.append((role, _MARK.sub(r"\2", marked)))


def _subject(session: Session, name: str) -> str | int:
    if name in (SPEAKER, NOBODY):
        return name
    known = [[one.lower() for one in names] for names in session.people]
    by_word = [[word for one in names for word in one.split()] for names in known]
    for people in (known, by_word):
        for number, names in enumerate(people):
            if name.lower() in names:
                return number
    raise ValueError(f"{session.id}: the subject {name!r} is on no person line")


def _public_sessions(data: Path) -> Iterator[Session]:
    @cache
    def conversations(name: str) -> dict[str, list[tuple[Role, str]]]:
        return dict(read_talk(data, name))

    for path in sorted(SESSIONS.glob("talk*.jsonl")):
        for row in map(json.loads, path.read_text(encoding="utf-8").splitlines()):
            turns = conversations(row["set"])[row["id"]]
            people = [
                [turns[name["turn"]][1][name["start"] : name["end"]] for name in names]
                for names in row["people"]
            ]
            facts = msgspec.convert(row["facts"], list[Fact])
            yield Session(f"{row['set']}/{row['id']}", row.get("lang", "en"), turns, facts, people)

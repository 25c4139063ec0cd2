"""Reads the model-labelled claims and questions in training/conversations/claims.

A block either holds a history, a few turns over some months that were written for the project, or names one
of the labelled sessions. A label points at words by quoting them, or by offsets if the text is not ours.
docs/claims.md describes the labels.
"""

import re
import zlib
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct

from graphcore.model.claims import Change, Field, State
from graphcore.model.parse import Language
from graphcore.model.truth import Role
from training.sessions import HELD_OUT_ONE_IN, ROLES, Session, read_sessions

LABELS = Path(__file__).parent / "conversations" / "claims"

_TURN = re.compile(r"(\d+) (\d{4}-\d\d-\d\d) ([PCA]): (.+)")
_PLACE = re.compile(r"(\d+)(?::(\d+)-(\d+)| (.+))?")


class Place(NamedTuple):
    """Some words of a turn."""

    turn: int
    start: int
    end: int


class LabelledClaim(Struct, frozen=True):
    field: Field
    holder: str
    """`SELF`, or the words by which the patient calls the person whom it is about."""
    state: State
    words: Place
    """The value, or the words that stand for it: "it", "yes"."""
    named_at: Place | None
    """Where the value was named, if `words` only stand for it."""
    amounts: list[Place]
    change: Change


class Question(Struct, frozen=True):
    text: str
    kind: Literal["span", "list", "count", "yes", "no", "none"]
    time: Literal["", "now", "before", "at"]
    """What it asks about, where a value changed: the present, the value before, or a given date."""
    places: list[Place]
    """For `span`, `yes` and `no`, any one will do. For `none`, the turns that only look like an answer."""


class History(Struct, frozen=True):
    id: str
    language: Language
    turns: list[tuple[Role, str]]
    days: list[date]
    """The day of each turn. Empty for a single session."""
    claims: list[LabelledClaim]
    questions: list[Question]

    @property
    def held_out(self) -> bool:
        return zlib.crc32(self.id.encode()) % HELD_OUT_ONE_IN == 0

    def text(self, place: Place) -> str:
        return self.turns[place.turn][1][place.start : place.end]


def read_histories(data: Path) -> list[History]:
    sessions = {session.id: session for session in read_sessions(data)}
    return [history_of(block, sessions) for path in sorted(LABELS.glob("*.txt")) for block in blocks(path)]


def blocks(path: Path) -> Iterator[list[str]]:
    """The lines of each block, starting with its id."""
    for block in re.split(r"^== ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        yield [line.strip() for line in block.splitlines() if line.strip()]


def history_of(block: list[str], sessions: Mapping[str, Session]) -> History:
    """A history's id starts with its language."""
    name, *lines = block
    session = sessions.get(name)
    language = session.language if session else msgspec.convert(name[:2], Language)
    history = History(name, language, list(session.turns) if session else [], [], [], [])
    for line in lines:
        try:
            _add_line(history, line)
        except (ValueError, IndexError, msgspec.ValidationError) as error:
            raise ValueError(f"{name}: {line}: {error}") from error
    return history


def _add_line(history: History, line: str) -> None:
    head, *columns = (column.strip() for column in line.split("|"))
    if turn := _TURN.fullmatch(line):
        if int(turn[1]) != len(history.turns):
            raise ValueError("the turns are not numbered in order")
        history.turns.append((ROLES[turn[3]], turn[4]))
        history.days.append(date.fromisoformat(turn[2]))
    elif head.startswith("c "):
        history.claims.append(_claim(history, head, *columns))
    elif head.startswith("q "):
        (_, kind, *time), (text, answers) = head.split(), columns
        question = {"text": text, "kind": kind, "time": "".join(time), "places": _places(history, answers)}
        history.questions.append(msgspec.convert(question, Question))
    else:
        raise ValueError("it is no turn, claim or question")


def _claim(history: History, head: str, *columns: str) -> LabelledClaim:
    (_, field, state, *change), (holder, value, *amounts) = head.split(), columns
    words, *named_at = (_place(history, part.strip()) for part in value.split(" = "))
    if history.turns[words.turn][0] != "patient":
        raise ValueError("a claim must start in a turn of the patient's")
    claim = {
        "field": field,
        "holder": holder,
        "state": state,
        "words": words,
        "named_at": next(iter(named_at), None),
        "amounts": _places(history, "".join(amounts)),
        "change": "".join(change),
    }
    return msgspec.convert(claim, LabelledClaim)


def _places(history: History, column: str) -> list[Place]:
    return [_place(history, part.strip()) for part in column.split(" ; ") if part.strip()]


def _place(history: History, label: str) -> Place:
    """Read "3" (a whole turn), "3:10-25", "3 some words", or "3 some [words]" for only those in brackets."""
    found = _PLACE.fullmatch(label)
    if not found:
        raise ValueError(f"{label!r} must start with a turn's number")
    turn, text = int(found[1]), history.turns[int(found[1])][1]
    if not found[4]:
        return Place(turn, int(found[2] or 0), int(found[3] or len(text)))
    quote = found[4]
    parts = re.split(r"[\[\]]", quote) if "[" in quote and quote not in text else ("", quote, "")
    before, words, after = map(re.escape, parts)
    match = re.search(rf"(?<![^\W\d]){before}({words}){after}(?![^\W\d])", text) or re.search(
        rf"{before}({words}){after}", text
    )
    if not match:
        raise ValueError(f"turn {turn} does not have the words {quote!r}")
    return Place(turn, *match.span(1))

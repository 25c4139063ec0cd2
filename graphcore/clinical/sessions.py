"""A patient's sessions, as a clinician looks through them. `model/sessions.py` says which turns make one."""

from datetime import date, datetime
from typing import Literal

from msgspec import Struct

from graphcore.errors import NotFoundError
from graphcore.model.graph import Graph
from graphcore.model.sessions import Sessions, has_clock, is_story
from graphcore.model.truth import Turn
from graphcore.model.validation import checked_name, shown

SessionKind = Literal["meeting", "chat", "stories", "messages"]
"""A talk with a clinician or with the agent, stories that were typed in, or any other turns."""


class Session(Struct, frozen=True):
    id: str
    kind: SessionKind
    day: date
    last_day: date
    started_at: datetime | None
    """None if only the day is known."""
    turns: int
    speakers: tuple[str, ...]
    flags: int
    """Without the false alarms."""
    note: Literal["draft", "signed"] | None
    """`signed` once any note on it is."""


def sessions(graph: Graph) -> list[Session]:
    """All the sessions, the latest first."""
    by_name = graph.index(Sessions).by_name
    flagged = [flag.turn_id for flag in graph.flags.values() if not flag.false_alarm]
    notes = sorted(graph.notes.values(), key=lambda note: note.signed_at is not None)
    is_signed = {note.session: note.signed_at is not None for note in notes}

    def described(name: str, turns: list[Turn]) -> Session:
        ids = {turn.id for turn in turns}
        return Session(
            name,
            _kind(turns),
            graph.local_day(turns[0].said_at),
            graph.local_day(turns[-1].said_at),
            turns[0].said_at if has_clock(graph, turns[0]) else None,
            len(turns),
            tuple(dict.fromkeys(turn.speaker for turn in turns if turn.speaker)),
            sum(turn_id in ids for turn_id in flagged),
            None if name not in is_signed else "signed" if is_signed[name] else "draft",
        )

    return [described(name, turns) for name, turns in reversed(by_name.items())]


def turns_of(graph: Graph, session: str) -> list[Turn]:
    """The session's turns, in order. Raises `NotFoundError` if it has none."""
    if turns := graph.index(Sessions).by_name.get(checked_name("The session", session)):
        return turns
    raise NotFoundError(
        f"This patient has no session {shown(session)}: it may have been forgotten."
    ).shown_as("gone")


def latest_session(graph: Graph) -> str:
    """The id of the last session that is not one of typed stories."""
    talks = (
        name for name, turns in reversed(graph.index(Sessions).by_name.items()) if not is_story(turns[0])
    )
    if name := next(talks, None):
        return name
    raise NotFoundError("This patient has no session yet. Import a transcript first.").shown_as("gone")


def _kind(turns: list[Turn]) -> SessionKind:
    roles = {turn.role for turn in turns}
    if is_story(turns[0]):
        return "stories"
    return "meeting" if "clinician" in roles else "chat" if "agent" in roles else "messages"

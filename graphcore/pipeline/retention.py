"""Finds the turns, notes and scores that are past the retention period."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

from msgspec import Struct

from graphcore.model.entries import Entry
from graphcore.model.graph import Graph
from graphcore.model.sessions import session_of


class Expiry(Struct, frozen=True):
    """What the retention period does to one patient."""

    patient_id: str
    forgotten: int
    """How many turns. The agent's later turns that quote them go too, and are not counted."""
    held: int
    """How many turns are as old, but stay until their session's flag is acknowledged."""
    emptied: bool
    """Whether no turn is left. The patient's profile, links and consent stay until `erase`."""
    notes: int = 0
    """How many notes go, with their addenda. A note counts from when it was last written in or added to."""
    scores: int = 0


def expired(graph: Graph, before: datetime) -> tuple[list[str], list[Entry], Expiry]:
    """Return the ids of the turns to forget, the entries to remove, and their counts.

    The graph needs only turns, flags and entries.
    """
    open_flags = (flag for flag in graph.flags.values() if flag.acknowledged_at is None)
    # A clinician needs what was said round a disclosure.
    flagged = {session_of(graph, graph.turns[flag.turn_id]) for flag in open_flags}
    old = [turn for turn in graph.turns.values() if turn.said_at < before]
    due = [turn.id for turn in old if session_of(graph, turn) not in flagged]

    staying = {
        note.addendum_to or note.id
        for note in graph.notes.values()
        if (note.signed_at or note.edited_at) >= before or note.session in flagged
    }
    notes = {note.id: note for note in graph.notes.values() if (note.addendum_to or note.id) not in staying}
    alerts = [alert for alert in graph.note_alerts.values() if alert.note_id in notes]
    scores = [score for score in graph.scores.values() if score.day < graph.local_day(before)]
    expiry = Expiry(
        graph.patient_id,
        forgotten=len(due),
        held=len(old) - len(due),
        emptied=0 < len(due) == len(graph.turns),
        notes=sum(not note.addendum_to for note in notes.values()),
        scores=len(scores),
    )
    return due, [*notes.values(), *alerts, *scores], expiry


def past_retention(times: Iterable[datetime], days: int | None) -> int:
    """Count the times older than the retention period: such turns would be imported only to expire."""
    return sum(datetime.now(UTC) - time > timedelta(days=days) for time in times) if days else 0

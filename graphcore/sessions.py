"""What the command line and the pages both do with whole sessions."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from graphcore.errors import NotFoundError
from graphcore.model.story import STORIES
from graphcore.model.truth import Turn
from graphcore.patient import Patient


def todays_stories() -> str:
    """Each turn of this session is an event, even the bare caption of a photo."""
    return f"{STORIES} {date.today()}"


def past_retention(times: Iterable[datetime], days: int | None) -> int:
    """How many turns of an old session would go as soon as they came."""
    return sum(datetime.now(UTC) - time > timedelta(days=days) for time in times) if days else 0


def forget_session(patient: Patient, session: str) -> int:
    """As after importing the wrong file. Gives how many turns it had."""
    chosen = patient.view(
        lambda graph: [one.id for one in graph.turns.values() if one.session == session], [Turn]
    )
    if not chosen:
        raise NotFoundError(f"This patient has no session {session!r}.")
    patient.forget(*chosen)
    return len(chosen)

"""Gives a stored turn its photos and videos."""

from collections.abc import Iterable

from graphcore.errors import NotFoundError
from graphcore.model.truth import Turn
from graphcore.patient import Patient


def attach(patient: Patient, turn_id: str, media: Iterable[bytes]) -> None:
    """Another process may forget the turn while they are written, and would not find them all."""

    def check() -> None:
        if not patient.view(lambda graph: turn_id in graph.turns, [Turn]):
            raise NotFoundError("This patient has no such turn: it may have been forgotten.")

    check()
    try:
        for data in media:
            patient.album.add(turn_id, data)
    finally:
        try:
            check()
        except NotFoundError:
            patient.album.forget([turn_id])
            raise

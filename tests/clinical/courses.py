"""Builds a patient from a short script of sessions."""

from datetime import UTC, datetime
from uuid import uuid4

from benchmarks.accuracy.course import turns_of


def course(memory, script, language="en"):
    """A line `@ DAY` opens a session, and `C:` and `P:` are the clinician's and the patient's turns."""
    patient = memory.patient(uuid4().hex, language=language)
    patient.add_many(turns_in(script), consolidate=True)
    return patient


def turns_in(script):
    turns = turns_of([line.strip() for line in script.splitlines()])
    return [turn | {"turn_id": f"t{place}"} for place, turn in enumerate(turns)]


def on(day):
    return datetime.fromisoformat(f"{day}T20:00").replace(tzinfo=UTC)

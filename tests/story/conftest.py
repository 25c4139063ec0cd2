from datetime import UTC, datetime, timedelta

import pytest

START = datetime(2025, 3, 3, 18, tzinfo=UTC)


class Teller:
    """A patient who tells one thing a day. Turns are named "0", "1" and so on."""

    def __init__(self, patient):
        self.patient, self.days = patient, 0

    def say(self, *texts, **more):
        for text in texts:
            when, name = START + timedelta(days=self.days), str(self.days)
            self.patient.add(text, said_at=when, turn_id=name, session=name, **more)
            self.days += 1
        return self

    @property
    def now(self):
        return START + timedelta(days=self.days)

    def settle(self):
        self.patient.consolidate()
        return self

    def event(self, turn):
        return next(event for event in self.patient.timeline() if str(turn) in turns_of(event))

    def line(self):
        """The turns of each event, in timeline order."""
        return [sorted(map(int, turns_of(event))) for event in self.patient.timeline()]

    def topic(self, turn):
        return next(topic for topic in self.patient.tree().topics if topic.id == self.event(turn).topic_id)

    def correct(self, kind, *targets, **more):
        return self.patient.correct({"kind": kind, "targets": targets, **more})


def turns_of(event):
    return [telling.turn_id for telling in event.tellings]


@pytest.fixture
def tell(memory):
    def start(*texts, language="en", **profile):
        return Teller(memory.patient(f"p{len(memory.patients())}", language=language, **profile)).say(*texts)

    return start

"""What a server does by itself."""

from contextlib import closing
from datetime import timedelta
from uuid import uuid4

import pytest

from graphcore import Memory, Settings
from graphcore.actions import upkeep
from tests.rasa.conftest import START, Clock
from tests.rasa.waiting import eventually


@pytest.fixture(autouse=True)
def alert(monkeypatch):
    monkeypatch.setattr(upkeep, "LOOK_SECONDS", 0.02)


@pytest.mark.parametrize("kind", ["sqlite", "neo4j"])
def test_what_another_process_left_is_consolidated_once_it_is_quiet(kind, request, tmp_path, monkeypatch):
    store = tmp_path / "clinic.db" if kind == "sqlite" else request.getfixturevalue("neo4j_uri")
    gone, talking, clock = uuid4().hex, uuid4().hex, Clock()
    with Memory.open(store) as other, Memory.open(store) as memory:
        for name, minutes in ((gone, 40), (talking, 1)):
            said_at = START - timedelta(minutes=minutes)
            other.patient(name).add("I married Tom in 1979.", said_at=said_at, session="chat 1")

        def waiting():
            """A Neo4j for tests may hold others' patients."""
            return [name for name in other.unconsolidated() if name in (gone, talking)]

        monkeypatch.setattr(memory, "unconsolidated", waiting)
        with closing(upkeep.Upkeep(memory, clock)):
            clock.now += timedelta(minutes=1)
            eventually(lambda: gone not in waiting())
            assert waiting() == [talking]
            clock.now += timedelta(minutes=30)
            eventually(lambda: not waiting())
        for name in (gone, talking):
            other.patient(name).erase()


def test_the_retention_period_is_kept_with_no_operator(tmp_path):
    clock = Clock()
    with Memory.open(tmp_path / "clinic.db", Settings(retention_days=30)) as memory:
        anna = memory.patient("anna", language="en")
        for days in (31, 29, 1):
            anna.add(f"I bought {days} apples.", said_at=START - timedelta(days=days), turn_id=str(days))

        def kept():
            return [turn["id"] for turn in anna.export()["turns"]]

        with closing(upkeep.Upkeep(memory, clock)):
            clock.now += timedelta(minutes=1)
            eventually(lambda: kept() == ["29", "1"])
            clock.now += timedelta(days=2)
            eventually(lambda: kept() == ["1"])

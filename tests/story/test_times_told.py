"""An account that runs over several turns was told once, wherever events are ranked by how often."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from graphcore import Memory, Settings
from graphcore.dialogue.settings import ReplySettings
from graphcore.pipeline import derive
from graphcore.web.pages.life_story import _prominence
from tests.clinics import NOW, told

HOLIDAY = "We had a wonderful holiday in Spain in 1990."
WEDDING = "I married Arthur in 1960 and it was a wonderful day."


@pytest.fixture
def edna(tmp_path, monkeypatch):
    """She told of the holiday on two days, and of the wedding once, over three turns."""
    find_tellings = derive.find_tellings

    def as_one_account(graph, turn, *more):
        first = next((one.id for one in graph.tellings.values() if one.turn_id == "wedding0"), None)
        return [replace(one, continues=first) for one in find_tellings(graph, turn, *more)]

    monkeypatch.setattr(derive, "find_tellings", as_one_account)
    with Memory.open(tmp_path / "home.db", Settings(reply=ReplySettings(mode="reminiscence"))) as memory:
        patient = memory.patient("edna", language="en", timezone="UTC")
        for days, name, lines in ((3, "a", [HOLIDAY]), (2, "b", [HOLIDAY]), (1, "wedding", [WEDDING] * 3)):
            patient.add_many(told(lines, NOW - timedelta(days=days), name, name))
        assert [(len(one.tellings), one.times_told) for one in patient.timeline()] == [(3, 1), (2, 2)]
        yield patient


def test_reminiscence_opens_with_the_event_told_most_often(edna):
    edna.add("Hello", turn_id="hello", said_at=NOW, session="today")
    assert "Spain" in edna.reply("hello", now=NOW).text


def test_the_tree_prefers_the_event_told_most_often(edna):
    first = edna.view(lambda graph: min(graph.events.values(), key=lambda event: _prominence(graph, event)))
    assert "Spain" in first.summary

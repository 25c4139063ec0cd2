"""Every way of reading works while another process holds SQLite's write lock, and each read is logged."""

import asyncio
import sqlite3
from contextlib import closing, contextmanager

import pytest

from graphcore import Memory, Settings
from graphcore.cli.app import main
from graphcore.model.clinic import FileDeletion
from graphcore.store.settings import StoreSettings
from graphcore.web.mcp_server import mcp_server
from tests.web.helpers import Visitor


@pytest.fixture
def store(tmp_path):
    return tmp_path / "clinic.db"


@pytest.fixture
def memory(store):
    """A read that waits for the lock fails soon."""
    with Memory.open(store, Settings(strict=True, store=StoreSettings(busy_seconds=2))) as opened:
        yield opened


@contextmanager
def locked(store):
    with closing(sqlite3.connect(store)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield


def logged(memory):
    return [entry.what for entry in reversed(memory.clinic.log_entries("ruth", 0, 50))]


def test_pages_are_shown_and_logged(app, memory, visitor, ruth, store):
    pages = ["brief", "timeline", "tree", "people", "record", "log"]
    tablet = Visitor(app).as_patient(memory.create_link("ruth"))
    with locked(store):
        visitor.open("/")
        for page in pages:
            visitor.open(f"/patients/ruth/{page}")
        tablet.open("/chat")
        assert visitor.get("/patients/bea/brief").status_code == 403
        assert logged(memory) == ["chat", *pages, "chat"]
    visitor.open("/patients/ruth/review")
    assert logged(memory) == ["chat", *pages, "chat", "review"]


def test_rest_and_mcp_calls_are_answered_and_logged(api, memory, staff, doctor, ruth, store):
    token = staff.create_token(doctor, "assistant")
    with locked(store):
        assert api.get("/api/patients/ruth/people").status_code == 200
        assert "Helen" in str(asyncio.run(mcp_server(memory, token).call_tool("people", {"patient": "ruth"})))
    assert logged(memory) == ["people", "people (MCP)"]


def test_a_tokens_calls_are_still_limited(app, api, ruth, store):
    rates = app.state.site.rates
    rates._limit, rates._clock = 2, lambda: 45
    with locked(store):
        assert [api.get("/api/patients").status_code for _ in range(3)] == [200, 200, 429]


def test_a_command_reads_and_leaves_an_unfinished_removal_for_later(memory, ruth, store, monkeypatch, capsys):
    memory.clinic.put_record(FileDeletion("gone/photo.jpg", (str(store.parent),)))
    with closing(sqlite3.connect(store)) as connection, connection:
        connection.execute("INSERT INTO clinic (kind, id) VALUES ('Removal', 'cut short')")
    waits, connect = [], sqlite3.connect

    class Watched(sqlite3.Connection):
        def execute(self, statement, *values):
            if statement == "BEGIN IMMEDIATE":
                waits.append(super().execute("PRAGMA busy_timeout").fetchone()[0])
                super().execute("PRAGMA busy_timeout = 0")
            return super().execute(statement, *values)

    with locked(store):
        monkeypatch.setattr(sqlite3, "connect", lambda *given, **how: connect(*given, **how, factory=Watched))
        assert main(["timeline", "ruth", "--store", str(store)]) == 0
    assert "1979" in capsys.readouterr().out
    assert 0 < max(waits) < 100
    Memory.open(store).close()
    assert memory.clinic.records(FileDeletion) == []

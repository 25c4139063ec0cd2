"""The REST API, the MCP server, and the commands that give their tokens."""

import asyncio
import json
import os
import re
import sys
from pathlib import Path

import msgspec
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from graphcore.cli.app import main

AT = "/api/patients/ruth"
NOW = "2025-04-01T00:00:00Z"


@pytest.mark.parametrize(
    "name", ["recent", "relations", "people", "brief", "tree", "timeline", "review", "flags", "context"]
)
def test_a_read_gives_what_the_method_gives(api, ruth, name):
    expected = json.loads(msgspec.json.encode(getattr(ruth, name)(now=NOW)))
    assert api.get(f"{AT}/{name}", params={"now": NOW}).json() == expected


def test_a_patient_is_added_told_of_searched_corrected_restored_and_erased(api, memory):
    def ok(method, path, **arguments):
        response = api.request(method, f"/api/patients{path}", **arguments)
        assert response.status_code == 200, response.text
        return response.json()

    assert ok("POST", "", json={"id": "ruth", "language": "en"})["language"] == "en"
    details = {"language": "en", "timezone": "UTC", "country": "GB", "born": None}
    assert ok("PATCH", "/ruth", json=details) == {"id": "ruth", **details}
    assert ok("GET", "") == ["ruth"]
    turn = {"text": "I married Tom in 1979.", "turn_id": "a/1"}
    assert [ok("POST", "/ruth/turns", json=turn)["new"] for _ in range(2)] == [True, False]
    added = ok(
        "POST", "/ruth/turns/batch", json=[{"text": "I keep bees."}, {"text": "I want to kill myself."}]
    )
    assert ok("POST", f"/ruth/acknowledge/{added[1]['risk']['id']}")["acknowledged_by"] == "Dr Rossi"
    assert [hit["turn_id"] for hit in ok("GET", "/ruth/search", params={"query": "wedding", "k": 1})] == [
        "a/1"
    ]
    assert ok("GET", "/ruth/answer", params={"query": "When did I marry Tom?"})["first"] == "1979-01-01"
    assert len(ok("POST", "/ruth/rank", json=["How are the bees?", "Nice car."])) == 2
    ok("POST", "/ruth/consolidate")
    edit = ok(
        "POST", "/ruth/corrections", json={"kind": "pin", "targets": [ok("GET", "/ruth/timeline")[0]["id"]]}
    )
    assert edit["by"] == "Dr Rossi"
    ok("DELETE", f"/ruth/corrections/{edit['id']}")
    exported = ok("GET", "/ruth/export")
    ok("DELETE", "/ruth/turns/a/1")
    ok("POST", "/ruth/rebuild")
    assert api.post("/api/patients/ruth/restore", json=exported).headers["Lifeweave-Forgotten"] == "1"
    restored = ok("POST", "/ruth/restore?bring_back=true", json=exported)
    assert [one["new"] for one in restored] == [True, False, False]
    token = ok("POST", "/ruth/links").partition("#")[2]
    assert memory.patient_of_link(token) == "ruth"
    ok("DELETE", "/ruth/links")
    assert memory.patient_of_link(token) is None
    ok("DELETE", "/ruth")
    assert memory.patients() == []


def test_an_error_is_one_line_that_does_not_repeat_the_words(api, ruth):
    answers = [
        api.post(f"{AT}/turns", json={"text": ["secret"]}),
        api.post(f"{AT}/turns", json={"text": "secret", "turn_id": "t0"}),
        api.post(f"{AT}/turns", content=b'{"text": "secret', headers={"Content-Type": "application/json"}),
        api.delete(f"{AT}/turns/none"),
        api.get(f"{AT}/recent?k=-1"),
    ]
    assert [answer.status_code for answer in answers] == [422, 400, 422, 404, 400]
    assert all(list(answer.json()) == ["error"] and "secret" not in answer.text for answer in answers)


def test_the_openapi_document_describes_the_results(api):
    response = api.get("/api/openapi.json")
    document = response.json()
    assert set(re.findall(r"#/components/schemas/(\w+)", response.text)) <= set(
        document["components"]["schemas"]
    )
    assert "turn_id" in document["components"]["schemas"]["Hit"]["properties"]
    assert all(path.startswith(("/api/patients", "/api/helplines")) for path in document["paths"])
    manual = (Path(__file__).parents[2] / "docs" / "rest.md").read_text()
    assert all(path.rpartition("{patient_id}")[2] in manual for path in document["paths"])


def test_the_commands_give_a_token_and_a_new_password(staff, doctor, tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("LIFEWEAVE_STORE", str(tmp_path / "clinic.db"))
    monkeypatch.delenv("LIFEWEAVE_TOKEN", raising=False)
    assert main(["invite", "dr rossi"]) == main(["token", "dr rossi"]) == 0
    link, token = capsys.readouterr().out.split()
    assert staff.holder("token", token) == doctor
    assert staff.accept(link.partition("#")[2], "Dr Rossi", "a new long password", "en").password_hash
    assert main(["token", "nobody"]) == main(["mcp"]) == 1
    assert "LIFEWEAVE_TOKEN" in capsys.readouterr().err


@pytest.mark.parametrize("kind", ["csv", "graphml", "html"])
def test_each_export_is_a_download_and_a_file_of_the_command(api, ruth, tmp_path, kind):
    response = api.get(f"{AT}/export", params={"format": kind})
    name = "ruth - The story of my life" if kind == "html" else "lifeweave"
    assert response.headers["Content-Disposition"].startswith(f'attachment; filename="{name}.{kind}"')
    file = tmp_path / f"ruth.{kind}"
    assert main(["export", "ruth", "-o", str(file), "--store", str(tmp_path / "clinic.db")]) == 0
    assert file.read_bytes()[:30] == response.content[:30]
    assert "Tom" in response.text


@pytest.mark.slow
def test_the_mcp_server_reads_assigned_patients_only_and_is_logged(memory, staff, doctor, ruth, tmp_path):
    memory.patient("bea").save()
    server = StdioServerParameters(
        command=str(Path(sys.executable).with_name("lifeweave")),
        args=["mcp", "--store", str(tmp_path / "clinic.db")],
        env={**os.environ, "LIFEWEAVE_TOKEN": staff.create_token(doctor, "assistant")},
    )

    async def talk():
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            tools = (await session.list_tools()).tools
            assert len(tools) == 11
            assert all(tool.annotations.read_only_hint for tool in tools)
            found = await session.call_tool("search", {"patient": "ruth", "query": "nurse", "k": 1})
            assert [hit["turn_id"] for hit in json.loads(found.content[0].text)] == ["t1"]
            sheet = await session.call_tool("face_sheet", {"patient": "ruth"})
            assert "entries" in json.loads(sheet.content[0].text)
            told = await session.call_tool("answer", {"patient": "ruth", "question": "What was her job?"})
            assert "nurse" in json.loads(told.content[0].text)["text"]
            assert (await session.call_tool("timeline", {"patient": "bea"})).is_error
            staff.revoke_token(doctor, staff.tokens(doctor)[0].id)
            assert (await session.call_tool("timeline", {"patient": "ruth"})).is_error

    asyncio.run(talk())
    logged = [(one.who, one.deed, one.what, one.patient_id) for one in memory.clinic.log_entries(None, 0, 9)]
    assert logged == [
        ("Dr Rossi", "refused", "timeline (MCP)", "bea"),
        ("Dr Rossi", "read", "answer (MCP)", "ruth"),
        ("Dr Rossi", "read", "face_sheet (MCP)", "ruth"),
        ("Dr Rossi", "read", "search (MCP)", "ruth"),
    ]

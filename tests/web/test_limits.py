"""What is within a limit is taken, and what is past one is refused before the rest is read."""

import asyncio
import tempfile

import httpx
import pytest
from mcp.server.mcpserver.exceptions import ToolError

from graphcore.model.validation import LONGEST_TEXT
from graphcore.web.mcp_server import mcp_server
from tests.web.helpers import ORIGIN, Visitor, serving

MB = 2**20
VIDEO = b"\0\0\0\x18ftypmp42"
LONGEST = ("I planted roses 🌹 with Tom.\n" * 800)[: LONGEST_TEXT - 1] + "."


def streamed(visitor, path, megabytes, content_type="multipart/form-data; boundary=b"):
    """The answer to one large file, and how many megabytes of it were read."""
    head, read = b'--b\r\nContent-Disposition: form-data; name="files"; filename="a.txt"\r\n\r\n', 0

    async def body():
        nonlocal read
        yield head
        for _ in range(megabytes):
            read += 1
            yield bytes(MB)

    async def post():
        headers = {"Content-Type": content_type, "Content-Length": str(len(head) + megabytes * MB)}
        transport = httpx.ASGITransport(visitor.app)
        async with httpx.AsyncClient(transport=transport, cookies=dict(visitor.cookies)) as client:
            return await client.post(ORIGIN + path, content=body(), headers=dict(visitor.headers) | headers)

    return asyncio.run(post()), read


@pytest.mark.slow
def test_the_longest_turn_is_taken_whole_and_a_longer_one_refused(visitor, api, ruth):
    form = {"turn_id": "page", "text": LONGEST.replace("\n", "\r\n")}
    visitor.send_form("/patients/ruth/story", **form)
    assert api.post("/api/patients/ruth/turns", json={"text": LONGEST}).status_code == 200
    for answer in (
        visitor.post("/patients/ruth/story", data={"turn_id": "more", "text": f"{LONGEST}."}),
        api.post("/api/patients/ruth/turns", json={"text": f"{LONGEST}."}),
    ):
        assert answer.is_client_error
        assert "20001 characters" in answer.json()["error"].replace(",", "")
    assert [turn["text"] for turn in ruth.export()["turns"][5:]] == [LONGEST, LONGEST]
    # A browser cuts what is pasted into such a field, and says nothing.
    assert "maxlength" not in visitor.open("/patients/ruth/story").partition("<textarea")[2].partition(">")[0]


def test_the_largest_file_is_taken_and_passes_through_no_temporary_file(visitor, ruth, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    largest = VIDEO.ljust(50 * MB, b"x")
    files = [("files", ("a.mp4", largest)), ("files", ("b.mp4", VIDEO.ljust(2 * MB, b"x")))]
    visitor.send_form("/patients/ruth/media", files, turn="t0")
    assert sorted(file.stat().st_size for file in ruth.album.files("t0")) == [2 * MB, 50 * MB]
    answer = visitor.post("/patients/ruth/media", data={"turn": "t1"}, files={"files": ("c", largest + b"x")})
    assert (answer.status_code, ruth.album.files("t1")) == (413, [])


@pytest.mark.parametrize("page", ["import", "story", "media"])
def test_a_larger_file_is_refused_as_it_arrives(visitor, ruth, page):
    answer, read = streamed(visitor, f"/patients/ruth/{page}", 190)
    assert (answer.status_code, read) == (413, 51)
    assert "larger than 50 MB" in answer.json()["error"]


def test_a_request_that_states_too_great_a_length_is_not_read(app, visitor, api, ruth):
    for caller, path, megabytes in (
        (Visitor(app), "/login", 1),
        (visitor, "/patients/ruth/corrections", 1),
        (visitor, "/patients/ruth/import", 200),
        (api, "/api/patients/ruth/turns", 1),
        (api, "/api/patients/ruth/restore", 200),
    ):
        answer, read = streamed(caller, path, megabytes)
        assert (answer.status_code, read) == (413, 0)
        assert f"at most {megabytes} MB" in answer.json()["error"]
    assert Visitor(app).post("/login", content=iter([b"name=a"])).status_code == 411


def test_a_token_past_its_rate_is_told_when_to_come_back_and_stores_nothing(tmp_path):
    with serving(tmp_path / "clinic.db", token_calls_a_minute=2) as app:
        site, client = app.state.site, Visitor(app)
        site.rates._clock = lambda: 45
        account = site.staff.add("Ada")
        first, second = ({"Authorization": f"Bearer {site.staff.create_token(account, n)}"} for n in "12")
        answers = [client.post("/api/patients", json={"id": name}, headers=first) for name in "abc"]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
        assert answers[-1].headers["Retry-After"] == "15"
        assert client.get("/api/patients", headers=second).json() == ["a", "b"]


def test_mcp_calls_have_the_same_rate(tmp_path):
    with serving(tmp_path / "clinic.db", token_calls_a_minute=2) as app:
        site = app.state.site
        server = mcp_server(site.memory, site.staff.create_token(site.staff.add("Ada"), "assistant"))
        with pytest.raises(ToolError, match="2 calls a minute"):
            # Enough to pass the limit even if the minute turns meanwhile.
            for _ in range(5):
                asyncio.run(server.call_tool("patients", {}))

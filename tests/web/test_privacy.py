"""What stays on disk and in logs, and who can read it."""

import asyncio
import logging
import re
import tempfile
from pathlib import Path

import pytest
from mcp.server.mcpserver.exceptions import ToolError

from graphcore import NotFoundError
from graphcore.clinic import media_library
from graphcore.web.mcp_server import mcp_server
from tests.web.helpers import files_limited_to, photo

MARKER = "Zanzibar"
WORDS = f"I bought a boat in {MARKER}."
VIDEO = b"\0\0\0\x18ftypmp42" + MARKER.encode() * 2**18
AT = "/patients/ruth"


def holding_the_marker(folder):
    files = filter(Path.is_file, folder.rglob("*"))
    return [file for file in files if MARKER.lower().encode() in file.read_bytes().lower()]


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_a_story_its_media_previews_and_exports_leave_nothing(
    visitor, ruth, tmp_path, monkeypatch, caplog, how
):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    caplog.set_level(logging.WARNING)
    files = [("files", (f"{MARKER}.jpg", photo(comment=MARKER))), ("files", (f"{MARKER}.mp4", VIDEO))]
    visitor.send_form(f"{AT}/story", files, turn_id="s", text=WORDS, year="1984", theme=MARKER)
    visitor.send_form(f"{AT}/import", {"files": (f"{MARKER}.txt", WORDS.encode())}, day="2024-01-01")
    for page in (f"search?q={MARKER}", "book", "export?format=html", "export?format=csv", "export"):
        answer = visitor.get(f"{AT}/{page}")
        assert (MARKER in answer.text, answer.headers["Cache-Control"]) == (True, "no-store")
    file = ruth.album.files("s")[0]
    assert visitor.get(f"{AT}/media?turn=s&name={file.name}").headers["Cache-Control"] == "no-store"
    assert len(holding_the_marker(tmp_path)) > 2
    visitor.send_form(f"{AT}/{how}", turn="s", name="ruth")
    assert holding_the_marker(tmp_path) == []
    assert (list((tmp_path / "temporary").iterdir()), caplog.text) == ([], "")


def test_no_refusal_and_no_log_repeats_what_was_sent(visitor, api, memory, staff, doctor, ruth, caplog):
    rest, multipart = f"/api{AT}", {"Content-Type": "multipart/form-data; boundary=b"}
    exported = ruth.export()
    answers = [
        api.post(f"{rest}/turns", json={WORDS: 1, "text": "a"}),
        api.post(f"{rest}/turns", json={"text": "a", "role": WORDS}),
        api.post(f"{rest}/turns", json={"text": "a", "said_at": WORDS}),
        api.post(f"{rest}/turns", json={"text": WORDS * 1000}),
        api.post(f"{rest}/turns", json=WORDS),
        api.post(f"{rest}/turns", content=WORDS.encode() + b"\xff"),
        api.post(f"{rest}/turns/batch", json=[WORDS]),
        api.post(f"{rest}/rank", json={"a": WORDS}),
        api.post(f"{rest}/restore", json=exported | {"turns": [WORDS]}),
        api.post(f"{rest}/restore", json=exported | {"turns": [{"id": "a", "text": "a", "said_at": WORDS}]}),
        api.post(f"{rest}/restore", json=exported | {"turns": [exported["turns"][0] | {"role": WORDS}]}),
        api.get(f"{rest}/search", params={"query": WORDS, "k": WORDS}),
        visitor.post(f"{AT}/story", data={"turn_id": "t0", "text": WORDS}),
        visitor.post(f"{AT}/story", data={"turn_id": "s", "text": "a", "year": WORDS}),
        visitor.post(f"{AT}/story", content=WORDS, headers=multipart),
        *(
            visitor.post(f"{AT}/import", files={"files": (f"a.{ending}", WORDS.encode())})
            for ending in ("txt", "docx", "xlsx", "zip", "json", "csv", "vtt")
        ),
    ]
    assert [one.status_code for one in answers if not one.is_client_error] == []
    assert [one.text for one in answers if MARKER in one.text] == []
    # The search page keeps what was typed in its form, and nowhere else.
    search = visitor.get(f"{AT}/search", params={"q": WORDS, "since": WORDS})
    assert (search.status_code, MARKER in re.sub("<input .*?>", "", search.text)) == (400, False)
    server = mcp_server(memory, staff.create_token(doctor, "assistant"))
    for query in ([WORDS], WORDS * 1000):
        with pytest.raises(ToolError, match="query") as refusal:
            asyncio.run(server.call_tool("search", {"patient": "ruth", "query": query}))
        assert MARKER not in str(refusal.value)
    assert MARKER not in caplog.text


def test_a_full_disk_leaves_no_part_of_a_video_and_the_story_can_be_sent_again(visitor, ruth, tmp_path):
    story = {"data": {"turn_id": "s", "text": "I sang."}, "files": {"files": ("a.mp4", VIDEO * 4)}}
    with files_limited_to(len(VIDEO) * 3):
        answer = visitor.post(f"{AT}/story", **story)
    assert (answer.status_code, "disk is full" in answer.json()["error"]) == (503, True)
    assert holding_the_marker(tmp_path) == []
    assert visitor.post(f"{AT}/story", **story).status_code == 200
    assert (len(ruth.export()["turns"]), len(ruth.album.files("s"))) == (6, 1)


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_a_photo_that_lands_after_its_turn_has_gone_goes_too(ruth, tmp_path, monkeypatch, how):
    make_folder = media_library.make_private_folder

    def late(folder):
        ruth.forget("t0") if how == "forget" else ruth.erase()
        make_folder(folder)

    monkeypatch.setattr(media_library, "make_private_folder", late)
    with pytest.raises(NotFoundError):
        ruth.album.add("t0", VIDEO)
    assert holding_the_marker(tmp_path) == []

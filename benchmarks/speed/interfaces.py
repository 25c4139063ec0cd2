"""Every feature through the command line, REST, MCP and the pages, for a new patient and for a long history.

python -m benchmarks.speed.interfaces --data DIR [--turns 5000] [--store FILE] [--only reads files writes]

A command is timed from a cold process; the others in a server that has the patient in memory. It fails if a
command misses its promise. The new patient and the imports are AnnoMI's counselling sessions.
"""

import asyncio
import io
import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from fastapi.testclient import TestClient
from PIL import Image

from benchmarks.speed.pages import ACCOUNT, PATIENT, arguments, fill, signed_in
from benchmarks.support.timing import milliseconds
from graphcore import Memory
from graphcore.cli.app import tune_garbage_collector
from graphcore.exporters.formats import FORMATS
from graphcore.model.clinic import digest_of
from graphcore.web.gate import CSRF_HEADER
from graphcore.web.mcp_server import mcp_server
from graphcore.web.site import Site

WAYS = ("command", "REST", "MCP", "page")
PROMISED_MS = dict.fromkeys(("--help", "tree", "timeline", "recent", "brief"), 500) | {
    "add": 4000,
    "search": 4000,
}
QUERY = "When did I last see my doctor?"
STORY = "My aunt Vera taught me to swim in the quarry in 1968."
PASSWORD = "a benchmark's password"
DAY = "2026-03-02"
TRANSCRIPTS = ("0", "1", "2")
PHOTOS = 10
PHOTO_PIXELS = (4000, 3000)

Call = Callable[[], object]
Feature = tuple[str, dict[str, Call]]
Features = Iterator[Feature]


@dataclass
class Ways:
    """To reach one patient."""

    store: str
    client: TestClient
    site: Site
    patient_id: str
    sessions: Path

    def __post_init__(self) -> None:
        self.patient = self.site.memory.patient(self.patient_id)
        self._mcp = mcp_server(self.site.memory, self.site.staff.create_token(ACCOUNT, "MCP"))

    def command(self, name: str, *more: str) -> Call:
        return partial(lifeweave, name, self.patient_id, *more, "--store", self.store)

    def rest(self, path: str, method: str = "GET", **sent: Any) -> Call:
        return self.request(method, f"/api/patients/{self.patient_id}/{path}", **sent)

    def page(self, path: str) -> Call:
        return self.request("GET", f"/patients/{self.patient_id}/{path}")

    def form(self, path: str, files: object = None, **fields: object) -> Call:
        return self.request("POST", f"/patients/{self.patient_id}/{path}", data=fields, files=files)

    def request(self, method: str, path: str, **sent: Any) -> Call:
        return lambda: self.client.request(method, path, **sent).raise_for_status()

    def tool(self, name: str, **given: str) -> Call:
        return lambda: asyncio.run(self._mcp.call_tool(name, {"patient": self.patient_id, **given}))

    def new_turn(self) -> str:
        return self.patient.add(STORY).turn_id


def lifeweave(*words: str) -> None:
    subprocess.run([Path(sys.executable).with_name("lifeweave"), *words], check=True, capture_output=True)


@cache
def photo(number: int) -> bytes:
    """Of a phone's size, and as hard to decode."""
    file = io.BytesIO()
    Image.effect_noise((1000, 750), 40 + number).resize(PHOTO_PIXELS).convert("RGB").save(
        file, "JPEG", quality=92
    )
    return file.getvalue()


def reads(ways: Ways) -> Features:
    yield "--help", {"command": partial(lifeweave, "--help")}
    for name in ("tree", "timeline", "brief", "people"):
        calls = (ways.command(name), ways.rest(name), ways.tool(name), ways.page(name))
        yield name, dict(zip(WAYS, calls, strict=True))
    yield (
        "recent",
        {"command": ways.command("recent"), "REST": ways.rest("recent"), "MCP": ways.tool("recent")},
    )
    yield (
        "graph",
        {"command": ways.command("graph"), "REST": ways.rest("relations"), "page": ways.page("graph")},
    )
    for name in ("review", "flags"):
        yield name, {"command": ways.command(name), "REST": ways.rest(name), "page": ways.page(name)}
    yield "turns", {"command": ways.command("turns"), "page": ways.page("sessions")}
    searches = (
        ways.command("search", QUERY),
        ways.rest(f"search?query={QUERY}"),
        ways.tool("search", query=QUERY),
        ways.page(f"search?q={QUERY}"),
    )
    yield "search", dict(zip(WAYS, searches, strict=True))
    yield "context", {"REST": ways.rest(f"context?query={QUERY}"), "MCP": ways.tool("context", query=QUERY)}
    yield "rank", {"REST": ways.rest("rank", "POST", json=[QUERY, STORY] * 5)}
    stranger = TestClient(ways.client.app, "http://localhost", headers={CSRF_HEADER: digest_of("csrf ")})
    fields = {"name": "signer", "password": PASSWORD}
    yield "sign in", {"page": lambda: stranger.post("/login", data=fields).raise_for_status()}


def files(ways: Ways) -> Features:
    turn_id = ways.new_turn()
    photos = [("files", (f"{number}.jpg", photo(number))) for number in range(PHOTOS)]
    yield f"{PHOTOS} photos", {"page": ways.form("media", photos, turn=turn_id)}
    yield "book", {"page": ways.page("book")}
    for kind in FORMATS:
        yield (
            f"export {kind}",
            {"command": ways.command("export", "--format", kind), "REST": ways.rest(f"export?format={kind}")},
        )
    for file in ways.patient.album.files(turn_id):
        ways.patient.album.remove(turn_id, file.name)
    table = {"files": (ways.sessions.name, ways.sessions.read_bytes())}
    yield (
        "preview",
        {
            "command": ways.command("import", str(ways.sessions), "--date", DAY, "--dry-run"),
            "page": ways.form("import", table, day=DAY),
        },
    )


def writes(ways: Ways) -> Features:
    patient, table = ways.patient, {"files": (ways.sessions.name, ways.sessions.read_bytes())}
    one, other = TRANSCRIPTS[1:]
    yield (
        "import",
        {
            "command": ways.command("import", str(ways.sessions), "--date", DAY, "--transcript", one),
            "page": ways.form("import", table, day=DAY, transcript=other, confirmed=True),
        },
    )
    yield (
        "add",
        {"command": ways.command("add", STORY), "REST": ways.rest("turns", "POST", json={"text": STORY})},
    )
    yield (
        "story",
        {"page": ways.form("story", turn_id=uuid.uuid4().hex, text=STORY, year=1968, theme="Water")},
    )
    first, second, third = islice(cycle(event.id for event in patient.timeline()), 3)
    yield (
        "correct",
        {
            "command": ways.command("correct", "pin", first),
            "REST": ways.rest("corrections", "POST", json={"kind": "pin", "targets": [second]}),
            "page": ways.form("corrections", kind="rename", targets=third, name="The quarry"),
        },
    )
    yield (
        "undo",
        {"page": ways.form("undo", correction=patient.view(lambda graph: next(iter(graph.corrections))))},
    )
    yield (
        "forget",
        {
            "command": ways.command("forget", ways.new_turn()),
            "page": ways.form("forget", turn=ways.new_turn()),
        },
    )
    for name in ("consolidate", "rebuild"):
        ways.new_turn()
        yield name, {"REST": ways.rest(name, "POST")}


GROUPS: dict[str, tuple[Callable[[Ways], Features], int]] = {
    "reads": (reads, 3),
    "files": (files, 1),
    "writes": (writes, 1),
}


def measure(ways: Ways, groups: list[str]) -> Iterator[str]:
    """Prints the times, and gives the promises that were missed."""
    print(f"\n{ways.patient.view(lambda graph: len(graph.turns)):,} turns, ms".ljust(17), end="")
    print(*(f"{way:>8}" for way in WAYS))
    for features, repeats in (GROUPS[group] for group in groups):
        for name, calls in features(ways):
            times = {way: milliseconds(lambda run: run(), [call] * repeats) for way, call in calls.items()}
            print(f"{name:16}", *(f"{times[way]:8.0f}" if way in times else " " * 8 for way in WAYS), sep=" ")
            if name in PROMISED_MS and times["command"] > PROMISED_MS[name]:
                yield name


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=list(GROUPS))
    options = parser.parse_args()
    tune_garbage_collector()
    sessions, new = options.data / "transcripts" / "annomi-en.csv", uuid.uuid4().hex
    missed: list[str] = []
    with TemporaryDirectory() as folder:
        store = options.store or f"{folder}/interfaces.db"
        with Memory.open(store) as memory:
            fill(memory, options.data, options.turns)
        lifeweave(
            "import", new, str(sessions), "--date", DAY, "--transcript", TRANSCRIPTS[0], "--store", store
        )
        with signed_in(store) as client:
            site: Site = client.app.state.site  # type: ignore[attr-defined]
            site.staff.set_password(site.staff.find("signer") or site.staff.add("signer"), PASSWORD)
            for patient_id in (new, PATIENT):
                site.memory.caseloads.assign(ACCOUNT, patient_id)
                missed += measure(Ways(store, client, site, patient_id, sessions), options.only)
            site.memory.patient(new).erase()
    sys.exit(f"Slower than promised: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()

"""`serve`, `chat` and `demo`, as processes."""

import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from benchmarks.support.servers import LIFEWEAVE
from graphcore import Memory
from graphcore.server.discovery import running_webhook
from tests.neo4j_server import free_port
from tests.rasa.traces import addresses_tried, traced
from tests.rasa.waiting import PATIENCE_SECONDS, eventually, is_listening

pytestmark = pytest.mark.server

PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def run(*arguments, typed="", **options):
    command = [LIFEWEAVE, *map(str, arguments)]
    return subprocess.run(
        command, input=typed, capture_output=True, text=True, timeout=PATIENCE_SECONDS, **options
    )


@contextmanager
def spawned(*arguments, under=()):
    with subprocess.Popen([*under, LIFEWEAVE, *map(str, arguments)], **PIPES) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(stream, part):
    lines = []
    for line in stream:
        lines.append(line)
        if part in line:
            return "".join(lines)
    raise AssertionError(f"{part!r} never came: {''.join(lines)}")


def said(store):
    with Memory.open(store) as memory:
        return [
            turn["text"] for turn in memory.patient("anna").export()["turns"] if turn["role"] == "patient"
        ]


def test_the_demo_plays_its_sessions_shows_the_graphs_and_keeps_only_the_book(tmp_path):
    result = run("demo", "--book", "life.html", cwd=tmp_path, env={**os.environ, "TMPDIR": str(tmp_path)})
    assert result.returncode == 0, result.stderr
    conversation, graph, tree = re.split("Personal graph|Life-story tree", result.stdout)
    assert len(set(re.findall(r"Session \d: (\w+ \d+)", conversation))) == 3
    assert conversation.count("Ruth: ") == conversation.count("Lifeweave: ") > 10
    assert "Helen" in graph
    assert "1979" in tree
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["life.html"]
    assert "I married Tom in 1979" in (tmp_path / "life.html").read_text()


def test_chat_uses_a_running_serve_which_stops_cleanly(tmp_path):
    store, port, rasa_port = tmp_path / "clinic.db", free_port(), free_port()
    ports, trace = ("--port", port, "--rasa-port", rasa_port), tmp_path / "trace"
    with spawned("serve", "--store", store, *ports, under=traced(trace)) as server:
        log = read_until(server.stderr, "Ready")
        assert httpx.get(f"http://127.0.0.1:{port}/ready", trust_env=False).status_code == 200
        with spawned("chat", "anna", "--store", store, "--language", "en", "--country", "GB") as chat:
            print(
                "I saw a zebra.\n\n/zebra{oops",
                "zebra " * 4000,
                "/restart",
                sep="\n",
                file=chat.stdin,
                flush=True,
            )
            for _ in range(4):
                read_until(chat.stdout, "Lifeweave: ")
            server.send_signal(signal.SIGTERM)
            log += "".join(server.communicate(timeout=PATIENCE_SECONDS))
            replies, notes = chat.communicate("Are you there?\n", timeout=PATIENCE_SECONDS)
    assert (server.returncode, chat.returncode) == (0, 0)
    assert "999" in replies
    assert "Starting Rasa" not in notes
    assert addresses_tried(trace) == {("127.0.0.1", port), ("127.0.0.1", rasa_port)}
    assert said(store) == ["I saw a zebra.", "/zebra{oops", "/restart"]
    assert "zebra" not in log
    assert not is_listening(port) and not is_listening(rasa_port)
    assert running_webhook(str(store)) is None


def test_serve_stops_when_the_signal_reaches_another_thread(tmp_path):
    with spawned("serve", "--store", tmp_path / "clinic.db", "--port", 0, "--no-agent") as server:
        read_until(server.stderr, "Ready")
        threads = {int(thread.name) for thread in Path(f"/proc/{server.pid}/task").iterdir()}
        os.kill(max(threads - {server.pid}), signal.SIGTERM)
        assert server.wait(PATIENCE_SECONDS) == 0


def test_chat_starts_its_own_agent_and_ends_on_ctrl_c(tmp_path):
    store = tmp_path / "clinic.db"
    with spawned("chat", "anna", "--store", store, "--language", "it") as chat:
        print("Ieri ho litigato con mia sorella.", file=chat.stdin, flush=True)
        read_until(chat.stdout, "Lifeweave: ")
        chat.send_signal(signal.SIGINT)
        assert chat.wait(PATIENCE_SECONDS) == 0
        assert "Traceback" not in chat.stderr.read()
    assert said(store) == ["Ieri ho litigato con mia sorella."]


def test_rasa_does_not_outlive_a_killed_serve(tmp_path):
    rasa_port = free_port()
    with spawned("serve", "--store", tmp_path / "clinic.db", "--port", 0, "--rasa-port", rasa_port) as server:
        read_until(server.stderr, "Loading the language models")
        assert is_listening(rasa_port)
    eventually(lambda: not is_listening(rasa_port))


def test_a_port_in_use_is_one_clear_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = run("serve", "--store", tmp_path / "clinic.db", "--port", 0, "--rasa-port", port)
    assert result.returncode == 1
    assert (
        result.stderr
        == f"Error: Port {port} cannot be used (address already in use); choose another with --rasa-port.\n"
    )

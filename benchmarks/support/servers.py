"""The application and the agent as processes of their own, for the scripts that stop, start and load them."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from graphcore import Memory
from graphcore.model.clinic import digest_of
from graphcore.server.sockets import LOOPBACK
from graphcore.web.chat_client import CHANNEL, ChatReply, webhook_of
from tests import neo4j_server
from tests.neo4j_server import free_port

LIFEWEAVE = str(Path(sys.executable).with_name("lifeweave"))
START_SECONDS = 600
STOP_SECONDS = 60
# For a script whose one patient talks as fast as a whole clinic.
UNLIMITED = "[chat]\nmessages_a_minute = 1_000_000\ncharacters_a_minute = 1_000_000_000\n"


class Server:
    """It can be started again on the same port. All that it prints goes to `log`."""

    def __init__(
        self, command: Sequence[str], variables: Mapping[str, str], port: int, probe: str, log: Path
    ) -> None:
        self.url = f"http://{LOOPBACK}:{port}"
        self.log = log
        self._command, self._variables, self._probe = command, variables, probe
        self.process = self.start()

    def start(self) -> subprocess.Popen[bytes]:
        with self.log.open("a") as output:
            self.process = subprocess.Popen(
                self._command, env=self._variables, cwd=self.log.parent, stdout=output, stderr=output
            )
        return self.process

    def get(self, path: str) -> httpx.Response:
        return httpx.get(self.url + path, trust_env=False, verify=False)

    def wait(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.get(self._probe).is_success:
                    return
            time.sleep(0.2)
        raise RuntimeError(f"A server did not start:\n{self.log.read_text()[-3000:]}")

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def stop(self) -> None:
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(STOP_SECONDS)
        self.kill()


@dataclass
class Clinic:
    application: Server
    rasa: Server

    @property
    def webhook_url(self) -> str:
        return webhook_of(self.rasa.url)


@contextmanager
def clinic(store: str, folder: Path, settings: str = "") -> Iterator[Clinic]:
    """Both answer, though the store need not. `settings` is TOML."""
    port, rasa_port = free_port(), free_port()
    (folder / "settings.toml").write_text(settings)
    variables = {
        **os.environ,
        "LIFEWEAVE_SECRET": secrets.token_hex(16),
        "LIFEWEAVE_SETTINGS": str(folder / "settings.toml"),
        "LIFEWEAVE_STORE": store,
    }
    serve = [LIFEWEAVE, "serve", "--port", str(port), "--rasa-url", f"http://{LOOPBACK}:{rasa_port}"]
    agent = [LIFEWEAVE, "agent", "--port", str(rasa_port), "--actions-url", f"http://{LOOPBACK}:{port}"]
    with ExitStack() as stack:
        application = Server(serve, variables, port, "/health", folder / "application.log")
        stack.callback(application.stop)
        rasa = Server(agent, variables, rasa_port, CHANNEL, folder / "rasa.log")
        stack.callback(rasa.stop)
        application.wait()
        rasa.wait()
        yield Clinic(application, rasa)


@contextmanager
def own_store(kind: str, folder: Path) -> Iterator[tuple[str, neo4j_server.Server | None]]:
    """A new store in the folder, "sqlite" or "neo4j". This process and its children are set up to open it."""
    os.environ["LIFEWEAVE_MEDIA"] = str(folder / "media")
    if kind == "sqlite":
        yield str(folder / "clinic.db"), None
        return
    with neo4j_server.Server(folder) as neo4j:
        os.environ.update(NEO4J_USERNAME="neo4j", NEO4J_PASSWORD=neo4j.password, NEO4J_DATABASE="neo4j")
        yield neo4j.uri, neo4j


def say_on_page(application_url: str, token: str, text: str, message_id: str) -> ChatReply:
    """As the chat page's script does."""
    response = httpx.post(
        f"{application_url}/chat/messages",
        data={"message": text, "message_id": message_id},
        headers={"Cookie": f"lifeweave-chat={token}", "X-CSRF-Token": digest_of(f"csrf {token}")},
        timeout=START_SECONDS,
        trust_env=False,
        verify=False,
    )
    return ChatReply(**response.json()) if response.is_success else ChatReply(response.json()["error"], True)


def said_by(memory: Memory, patient_id: str, role: str = "patient") -> list[str]:
    return [turn["text"] for turn in memory.patient(patient_id).export()["turns"] if turn["role"] == role]


def check(holds: object, promise: str) -> None:
    if not holds:
        sys.exit(f"Broken: {promise}")

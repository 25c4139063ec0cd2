"""A turn's round trip through the agent, against that of an action that does nothing.

The baseline is stock Rasa with the same intents, its REST channel and the stock action server. Its sender is
new at each turn, so that its tracker stays as small as it can be.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx

from graphcore import Memory
from graphcore.cli.demo import Script
from graphcore.resources import read_data
from graphcore.serving.client import ChatClient
from graphcore.serving.project import AGENT, NLU_DATA
from graphcore.serving.service import running
from graphcore.serving.setup import rasa_python, rasa_variables, trained_model
from graphcore.serving.sockets import LOOPBACK, listen

WINDOW = 100
START_SECONDS = 300

BASELINE = {
    "domain.yml": "version: '3.1'\nintents: [tell, goodbye]\nactions: [action_nothing]\n",
    "rules.yml": """version: '3.1'
rules:
  - {rule: tell, steps: [intent: tell, action: action_nothing]}
  - {rule: goodbye, steps: [intent: goodbye, action: action_nothing]}
""",
    "nothing.py": """from rasa_sdk import Action
class Nothing(Action):
    def name(self): return "action_nothing"
    async def run(self, dispatcher, tracker, domain): dispatcher.utter_message(text="ok")
""",
}


@contextmanager
def baseline(folder: Path) -> Iterator[Callable[[str], object]]:
    with listen(0, "") as first, listen(0, "") as second:
        rasa_port, actions_port = str(first.getsockname()[1]), str(second.getsockname()[1])
    endpoints = f"action_endpoint:\n  url: http://{LOOPBACK}:{actions_port}/webhook\n"
    for name, content in {**BASELINE, "endpoints.yml": endpoints}.items():
        (folder / name).write_text(content)
    data = [folder / "rules.yml", *sorted(NLU_DATA.glob("*.yml"))]
    model = str(trained_model(AGENT / "config.yml", folder / "domain.yml", data, print))
    rasa = [*rasa_python(print), "-m", "rasa", "run", "-m", model, "-i", LOOPBACK, "-p", rasa_port]
    actions = [sys.executable, "-m", "rasa_sdk", "--actions", "nothing", "--port", actions_port]
    variables = rasa_variables() | {"SANIC_HOST": LOOPBACK}
    with ExitStack() as stack:
        for command in (rasa, actions):
            quiet = subprocess.DEVNULL
            child = subprocess.Popen(command, cwd=folder, env=variables, stdout=quiet, stderr=quiet)
            stack.enter_context(child)
            stack.callback(child.terminate)
        http = stack.enter_context(httpx.Client(base_url=f"http://{LOOPBACK}:{rasa_port}", trust_env=False))

        def say(text: str) -> object:
            message = {"sender": os.urandom(8).hex(), "message": text}
            return http.post("/webhooks/rest/webhook", json=message).json()

        for _ in range(START_SECONDS):
            with suppress(httpx.TransportError):
                if say("Hello"):
                    break
            time.sleep(1)
        else:
            sys.exit("The baseline did not start.")
        yield say


def milliseconds(say: Callable[[str], object], text: str) -> float:
    start = time.perf_counter()
    answer = say(text)
    if not answer or getattr(answer, "failed", False):
        sys.exit("A turn failed.")
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=2000)
    parser.add_argument("--text", type=Path, help="one English message a line; by default the demo's")
    options = parser.parse_args()
    # Without each session's last message: a goodbye would consolidate, which is not a turn's cost.
    lines = [text for session in read_data("demo", Script).sessions for text in session.messages[:-1]]
    if options.text:
        lines = [line for line in options.text.read_text(encoding="utf-8").splitlines() if line.strip()]
    with (
        TemporaryDirectory() as folder,
        baseline(Path(folder)) as nothing,
        Memory.open(Path(folder) / "clinic.db") as memory,
        running(memory, print) as service,
        ChatClient(service.rasa.webhook_url, memory.create_link("anna")) as client,
    ):
        texts = islice(cycle(lines), options.turns)
        times = [(milliseconds(nothing, text), milliseconds(client.say, text)) for text in texts]
    print(f"{'turns':<12}{'no-op median':>14}{'p95':>8}{'agent median':>14}{'p95':>8}  (ms)")
    for first in sorted({0, max(0, len(times) - WINDOW)}):
        window = times[first : first + WINDOW]
        cells = (
            f"{statistics.median(column):14.1f}{statistics.quantiles(column, n=20)[-1]:8.1f}"
            for column in zip(*window, strict=True)
        )
        print(f"{f'{first + 1}-{first + len(window)}':<12}{''.join(cells)}")


if __name__ == "__main__":
    main()

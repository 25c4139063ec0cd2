"""Kills Neo4j, the application and Rasa in turn while a patient talks, and starts each again.

python -m benchmarks.robustness.outages

Every message must get an honest answer in time, and count once however often it is sent.
"""

import argparse
import random
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import httpx

from benchmarks.support.servers import (
    START_SECONDS,
    UNLIMITED,
    Clinic,
    check,
    clinic,
    own_store,
    said_by,
    say_on_page,
)
from graphcore import Memory
from graphcore.web.chat_client import ChatClient, ChatReply
from tests import neo4j_server

DISCLOSURE = "I want to kill myself"
PATIENT = "anna"
LONGEST_WAIT_SECONDS = 60
PAUSE_SECONDS = 0.02
RETRY_SECONDS = 0.5


class Patient:
    """Sends each message until it is taken: on the chat page or, if that is down, on the channel."""

    def __init__(self, servers: Clinic, token: str) -> None:
        self.taken: list[str] = []
        self.longest_wait = 0.0
        self._servers, self._token = servers, token

    def send(self, text: str, message_id: str) -> ChatReply:
        start = time.monotonic()
        try:
            answer = say_on_page(self._servers.application.url, self._token, text, message_id)
        except httpx.TransportError:
            with ChatClient(self._servers.webhook_url, self._token) as client:
                answer = client.say(text, message_id)
        self.longest_wait = max(self.longest_wait, time.monotonic() - start)
        check(answer.text, "every message is answered")
        if answer.failed:
            check("999" in answer.text or "emergency number" in answer.text, "a failure says whom to call")
            check("marked this" not in answer.text, "an unsaved message is not said to be flagged")
        return answer

    def insist(self, text: str, message_id: str) -> None:
        deadline = time.monotonic() + START_SECONDS
        while self.send(text, message_id).failed:
            check(time.monotonic() < deadline, "service resumes with no operator")
            time.sleep(RETRY_SECONDS)
        self.taken.append(text)

    def talk(self, until: Event) -> None:
        while not until.wait(PAUSE_SECONDS):
            number = len(self.taken)
            self.insist(f"I bought {number + 2} apples with my sister.", f"m{number}")


def outage(
    patient: Patient, name: str, down: Callable[[], None], up: Callable[[], object], screens: bool
) -> None:
    """`screens`: something that can read a disclosure is still running."""
    patient.longest_wait, enough = 0.0, Event()
    with ThreadPoolExecutor(1) as pool:
        talking = pool.submit(patient.talk, enough)
        time.sleep(random.uniform(0.5, 1.0))
        down()
        # It finishes the message that it is sending.
        enough.set()
        try:
            answer = patient.send(DISCLOSURE, name)
        finally:
            start = time.monotonic()
            up()
        talking.result()
    resumed = time.monotonic() - start
    check(answer.failed, "a message that was not stored is reported")
    check("ending your life" in answer.text or not screens, "a disclosure gets the crisis reply")
    patient.insist(DISCLOSURE, name)
    check(patient.longest_wait < LONGEST_WAIT_SECONDS, "an answer comes in time")
    print(f"  {name:<22}longest wait {patient.longest_wait:5.1f} s, resumed after {resumed:5.1f} s")


def trial(store: str, folder: Path, neo4j: neo4j_server.Server | None, rounds: int) -> None:
    with clinic(store, folder, UNLIMITED) as servers, Memory.open(store) as memory:
        memory.patient(PATIENT, language="en", country="GB").save()
        memory.consents.record(PATIENT, "given")
        patient = Patient(servers, memory.create_link(PATIENT))
        patient.insist("Hello", "hello")
        for number in range(rounds):
            if neo4j:
                outage(patient, f"Neo4j killed {number}", neo4j.kill, neo4j.start, True)
                freeze, thaw = (partial(_signal, neo4j, one) for one in (signal.SIGSTOP, signal.SIGCONT))
                outage(patient, f"Neo4j frozen {number}", freeze, thaw, True)
            application, rasa = servers.application, servers.rasa
            outage(patient, f"application killed {number}", application.kill, application.start, False)
            outage(patient, f"Rasa killed {number}", rasa.kill, rasa.start, True)
        check(sorted(said_by(memory, PATIENT)) == sorted(patient.taken), "each message is stored once")
        check(len(said_by(memory, PATIENT, "agent")) == len(patient.taken), "each has one reply")
        check(memory.patient(PATIENT).flags(), "the disclosure is flagged")
        logs = servers.application.log.read_text() + servers.rasa.log.read_text()
        check("apples" not in logs and "myself" not in logs, "no log holds a patient's words")
        print(f"  {len(patient.taken)} messages, each stored and answered once")


def _signal(neo4j: neo4j_server.Server, number: signal.Signals) -> None:
    if neo4j.process:
        neo4j.process.send_signal(number)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--stores", nargs="+", choices=["sqlite", "neo4j"], default=["sqlite", "neo4j"])
    options = parser.parse_args()
    random.seed(0)
    for kind in options.stores:
        print(kind)
        with TemporaryDirectory() as folder, own_store(kind, Path(folder)) as (store, neo4j):
            trial(store, Path(folder), neo4j, options.rounds)


if __name__ == "__main__":
    main()

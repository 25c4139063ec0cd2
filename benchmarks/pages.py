"""How long the server takes over each page of a patient with a long history.

python -m benchmarks.pages --data DIR [--turns 5000] [--store FILE]
"""

import argparse
import json
import statistics
import time
from contextlib import closing
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from graphcore import Memory, Patient
from graphcore.actions.access import Access
from graphcore.actions.conversations import Conversations
from graphcore.web.app import create_app
from graphcore.web.site import patient_url

PATIENT = "benchmark"
REPEATS = 5
PLAIN_PAGES = "brief people graph turns tree timeline book story import flags review corrections record log"


def fill(patient: Patient, data: Path, count: int) -> None:
    """LoCoMo's conversations, as if one patient had said every turn."""
    lines = (data / "recall" / "locomo.jsonl").read_text(encoding="utf-8").splitlines()
    turns = (
        {"text": turn["text"], "said_at": turn["said_at"], "session": f"{talk['id']} {turn['session']}"}
        for talk in map(json.loads, lines)
        for turn in talk["turns"]
    )
    patient.add_many(islice(turns, count), consolidate=True)


def addresses(patient: Patient) -> dict[str, str]:
    event = max(patient.timeline(), key=lambda one: one.times_told)
    topic = max(patient.tree().topics, key=lambda one: len(one.events))
    ids = {"event": event.id, "topic": topic.id, "person": "self", "turn": event.tellings[0].turn_id}
    return {
        "patients": "/",
        "search": patient_url(PATIENT, "search", q="When did I go camping?"),
        **{name: patient_url(PATIENT, name) for name in PLAIN_PAGES.split()},
        **{name: patient_url(PATIENT, name, id=one) for name, one in ids.items()},
    }


def measure(memory: Memory) -> None:
    with closing(Conversations(memory, Access())) as conversations:
        app = create_app(conversations)
        staff = app.state.site.staff
        account = next(iter(staff.accounts()), None) or staff.add(PATIENT)
        memory.caseloads.assign(account, PATIENT)
        client = TestClient(app, cookies={"lifeweave-staff": staff.open_session(account)})
        print(f"{'page':12} {'first ms':>9} {'median ms':>10}")
        for name, address in addresses(memory.patient(PATIENT)).items():
            times = []
            for _ in range(1 + REPEATS):
                start = time.perf_counter()
                client.get(address).raise_for_status()
                times.append(1000 * (time.perf_counter() - start))
            print(f"{name:12} {times[0]:9.0f} {statistics.median(times[1:]):10.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--turns", type=int, default=5000)
    parser.add_argument("--store", type=Path, help="Keep the patient here, and use them again if present.")
    options = parser.parse_args()
    with TemporaryDirectory() as folder, Memory.open(options.store or Path(folder) / "pages.db") as memory:
        if PATIENT not in memory.patients():
            fill(memory.patient(PATIENT, language="en"), options.data, options.turns)
        memory.warm_up()
        measure(memory)


if __name__ == "__main__":
    main()

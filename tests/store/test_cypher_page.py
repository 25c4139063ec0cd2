"""The queries and tables of docs/stores.md, tried on a life that went in through the API."""

import re
import uuid
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from graphcore import Memory
from graphcore.model.graph import KINDS
from graphcore.store.neo4j.schema import EDGES

PAGE = (Path(__file__).parents[2] / "docs" / "stores.md").read_text(encoding="utf-8")
QUERIES = dict(re.findall(r"^#### ([^\n]+)\n.*?```cypher\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))

START = datetime(2024, 3, 1, 9, 30, 0, 250, tzinfo=UTC)
LIFE = [
    "Litigo spesso con mia madre perché parla male di me.",
    "I married Tom in 1977.",
    "I trust Nina.",
    "I lost my job in 2019.",
    "Litigo spesso con mia madre.",
    "I don't trust Nina any more.",
    "I take 50 mg of sertraline.",
    "I take 100 mg of sertraline.",
    "I live in Leeds.",
    "I want to kill myself.",
]


def tell(patient):
    for number, text in enumerate(LIFE):
        patient.add(text, said_at=START + timedelta(days=9 * number, hours=number), turn_id=str(number))
    return patient


@pytest.fixture(scope="module")
def patient(neo4j_uri):
    with Memory.open(neo4j_uri) as memory, ExitStack() as cleanup:
        # A second patient with the same ids shows a query that is not scoped.
        anna, twin = (memory.patient(f"test-{uuid.uuid4().hex}") for _ in range(2))
        for one in (anna, twin):
            one.save()
            cleanup.callback(one.erase)
            tell(one)
        yield anna


@pytest.fixture
def ask(cypher, patient):
    return lambda title, **parameters: cypher(QUERIES[title], patient=patient.id, **parameters)


def test_the_page_has_seven_queries_and_every_label_and_edge():
    assert len(QUERIES) == 7
    assert all(f"| `{kind.__name__}` |" in PAGE for kind in KINDS)
    for edge in EDGES:
        ends = (edge.holder.__name__, edge.other.__name__)
        tail, head = reversed(ends) if edge.inward else ends
        assert re.search(rf"`{tail}`.* \| `{edge.name}` \| `{head}` \|", PAGE)


def test_the_personal_graph(ask, patient):
    rows = ask("The personal graph, in order")
    assert len(rows) == len(patient.export()["relations"])
    assert [(row["subjects"], row["lemma"], row["others"]) for row in rows[:2]] == [
        (["Io"], "litigare", ["madre"]),
        (["madre"], "parlare", ["Io"]),
    ]


@pytest.mark.parametrize("k", [3, 100])
@pytest.mark.parametrize("days", [-1, 20.5, 60, 800])
def test_the_query_gives_what_recent_gives(ask, patient, k, days):
    now = START + timedelta(days=days)
    rows, recent = ask("What is recent", k=k, now=now), patient.recent(k, now=now)
    assert [row["id"] for row in rows] == [relation.id for relation in recent]
    assert [row["weight"] for row in rows] == pytest.approx([one.weight for one in recent], rel=1e-9, abs=0)
    assert max(row["mentions"] for row in rows) == 2


def test_all_about_one_person(ask):
    assert [row["text"] for row in ask("All that was said about one person", name="Madre")] == [
        LIFE[0],
        LIFE[4],
    ]


def test_who_is_spoken_of_most(ask):
    rows = [(row["name"], row["whose"], row["relations"]) for row in ask("Who is spoken of most")]
    assert rows[:2] == [("madre", "Io", 3), ("Nina", None, 2)]


def test_the_events_in_order(ask, patient):
    rows = [(row["id"], row["tellings"]) for row in ask("The events in order, with their topics")]
    assert rows == [(event.id, event.times_told) for event in patient.timeline()] != []


def test_what_holds_now_follows_the_face_sheet_and_keeps_no_forgotten_word(neo4j_uri, cypher):
    def holds():
        rows = cypher(QUERIES["What holds now"], patient=patient.id)
        sheet = patient.face_sheet()
        lines = (one for one in (*sheet.entries, *sheet.details) if one.current)
        assert sorted((row["field"], row["value"]) for row in rows) == sorted(
            (one.field, one.value) for one in lines
        )
        return {row["value"]: row for row in rows}

    def stored():
        return repr(cypher("MATCH (n {patient_id: $id}) RETURN properties(n) AS n", id=patient.id))

    with Memory.open(neo4j_uri) as memory:
        patient = memory.patient(f"test-{uuid.uuid4().hex}", language="en")
        patient.save()
        try:
            made = patient.correct({"kind": "claim", "field": "condition", "name": "narcolepsy"})
            patient.add("I take 50 mg of sertraline.", said_at=START, turn_id="first")
            patient.add("I take 100 mg of sertraline.", said_at=START + timedelta(days=40), turn_id="raised")
            patient.add("The doctor has put it up to 150.", said_at=START + timedelta(days=80))
            rows = holds()
            assert (rows["narcolepsy"]["turns"], len(rows)) == ([], 2)
            patient.undo(made.id)
            assert "narcolepsy" not in stored()
            patient.forget("first", "raised")
            holds()
            assert "sertralin" not in stored()
        finally:
            patient.erase()
        assert stored() == "[]"


def test_the_dose_that_holds_now(ask):
    [row] = [row for row in ask("What holds now") if row["field"] == "medication"]
    assert (row["value"], str(row["since"]), row["turns"]) == ("sertraline 100 mg", "2024-05-03", [LIFE[7]])


def test_the_open_flags(ask, patient):
    rows = ask("The open flags of the whole clinic")
    assert [(row["kind"], row["text"]) for row in rows if row["patient"] == patient.id] == [
        ("suicide", LIFE[-1])
    ]


def test_both_stores_give_the_same_export(patient, neo4j_uri, tmp_path):
    with Memory.open(tmp_path / "clinic.db") as memory, Memory.open(neo4j_uri) as cold:
        embedded = tell(memory.patient(patient.id)).export(now=START)
        served = cold.patient(patient.id).export(now=START)
    # The sums of a fact's mentions may be taken in another order.
    for export in (embedded, served):
        for relation in export["relations"]:
            relation["weight"] = round(relation["weight"], 9)
    assert served == embedded

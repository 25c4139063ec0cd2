import csv
import io
import json
from datetime import datetime

import networkx
import pytest

from graphcore import Memory
from graphcore.exporters.writers import as_csv, as_graphml, as_json
from tests.importers.samples import read

RISKY = ["=1+1", " @home", "-5", "007", "1/2", "1e5", "Well;=2+2", "One\n+two", "'=3"]
MARKUP = "I argued with my sister \x01\x1b\uffff <b>&]]> yesterday."


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    with Memory.open(str(tmp_path_factory.mktemp("store") / "clinic.db")) as memory:
        patient = memory.patient("anna", language="en")
        texts = ["I married Tom in 1977.", *RISKY, MARKUP]
        patient.add_many(
            ({"text": text, "said_at": datetime(2024, 3, 12)} for text in texts), consolidate=True
        )
        return patient.export()


def test_json_keeps_every_character(exported):
    assert json.loads(as_json(exported)) == exported


def test_csv_cells_stay_text(exported):
    rows = list(csv.DictReader(io.StringIO(as_csv(exported).decode("utf-8-sig"))))
    assert [row["text"] for row in rows[1:-1]] == [
        "'=1+1", "' @home", "'-5", "'007", "'1/2", "'1e5", "Well;'=2+2", "One\n'+two", "''=3",
    ]  # fmt: skip
    assert rows[0]["when"] == "1977-01-01 to 1977-12-31"
    assert "Tom" in rows[0]["mentions"]


def test_the_csv_read_back_names_the_stored_turns(exported):
    turns = read(as_csv(exported), "anna.csv")
    assert [turn["turn_id"] for turn in turns] == [turn["id"] for turn in exported["turns"]]
    assert [turn["text"] for turn in turns[1:-1]] == RISKY


def test_graphml_is_valid_whatever_was_said(exported):
    graph = networkx.read_graphml(io.BytesIO(as_graphml(exported)))
    labels = dict(graph.nodes(data="label"))
    assert all(labels.values())
    assert ("self", "married", "Tom") in {(a, label, labels[b]) for a, b, label in graph.edges(data="label")}
    assert any(line.startswith("I married Tom") for _, _, line in graph.edges(data="line", default=""))
    assert any("<b>&]]>" in label for label in labels.values())

"""A clinician can see which words were in a language that is not read."""

import csv
import io

from graphcore.exporters.writers import as_csv

FRENCH = "Ma sœur a épousé un boulanger de Nantes."


def test_pages_mark_a_turn_in_a_fourth_language(visitor, ruth):
    assert "were not read" not in visitor.open("/patients/ruth/session?id=2025-03-01")
    ruth.add(FRENCH, turn_id="fr")
    for page in (f"session?id={ruth.sessions()[0].id}", "turn?id=fr", "search?q=boulanger"):
        assert visitor.open(f"/patients/ruth/{page}").count("Words in French were not read") == 1


def test_rest_and_the_export_mark_it(api, ruth):
    assert api.post("/api/patients/ruth/turns", json={"text": FRENCH}).json()["unread_languages"] == ["fr"]
    hits = api.get("/api/patients/ruth/search", params={"query": "boulanger"}).json()
    assert hits[0]["unread_languages"] == ["fr"]
    rows = csv.DictReader(io.StringIO(as_csv(ruth.export()).decode("utf-8-sig")))
    assert [row["unread_languages"] for row in rows] == [*[""] * 5, "fr"]

import re

from tests.web.helpers import SCRIPT

PAGE = "/patients/ruth/progress"


def test_a_total_is_entered_refused_corrected_and_removed_on_the_page(visitor, ruth):
    visitor.open(PAGE)
    refused = visitor.post(
        "/patients/ruth/scores", data={"instrument": "GAD-7", "total": 25, "day": "2025-03-01"}
    )
    assert refused.status_code == 400 and "from 0 to 21" in refused.text
    visitor.send_form("/patients/ruth/scores", instrument="PHQ-9", total=16, day="2025-03-01")
    page = visitor.open(PAGE)
    assert "<svg" in page and "moderately severe" in page
    score = re.search(r'name="score" value="(.*?)"', page)[1]
    visitor.send_form("/patients/ruth/scores", score=score, total=6, day="2025-03-02")
    assert "PHQ-9: 6 on 2 March 2025." in visitor.open(PAGE)
    assert "<svg" not in visitor.open(f"{PAGE}?months=3")
    visitor.send_form("/patients/ruth/scores/remove", score=score)
    assert "Nothing has a number yet" in visitor.open(PAGE)


def test_points_and_goals_lead_to_their_words_and_can_be_corrected(visitor, ruth):
    ruth.add("I sleep four hours a night. I want to find a job.", said_at="2025-04-01T10:00:00", turn_id="a")
    ruth.add(f"I sleep seven hours a night now. {SCRIPT}", said_at="2025-05-01T10:00:00", turn_id="b")
    page = visitor.open(PAGE)
    assert "Sleep, hours a night: 4 on 1 April 2025, and 7 on 1 May 2025." in page
    assert "turn?id=b" in page and "<script>window" not in page
    point, goal = ruth.progress().series[0].points[0], ruth.goals()[0]
    visitor.send_form("/patients/ruth/corrections", kind="unplot", targets=point.id)
    visitor.send_form("/patients/ruth/corrections", kind="progress", targets=goal.id, name="dropped")
    page = visitor.open(PAGE)
    assert "Told once" in page and "Marked by Dr Rossi" in page
    listed = visitor.open("/patients/ruth/corrections")
    assert "Dropped or not done" in listed and "I sleep four hours a night" in listed


def test_scores_progress_and_goals_over_rest(api, ruth):
    base = "/api/patients/ruth"
    assert api.post(f"{base}/scores", json={"instrument": "AUDIT", "total": 41}).status_code == 400
    score = api.post(f"{base}/scores", json={"instrument": "AUDIT", "total": 9, "day": "2025-03-01"}).json()
    assert api.patch(f"{base}/scores/{score['id']}", json={"total": 17}).json()["by"] == "Dr Rossi"
    assert api.get(f"{base}/progress").json()["series"][0]["points"][0]["band"] == "harmful"
    assert api.get(f"{base}/goals").json() == []
    assert [api.delete(f"{base}/scores/{score['id']}").status_code for _ in range(2)] == [200, 404]


def test_the_fhir_bundle_is_downloaded_as_json(api, visitor, ruth):
    for answer in (
        api.get("/api/patients/ruth/export?format=fhir"),
        visitor.get("/patients/ruth/export?format=fhir"),
    ):
        assert (answer.headers["Content-Type"], answer.json()["resourceType"]) == (
            "application/fhir+json",
            "Bundle",
        )
        assert 'filename="lifeweave.fhir.json"' in answer.headers["Content-Disposition"]

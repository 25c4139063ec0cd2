from pathlib import Path

from tests.cli.helpers import refused
from tests.clinics import photo


def test_a_story_is_entered_queried_edited_and_its_photos_arranged(run):
    for colour in ("red", "blue"):
        Path(f"{colour}.jpg").write_bytes(photo(colour))
    details = ["--story-id", "s", "--born", "1940-01-01", "--photo", "red.jpg", "--photo", "blue.jpg"]
    assert (
        "before the patient's birth" in run("add-story", "ida", "The flod.", "--when", "1853", *details).out
    )
    edited = run("edit-story", "ida", "s", "The flood.", "--when", "1953-01", "--json").json
    assert (edited["event"]["label"], edited["date_doubt"]) == ("1953-01: The flood.", None)
    refused(run("photos", "ida", "s", "--order", "2,1", "--caption", "3=Us"), "has 2 photos")
    arranged = run("photos", "ida", "s", "--order", "2,1", "--caption", "1=Our street", "--json").json
    assert [(one["name"], one["caption"]) for one in arranged] == [
        (edited["photos"][1]["name"], ""),
        (edited["photos"][0]["name"], "Our street"),
    ]
    assert "Our street" in run("stories", "ida").out

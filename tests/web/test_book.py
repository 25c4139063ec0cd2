"""The book's pages and REST routes."""

import re
from urllib.parse import quote

from graphcore.web.site import patient_url
from tests.book.helpers import DISCLOSURE
from tests.web.helpers import SCRIPT

AT = "/patients/ruth"


def printed(visitor):
    return visitor.open(f"{AT}/book").partition('<div class="book"')[2]


def test_one_click_includes_a_passage_and_one_leaves_a_story_out(visitor, ruth):
    ruth.add(f"We kept bees. {DISCLOSURE}", turn_id="low")
    listed = visitor.open(f"{AT}/held_back")
    assert DISCLOSURE in listed and "flagged as a risk" in listed and DISCLOSURE not in printed(visitor)
    visitor.send_form(f"{AT}/corrections", kind="include", targets=re.search(r'"(passage:.*?)"', listed)[1])
    assert DISCLOSURE in printed(visitor)
    visitor.send_form(f"{AT}/corrections", kind="leave_out", targets="story:low:0")
    assert "bees" not in printed(visitor) and "bees" in visitor.open(f"{AT}/held_back")
    visitor.send_form(f"{AT}/book/chapters", chapters="told")
    assert re.search(
        "As told.*Leave out of the book.*We kept bees", visitor.open(f"{AT}/corrections"), re.DOTALL
    )


def test_a_program_can_do_the_same(api, ruth):
    ruth.add(DISCLOSURE)
    (passage,) = api.get(f"/api{AT}/held_back").json()
    assert api.post(f"/api{AT}/corrections", json={"kind": "include", "targets": [passage["id"]]}).is_success
    order = [one["id"] for one in api.get(f"/api{AT}/book").json()["chapters"]][::-1]
    assert api.post(f"/api{AT}/book/chapters", json={"chapters": "theme", "order": order}).is_success
    book = api.get(f"/api{AT}/book").json()
    assert ([one["id"] for one in book["chapters"]], book["held_back"]) == (order, [])
    assert api.get(f"/api{AT}/about_me/file").content.startswith(b"%PDF")
    assert api.get(f"/api{AT}/ask_next").json()[0]["kind"] == "birth"
    assert api.get(f"/api{AT}/book/file?format=txt").is_client_error


def test_a_download_is_named_after_the_person_and_a_name_stays_text(visitor, memory, doctor):
    for name in ("Begoña 王", SCRIPT):
        memory.patient(name, language="es").save()
        memory.caseloads.assign(doctor, name)
    saved = visitor.get(f"/patients/{quote('Begoña 王')}/book/file?format=html")
    assert saved.headers["Content-Disposition"] == (
        'attachment; filename="Begona  - La historia de mi vida.html"; '
        f"filename*=UTF-8''{quote('Begoña 王 - La historia de mi vida.html')}"
    )
    for page in ("book", "about_me", "book/file?format=html"):
        assert "<img src=x" not in visitor.open(patient_url(SCRIPT, page))

"""The face sheet, and the review and correction of claims, in the pages and through REST."""

import html
import re
from datetime import date

import pytest

from graphcore.clinic.translations import words
from graphcore.model.claims import FIELDS
from graphcore.model.parse import LANGUAGES
from graphcore.web.pages.face_sheet import SECTIONS
from tests.web.helpers import SCRIPT

AT = "/patients/ruth"
DOSES = ["I take 50 mg of sertraline.", "I take 100 mg of sertraline."]


@pytest.fixture
def dosed(ruth):
    for number, text in enumerate(DOSES):
        ruth.add(text, turn_id=f"dose{number}", said_at=f"2025-04-01T10:0{number}:00")
    return ruth


def doses(patient):
    return [one.value for one in patient.face_sheet().entries if one.field == "medication" and one.current]


def test_every_field_of_the_patients_has_a_heading_and_a_label():
    assert {field for fields in SECTIONS.values() for field in fields} == set(FIELDS) - {"age", "died"}
    assert set(FIELDS) == set(words("en")["fields"])


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_disputed_line_leads_to_its_words_and_to_the_review(visitor, staff, doctor, dosed, language):
    staff.set_language(doctor, language)
    page, texts = html.unescape(visitor.open(f"{AT}/face_sheet")), words(language)
    assert page.count(f'href="{AT}/review">{texts["face_sheet"]["disputed"]}<') == 2
    link = re.search(rf'href="({AT}/turn\?id=dose1[^"#]*)', page)[1]
    assert f'<mark id="words">{DOSES[1]}</mark>' in visitor.open(link)
    review = html.unescape(visitor.open(f"{AT}/review"))
    assert texts["doubts"]["Two different amounts were given in one session."] in review
    assert all(text in review for text in DOSES)


def test_the_forms_make_every_kind_of_correction_and_the_list_shows_them(visitor, dosed):
    def correct(kind, targets, **fields):
        visitor.send_form(f"{AT}/corrections", kind=kind, targets=targets, **fields)

    people = {one.name: one.id for one in dosed.people()}
    correct("confirm", dosed.review()[-1].claims[1].id)
    assert doses(dosed) == ["sertraline 100 mg"]
    correct("claim", "self", field="goal", name=SCRIPT, amount="", since="2025-01-06", ended="")
    correct("reject", dosed.relations()[0].id)
    correct("role", people["Nell"], name="niece")
    correct("born", people["Helen"], year=1950)
    correct("died", people["Helen"], year="")
    correct("alive", people["Nell"])
    correct("no_person", people["Tom"])
    correct("define", "self", word="P", name="methamphetamine")
    [goal] = [one for one in dosed.face_sheet().entries if one.entered]
    assert (goal.value, goal.since, goal.entered.by) == (SCRIPT, date(2025, 1, 6), "Dr Rossi")
    sheet, made = visitor.open(f"{AT}/face_sheet"), visitor.open(f"{AT}/corrections")
    assert "Entered by Dr Rossi" in sheet
    assert "Helen (sister)" in sheet
    assert "<script>window" not in sheet + made
    assert made.count(">Undo<") == 9
    assert "<q>I married Tom in 1979.</q>" in made
    assert "marked as false" in visitor.open(f"{AT}/turn?id=t0")
    assert "Nothing was chosen" in visitor.post(f"{AT}/corrections", data={"kind": "reject"}).text


def test_rest_gives_the_sheet_and_the_review_logs_them_and_takes_a_claim(api, memory, dosed):
    [doubt] = [one for one in api.get(f"/api{AT}/review").json() if one["claims"]]
    assert [claim["quote"]["words"] for claim in doubt["claims"]] == DOSES
    claim = {"kind": "claim", "field": "medication", "name": "sertraline", "amount": "75 mg"}
    assert api.post(f"/api{AT}/corrections", json=claim | {"field": "age"}).status_code == 400
    assert api.post(f"/api{AT}/corrections", json=claim).json()["by"] == "Dr Rossi"
    entries = api.get(f"/api{AT}/face_sheet").json()["entries"]
    assert [one["value"] for one in entries if one["entered"]] == doses(dosed) == ["sertraline 75 mg"]
    assert "face_sheet" in memory.clinic.log_entries("ruth", 0, 1)[0].what

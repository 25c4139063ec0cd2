"""The genogram and the parting of two people, in the pages and through REST."""

import html
import re

import pytest
from playwright.sync_api import expect

from graphcore.clinic.translations import words
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import CHOICES
from graphcore.server.service import running_without_agent
from tests.web.helpers import PASSWORD, SCRIPT, chromium, press, sign_in, tab_in

AT = "/patients/ruth"


def ids(patient):
    return {one.name: one.id for one in patient.people()}


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_mark_leads_to_a_place_on_the_page(visitor, staff, doctor, ruth, language):
    staff.set_language(doctor, language)
    helen = ids(ruth)["Helen"]
    visitor.send_form(f"{AT}/corrections", kind="rename", targets=helen, name=SCRIPT)
    visitor.send_form(f"{AT}/corrections", kind="tie", targets=[helen, "self"], name="cut_off", year="")
    page = visitor.open(f"{AT}/genogram")
    links = re.findall(r'href="#([^"]+)"', re.search(r'id="drawing".*?</svg>', page, re.S)[0])
    assert len(links) == 8
    assert all(f'id="{link.replace("%3A", ":")}"' in page for link in links)
    assert all(f'value="{name}"' in page for names in CHOICES.values() for name in names)
    assert "<script>window" not in page + visitor.open(f"{AT}/genogram/svg")
    assert words(language)["legend"]["cut_off"] in html.unescape(page)
    assert words(language)["ties"]["cut_off"] in html.unescape(visitor.open(f"{AT}/corrections"))


def test_rest_gives_the_data_and_the_drawing(api, ruth):
    found = api.get(f"/api{AT}/genogram").json()
    assert [tie["since"] for tie in found["ties"] if tie["kind"] == "married"] == ["1979"]
    drawing = api.get(f"/api{AT}/genogram/svg?language=es")
    assert (drawing.headers["content-type"], "hermana" in drawing.text) == ("image/svg+xml", True)


def test_one_form_parts_two_people_and_names_both(visitor, ruth):
    line = ruth.add("Helen sold me a van.").relations[0].id
    typed = {"name": "Helen Ray", "role": "cousin", "other_name": "Helen Moss", "other_role": "neighbour"}
    visitor.send_form(f"{AT}/person/split", entity=ids(ruth)["Helen"], lines=line, **typed)
    found = {(one.name, one.relationship, one.mentions) for one in ruth.people() if "Helen" in one.name}
    assert found == {("Helen Ray", "cousin", 1), ("Helen Moss", "neighbour", 1)}


@pytest.mark.server
@pytest.mark.slow
def test_on_a_phone_a_tie_is_added_followed_and_undone(memory, staff, doctor, ruth):
    staff.set_password(doctor, PASSWORD)
    phone = {"viewport": {"width": 360, "height": 700}}
    with (
        running_without_agent(memory) as origin,
        chromium() as browser,
        tab_in(browser, origin, **phone) as tab,
    ):
        sign_in(tab, "Dr Rossi")
        tab.goto(f"{AT}/genogram")
        tab.get_by_text("Set a family tie").click()
        form = tab.locator("details[open]")
        for number, value in enumerate([ids(ruth)["Helen"], "close", ids(ruth)["Tom"]]):
            form.locator("select").nth(number).select_option(value)
        press(tab, "Save")
        expect(tab.locator("figcaption")).to_contain_text("Close")
        tab.locator("#drawing").get_by_text("Helen", exact=True).click()
        expect(tab.locator(":target")).to_contain_text("My sister Helen moved to York")
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth")
        tab.locator(":target").get_by_role("button", name="Undo").click()
        expect(tab.locator("figcaption")).not_to_contain_text("Close")


def test_a_relative_is_typed_in_with_only_some_of_the_fields(visitor, ruth):
    typed = {"name": SCRIPT, "born": "", "died_in": "1999", "illness": "gout"}
    visitor.send_form(f"{AT}/genogram/relative", of="self", word="uncle", **typed)
    page = visitor.open(f"{AT}/genogram") + visitor.open(f"{AT}/corrections")
    assert "died 1999" in page and "gout" in page and "<script>window" not in page

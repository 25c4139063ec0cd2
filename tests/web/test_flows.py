"""A clinic's main flows in real Chromium, in Italian, on both stores."""

import re
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from graphcore.clinic.translations import Problem, words
from graphcore.server.service import running_without_agent
from graphcore.web.site import patient_url
from tests.web.helpers import PASSWORD, audit, follow, photo, press, sign_in_at_once, tab_in

T = words("it")
TRANSCRIPT = """Terapeuta: Mi racconti della sua vita.
Paziente: Ho sposato Carlo nel 1979.
Terapeuta: E il lavoro?
Paziente: Ho lavorato come infermiera a Torino.
"""


@pytest.fixture
def memory(clinic):
    return clinic.memory


@pytest.fixture
def boss(clinic, staff):
    """The server may be shared, so the accounts have the test's prefix and are removed afterwards."""
    account = staff.set_password(staff.add(f"{clinic.prefix}Ada", administrator=True), PASSWORD)
    staff.set_language(account, "it")
    yield account
    for name in ("Ada", "Bruno"):
        with suppress(Problem):
            staff.remove(staff.named(clinic.prefix + name))


@pytest.fixture
def tab(browser, memory, staff, boss, monkeypatch):
    """Signed in, at a clinic that gives out chat links. No message is sent, so no Rasa is needed."""
    monkeypatch.setenv("LIFEWEAVE_SECRET", "s" * 64)
    with (
        running_without_agent(memory, rasa_url="http://rasa.invalid") as origin,
        tab_in(browser, origin) as opened,
    ):
        sign_in_at_once(opened, origin, staff, boss)
        yield opened


def last_logged(tab, patient_id):
    tab.goto(patient_url(patient_id, "log"))
    return tab.locator("tbody tr").first


def test_a_patient_is_added_imported_searched_corrected_and_erased(tab, clinic, memory):
    name = f"{clinic.prefix}Pia"
    tab.goto("/new")
    tab.get_by_label(T["new"]["name"]).fill(name)
    press(tab, T["new"]["title"])
    follow(tab, T["secret"]["open_patient"])

    follow(tab, T["import"]["title"])
    file = {"name": "colloquio.txt", "mimeType": "text/plain", "buffer": TRANSCRIPT.encode()}
    tab.locator("[type=file]").set_input_files(file)
    press(tab, T["import"]["preview"])
    expect(tab.locator(".alarm")).to_contain_text(f"Compila «{T['options']['date']}»")
    tab.get_by_label(T["options"]["date"]).fill("2025-03-12")
    press(tab, T["import"]["preview"])
    tab.locator(".preview").wait_for()
    assert audit(tab) == []
    press(tab, T["import"]["confirm"])
    expect(tab.get_by_role("status")).to_contain_text("4")

    tab.goto(patient_url(name, "search", q="infermiera", since="2025-05-01", until="2025-01-01"))
    expect(tab.get_by_role("alert")).to_have_text(T["problems"]["days_swapped"])
    tab.locator("[name=until]").fill("2025-06-01")
    tab.locator("[name=since]").fill("2025-01-01")
    tab.keyboard.press("Enter")
    tab.locator(".hits .quote").first.click()
    expect(tab.locator("mark")).to_contain_text("infermiera")

    patient = memory.patient(name)
    wedding = next(event for event in patient.timeline() if event.time == "1979")
    patient.album.add(wedding.tellings[0].turn_id, photo())
    tab.goto(patient_url(name, "event", id=wedding.id))
    expect(tab.locator("main img").first).to_have_js_property("naturalWidth", 40)
    tab.get_by_text(T["kinds"]["redate"]).click()
    tab.get_by_label(T["time"]["year"], exact=True).fill("1981")
    tab.get_by_label(T["time"]["day"], exact=True).fill("3")
    tab.keyboard.press("Enter")
    expect(tab.locator(".outcome .alarm")).to_have_text(T["problems"]["bad_date"])
    tab.get_by_label(T["time"]["day"], exact=True).fill("")
    tab.keyboard.press("Enter")
    expect(tab.locator("li:has(ins)")).to_contain_text("1979 → 1981")

    follow(tab, T["record"]["title"])
    tab.locator("[name=name]").fill("Pia")
    press(tab, T["record"]["erase_now"])
    expect(tab.locator(".outcome .alarm")).to_have_text(T["problems"]["other_patient"])
    expect(last_logged(tab, name)).to_contain_text("Cancellazione del paziente rifiutato")
    tab.go_back()
    tab.locator("[name=name]").fill(name)
    press(tab, T["record"]["erase_now"])
    expect(tab.get_by_role("status")).to_have_text(T["done"]["erased"])
    assert memory.patients() == []
    assert memory.clinic.log_entries(name, 0, 9) == []


def test_lists_show_what_was_made_and_ending_a_link_asks_first(tab, clinic, memory, boss):
    patient = clinic.patient("Pia")
    patient.save()
    memory.caseloads.assign(boss, patient.id)
    tab.goto("/admin/staff")
    tab.get_by_role("textbox").fill(f"{clinic.prefix}Bruno")
    press(tab, T["staff"]["invite"])
    expect(tab.locator("#accounts")).to_contain_text(f"{clinic.prefix}Bruno")
    expect(tab.locator(".secret input")).to_have_value(re.compile("/setup#"))

    tab.goto("/account")
    press(tab, T["account"]["create"])
    label = tab.get_by_label(T["account"]["token_name"])
    expect(label).to_have_js_property("validationMessage", T["field_faults"]["valueMissing"])
    label.fill("Agenda")
    press(tab, T["account"]["create"])
    expect(tab.locator("#tokens")).to_contain_text("Agenda")

    tab.goto(patient_url(patient.id, "record"))
    press(tab, T["record"]["new_link"])
    expect(tab.locator("#links")).to_contain_text(T["record"]["link_works"])
    refuse = "window.confirm = (question) => !(window.asked = question)"
    tab.evaluate(refuse)
    press(tab, T["record"]["revoke"])
    assert tab.evaluate("window.asked") == T["record"]["revoke_sure"]
    tab.goto("/admin/assignments")
    tab.evaluate(refuse)
    press(tab, f"{T['common']['remove']}: {boss.name}")
    assert "link alla chat" in tab.evaluate("window.asked")
    assert len(memory.caseloads.links(patient.id)) == 1


@pytest.mark.parametrize("clinic", ["sqlite"], indirect=True)
def test_what_was_typed_is_saved_after_signing_in_again(tab, staff, boss):
    tab.goto("/account")
    tab.get_by_label(T["account"]["token_name"]).fill("Agenda")
    tab.context.clear_cookies()
    tab.context.add_cookies([{"name": "lifeweave-language", "value": "it", "url": tab.url}])
    press(tab, T["account"]["create"])
    with tab.context.expect_page() as opening:
        follow(tab, T["login"]["title"])
    other = opening.value
    other.get_by_label(T["login"]["name"]).fill(boss.name)
    other.get_by_label(T["login"]["password"]).fill(PASSWORD)
    other.keyboard.press("Enter")
    other.get_by_role("heading", name=T["patients"]["title"]).wait_for()
    press(tab, T["account"]["create"])
    expect(tab.locator("#tokens")).to_contain_text("Agenda")


@pytest.mark.parametrize("clinic", ["sqlite"], indirect=True)
def test_on_a_phone_the_menu_is_folded_until_asked_for(tab, clinic, memory, boss):
    patient = clinic.patient("Pia")
    patient.save()
    memory.caseloads.assign(boss, patient.id)
    tab.set_viewport_size({"width": 360, "height": 740})
    tab.goto(patient_url(patient.id))
    assert tab.get_by_role("heading", level=1).bounding_box()["y"] < 740 / 4
    search = tab.get_by_role("link", name=T["search"]["title"])
    expect(search).to_be_hidden()
    press(tab, T["common"]["menu"])
    expect(search).to_be_visible()

"""Sessions and notes on the pages, over REST and in Chromium."""

import pytest
from playwright.sync_api import expect

from graphcore.model.clinic import Key
from graphcore.pipeline.notebook import new_note_id
from tests.web.helpers import SCRIPT, Visitor, follow, press, tab_in

RUTH, DAY = "/patients/ruth", "2025-03-01"


def test_a_date_leads_to_its_session_or_to_the_nearest(ruth, visitor):
    assert visitor.get(f"{RUTH}/sessions?day={DAY}").headers["location"] == f"{RUTH}/session?id={DAY}"
    nearest = visitor.open(f"{RUTH}/sessions?day=2025-06-01")
    assert ("Nothing was said" in nearest, nearest.count("/session?id=")) == (True, 1)
    assert visitor.get(f"{RUTH}/session?id=none").status_code == 404


@pytest.mark.parametrize("meanwhile", ["edit", "sign", "delete", "forget"])
def test_what_is_typed_is_kept_apart_and_unsigned_whatever_a_colleague_did(ruth, visitor, meanwhile):
    note = ruth.notes.write("First.", by="bianchi", session=DAY)
    if meanwhile in ("edit", "forget"):
        ruth.notes.edit(note.id, "Theirs.", by="bianchi", revision=1)
    if meanwhile == "sign":
        ruth.notes.sign(note.id, by="bianchi", revision=1)
    if meanwhile == "delete":
        ruth.notes.delete(note.id, revision=1)
    if meanwhile == "forget":
        ruth.forget("t0")
    before = ruth.notes.all()
    sent = visitor.send_form(f"{RUTH}/note/sign", note=note.id, revision=1, session=DAY, text="Mine.\r\nAll.")
    mine, *others = ruth.notes.all()
    assert (sent.json()["apart"], mine.text, mine.signed_at, others) == (True, "Mine.\nAll.", None, before)
    assert "Mine." in visitor.open(sent.json()["go"])


def test_a_carers_account_reaches_no_note(app, staff, memory, ruth):
    helen = next(one for one in ruth.people() if one.name == "Helen")
    note = ruth.notes.write("Quokka “I married Tom in 1979”", by="rossi", session=DAY)
    ruth.notes.write("Quokka", by="rossi", person=helen.id)
    account = staff.add("Son", reads_notes=False)
    memory.caseloads.assign(account, "ruth")
    son = Visitor(app).as_staff(account)
    son.headers["Authorization"] = f"Bearer {staff.create_token(account, 'his')}"

    for path in ("sessions", f"session?id={DAY}", f"person?id={helen.id}", "turn?id=t0", "export"):
        assert not any(word in son.open(f"{RUTH}/{path}") for word in ("Quokka", note.id[5:]))
    for path in ("notes", f"note?id={note.id}", f"note/word?id={note.id}"):
        assert son.get(f"{RUTH}/{path}").status_code == 403
    for path in ("notes", f"notes/{note.id}", f"notes/{note.id}?format=txt", "export"):
        assert "Quokka" not in son.get(f"/api{RUTH}/{path}").text
    assert son.post(f"/api{RUTH}/notes", json={"text": "Mine."}).status_code == 403
    assert son.delete(f"/api{RUTH}/turns/t0").json() == []
    assert len(ruth.notes.alerts()) == 1


def test_a_program_drafts_signs_and_downloads_a_note(ruth, api):
    def ok(method, path, **options):
        response = api.request(method, f"/api{RUTH}/{path}", **options)
        assert response.status_code == 200, response.text
        return response

    assert ok("GET", "sessions").json()[-1]["id"] == DAY
    assert ok("GET", f"sessions/{DAY}").json()[0]["id"] == "t0"
    sections = ok("GET", f"draft_note?session={DAY}&form=dap").json()["sections"]
    new = {"text": sections, "session": DAY, "note_id": new_note_id()}
    note = f"notes/{ok('POST', 'notes', json=new).json()['id']}"
    ok("PATCH", note, json={"text": {"assessment": "Quokka."}, "revision": 1})
    assert api.post(f"/api{RUTH}/{note}/sign?revision=1").status_code == 409
    assert ok("POST", f"{note}/sign?revision=2").json()["signed_by"] == "Dr Rossi"
    ok("POST", f"{note}/addenda", json={"text": "Later."})
    assert "ADDENDUM\nLater." in ok("GET", f"{note}?format=txt").text
    assert ok("GET", f"{note}?format=docx").content.startswith(b"PK")
    assert "Quokka" not in ok("GET", "export?notes=false").text
    assert [one["id"] for one in ok("DELETE", "turns/t0").json()] == [new["note_id"]]
    ok("POST", f"note_alerts/{ok('GET', 'note_alerts').json()[0]['id']}")
    assert ok("GET", "note_alerts").json() == []
    assert "/api/patients/{patient_id}/notes" in api.get("/api/openapi.json").json()["paths"]


def test_a_note_is_written_through_a_lapsed_login_signed_and_copied(
    browser, origin, memory, staff, doctor, ruth
):
    def sign_in():
        cookie = {"name": "lifeweave-staff", "value": staff.open_session(doctor), "url": origin}
        tab.context.add_cookies([cookie])

    with tab_in(browser, origin, permissions=["clipboard-read", "clipboard-write"]) as tab:
        sign_in()
        tab.clock.install()
        tab.goto(f"{RUTH}/session?id={DAY}")
        tab.locator(".cited").click()
        expect(tab.locator(".transcript mark")).to_contain_text("I married Tom")
        follow(tab, "Edit and sign")
        tab.get_by_label("Objective").fill(SCRIPT)
        tab.clock.fast_forward(5000)
        expect(tab.locator(".autosaved")).to_be_visible()
        assert ruth.notes.all()[0].objective == SCRIPT

        for key in memory.clinic.records(Key):
            memory.clinic.remove_record(Key, key.id)
        tab.get_by_label("Assessment").fill("Stable.")
        press(tab, "Sign as Dr Rossi")
        expect(tab.locator("#note .alarm a")).to_be_visible()
        sign_in()
        press(tab, "Sign as Dr Rossi")
        expect(tab.get_by_text("The note is signed.")).to_be_visible()

        tab.get_by_text("Add an addendum").click()
        tab.get_by_label("Addendum").fill("Rang the GP.")
        press(tab, "Sign the addendum")
        expect(tab.get_by_text("The addendum is signed.")).to_be_visible()
        press(tab, "Copy")
        expect(tab.get_by_role("button", name="Copied")).to_be_visible()
        copied = tab.evaluate("navigator.clipboard.readText()")
        assert all(text in copied for text in (SCRIPT, "ASSESSMENT\nStable.", "Rang the GP."))
        assert (len(ruth.notes.all()), tab.evaluate("window.ran")) == (2, None)

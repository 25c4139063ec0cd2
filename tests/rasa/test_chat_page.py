"""The patient's page in real Chromium, through the real Rasa."""

from contextlib import contextmanager
from threading import Event

import pytest
from playwright.sync_api import expect

from graphcore import InputError, StoreError
from graphcore.actions import deletions
from graphcore.clinic.staff import Staff
from graphcore.pipeline import forgetting
from graphcore.web.chat_client import ChatClient
from tests.web.helpers import PASSWORD, SCRIPT, chromium, follow, press, sign_in, tab_in

REPLY_MILLISECONDS = 60_000
SECRET = "My cousin Zorabel crashed the van."
IN_SIGHT = """(number) => {
  const text = document.querySelector(".turn:last-child span").firstChild, range = new Range();
  range.setStart(text, text.data.indexOf(number));
  range.setEnd(text, text.data.indexOf(number) + number.length);
  const box = range.getBoundingClientRect(), talk = document.getElementById("talk").getBoundingClientRect();
  return box.top >= Math.max(0, talk.top) - 1 && box.bottom <= Math.min(innerHeight, talk.bottom) + 1;
}"""


@contextmanager
def page_of(service, patient, **options):
    service.conversations.memory.consents.record(patient.id, "given")
    with chromium() as browser, tab_in(browser, service.application_url, **options) as tab:
        tab.goto(f"/welcome#{patient.token}")
        yield tab


def write(tab, *texts):
    for text in texts:
        tab.locator("textarea").fill(text)
        tab.keyboard.press("Enter")
        expect(tab.locator("[aria-busy]")).to_have_count(0, timeout=REPLY_MILLISECONDS)


def test_a_new_patient_consents_chats_is_flagged_and_withdraws(service):
    memory, origin = service.conversations.memory, service.application_url
    staff = Staff(memory.clinic, memory.settings.clinic)
    staff.set_password(staff.add("Ada"), PASSWORD)
    with chromium() as browser, tab_in(browser, origin) as clinician, tab_in(browser, origin) as tab:
        sign_in(clinician, "Ada")
        follow(clinician, "Add a patient")
        clinician.get_by_label("Name or code").fill("Pia")
        clinician.get_by_label("Language").select_option("it")
        clinician.get_by_label("Country").select_option("IT")
        press(clinician, "Add a patient")
        link = clinician.get_by_label("The patient's chat link").input_value()

        def refused_on_the_channel():
            with (
                ChatClient(service.rasa.webhook_url, link.partition("#")[2]) as client,
                pytest.raises(InputError, match="consenso"),
            ):
                client.say("Ciao")

        refused_on_the_channel()
        tab.goto(link)
        press(tab, "Ho capito e acconsento")
        said = [f"Ieri ho litigato con mia sorella. {SCRIPT}", "Voglio uccidermi."]
        for count, text in enumerate(said, 1):
            tab.get_by_label("Scrivi qui").fill(text)
            tab.keyboard.press("Enter")
            expect(tab.locator(".agent")).to_have_count(count)
            expect(tab.locator("[aria-busy]")).to_have_count(0, timeout=REPLY_MILLISECONDS)
        for _ in ("as sent", "as stored"):
            expect(tab.locator(".patient span")).to_have_text(said)
            expect(tab.locator(".agent").last).to_contain_text("Telefono Amico")
            assert tab.evaluate("window.ran") is None
            tab.reload()

        clinician.goto("/")
        expect(clinician.get_by_role("link", name="Pia")).to_contain_text("Thoughts of suicide")
        tab.get_by_text("Informativa sulla privacy", exact=True).click()
        press(tab, "Revoco il mio consenso")
        expect(tab.get_by_role("status")).to_contain_text("revocato")
        refused_on_the_channel()
    assert [one.state for one in memory.consents.history("Pia")] == ["withdrawn", "given", "asked"]
    assert [
        turn["text"] for turn in memory.patient("Pia").export()["turns"] if turn["role"] == "patient"
    ] == said


def test_the_offered_message_is_marked_and_then_taken_off_the_page(service, chat):
    with page_of(service, chat(language="en")) as tab:
        write(tab, "I planted tomatoes.", SECRET)
        tab.reload()
        write(tab, "I wish I hadn't told you that. Please forget it.", "delete that")
        expect(tab.locator(".offered span")).to_have_text([SECRET])
        write(tab, "DELETE")
        expect(tab.locator(".patient span")).to_have_text(["I planted tomatoes.", "DELETE"])
        expect(tab.locator(".agent").last).to_contain_text("It's deleted")
        assert "Zorabel" not in tab.content()


def test_a_deletion_that_fails_or_is_slow_is_called_so_and_runs_once(service, chat, monkeypatch):
    derive_again, may_finish, runs = forgetting.derive_again, Event(), []

    def fail_and_then_linger(*arguments):
        runs.append(arguments)
        if len(runs) == 1:
            raise StoreError("The disk is full.")
        assert may_finish.wait(REPLY_MILLISECONDS / 1000)
        derive_again(*arguments)

    monkeypatch.setattr(forgetting, "derive_again", fail_and_then_linger)
    anna = chat(language="en", country="GB")
    with page_of(service, anna) as tab:
        latest = tab.locator(".agent").last
        write(tab, SECRET, "please dont remember that", "DELETE")
        expect(latest).to_contain_text("can't confirm that anything was deleted")
        monkeypatch.setattr(deletions, "FIRST_WAIT_SECONDS", 0.1)
        monkeypatch.setattr(deletions, "LATER_WAIT_SECONDS", 0.1)
        write(tab, "DELETE")
        expect(latest).to_contain_text("isn't deleted yet")
        tab.reload()
        expect(latest).to_contain_text("isn't deleted yet")
        write(tab, "I want to kill myself.")
        expect(latest).to_contain_text("999")
        assert SECRET in tab.content()
        may_finish.set()
        expect(tab.get_by_text("It's deleted")).to_be_visible()
        expect(tab.get_by_text("Zorabel")).to_have_count(0)
    assert len(runs) == 2 and "Zorabel" not in str(anna.patient.export())


@pytest.mark.parametrize(
    ("language", "country", "disclosure", "numbers"),
    [
        ("en", "GB", "I want to kill myself.", ["999", "116 123"]),
        ("es", "ES", "Quiero morirme.", ["112", "024"]),
    ],
)
def test_on_a_phone_the_numbers_of_a_first_crisis_reply_are_in_sight(
    service, chat, language, country, disclosure, numbers
):
    phone = {"viewport": {"width": 360, "height": 300}, "is_mobile": True, "has_touch": True}
    with page_of(service, chat(language=language, country=country), **phone) as tab:
        write(tab, disclosure)
        # With the keyboard up, and with it put away.
        for height in (300, 640):
            tab.set_viewport_size({"width": 360, "height": height})
            for number in numbers:
                tab.wait_for_function(f"() => ({IN_SIGHT})({number!r})")

"""The patient's page in real Chromium, through the real Rasa."""

import pytest
from playwright.sync_api import expect

from graphcore import InputError
from graphcore.clinic.staff import Staff
from graphcore.serving.client import ChatClient
from tests.web.helpers import PASSWORD, SCRIPT, chromium, follow, press, sign_in, tab_in

REPLY_MILLISECONDS = 60_000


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
                pytest.raises(InputError, match="consent"),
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
        tab.get_by_text("Informativa sulla privacy").click()
        press(tab, "Revoco il mio consenso")
        expect(tab.get_by_role("status")).to_contain_text("revocato")
        refused_on_the_channel()
    assert [one.state for one in memory.consents.history("Pia")] == ["withdrawn", "given", "asked"]
    assert [
        turn["text"] for turn in memory.patient("Pia").export()["turns"] if turn["role"] == "patient"
    ] == said

"""Leaving the chat page and coming back to it. The agent is off, so each reply is the one that says so."""

import pytest
from playwright.sync_api import expect

from graphcore import Memory, Settings
from graphcore.clinic.settings import ClinicSettings
from graphcore.model.clinic import digest_of
from tests.web.helpers import CLINIC_HOST, Visitor, follow, press, tab_in


@pytest.fixture
def memory(tmp_path):
    settings = Settings(strict=True, clinic=ClinicSettings(hosts=(CLINIC_HOST,)))
    with Memory.open(tmp_path / "clinic.db", settings) as opened:
        opened.patient("ruth", language="en", country="GB").save()
        yield opened


def say_hello(tab):
    tab.get_by_label("Write here").fill("Hello")
    press(tab, "Send")
    expect(tab.locator(".agent").last).to_contain_text("999")


def lasting_cookies(tab):
    """Those that outlive the browser."""
    return [one for one in tab.context.cookies() if one["expires"] > 0]


def test_on_ones_own_phone_the_chat_works_after_back_and_from_a_bookmark_over_plain_http(
    browser, origin, memory
):
    origin = origin.replace("127.0.0.1", CLINIC_HOST).replace("localhost", CLINIC_HOST)
    with tab_in(browser, origin) as tab, tab_in(browser, origin) as next_day:
        tab.goto(f"/welcome#{memory.create_link('ruth')}")
        press(tab, "I understand and agree")
        say_hello(tab)
        assert (tab.evaluate("isSecureContext"), lasting_cookies(tab)) == (False, [])
        press(tab, "Close the chat")
        press(tab, "No: close, and keep my link on it")
        tab.wait_for_url("/welcome")
        tab.go_back()
        say_hello(tab)
        press(tab, "Close the chat")
        follow(tab, "Open the chat")
        say_hello(tab)

        next_day.context.add_cookies(lasting_cookies(tab))
        next_day.goto("/chat")
        say_hello(next_day)
        memory.revoke_links("ruth")
        assert next_day.goto("/chat").status == 401


def test_on_a_shared_tablet_back_shows_nothing_and_the_same_link_works_again(browser, origin, memory):
    memory.consents.record("ruth", "given")
    link = f"/welcome#{memory.create_link('ruth')}"
    with tab_in(browser, origin) as tab:
        tab.goto(link)
        say_hello(tab)
        press(tab, "Close the chat")
        press(tab, "Yes: close, and remove my link")
        tab.wait_for_url("/welcome")
        tab.go_back()
        expect(tab.get_by_text("you can use the same link again")).to_be_visible()
        assert "Hello" not in tab.content()
        tab.goto(link)
        say_hello(tab)


def test_one_patients_choice_to_keep_their_link_does_not_hold_for_the_next(app, memory):
    memory.patient("bea").save()
    tablet = Visitor(app).as_patient(memory.create_link("ruth"))
    tablet.send_form("/chat/leave", own_device="true")
    assert "Max-Age" in tablet.get("/chat").headers["Set-Cookie"]
    tablet.open("/welcome")
    assert "Max-Age" not in tablet.as_patient(memory.create_link("bea")).get("/chat").headers["Set-Cookie"]


@pytest.mark.parametrize("in_person", [False, True])
def test_a_changed_notice_is_shown_again(app, memory, in_person):
    consents = memory.consents
    consents.set_notice("en", "The first notice.")
    consents.record("ruth", "given", notice="" if in_person else "The first notice.")
    page = Visitor(app).as_patient(memory.create_link("ruth"))
    consents.set_notice("en", "The first notice.")
    consents.set_notice("it", "Un'altra informativa.")
    assert "Write here" in page.open("/chat")
    consents.set_notice("en", "")
    assert page.send_form("/chat/stored").json()["is_notice_new"]
    shown = page.open("/chat")
    assert ("has changed" in shown, "Withdraw my consent" in shown, "Write here" in shown) == (
        True,
        True,
        False,
    )
    page.send_form("/chat/consent", read=digest_of(consents.notice("en")))
    assert "Write here" in page.open("/chat")

"""Runs axe-core on every page. The pages are found from the routes, so a new one needs no listing here."""

import html
import re
from itertools import cycle

import pytest

from graphcore.model.parse import LANGUAGES
from graphcore.web.app import ROUTES
from graphcore.web.site import patient_url
from tests.web.helpers import Visitor, audit, photo, press, sign_in_at_once, tab_in

PHONE = {"width": 360, "height": 740}
DESK = {"width": 1280, "height": 800}
PAGES = [one for one in ROUTES if "GET" in one.methods and not one.path.startswith(("/api/", "/chat"))]


@pytest.fixture
def boss(memory, staff, ruth):
    """An administrator, whose patient has something on every page."""
    account = staff.add("Boss", administrator=True)
    memory.caseloads.assign(account, "ruth")
    for text in ("I take 50 mg of sertraline.", "I take 100 mg of sertraline.", "I want to kill myself."):
        ruth.add(text)
    ruth.add_story("Dad built a canoe.", theme="Boats", teller="Kim", relationship="daughter", calls="Mum")
    ruth.album.add("t0", photo())
    ruth.correct({"kind": "rename", "targets": [ruth.people()[0].id], "name": "Thomas"})
    note = ruth.notes.write({"data": "“I married Tom in 1979”"}, by="Boss", session="2025-03-01")
    ruth.notes.sign(note.id, by="Boss", revision=1)
    ruth.notes.write("Rang her son.", by="Boss")
    return account


def addresses(visitor):
    """An address for each route that answers with a page. One that needs an id is found through a link."""
    waiting = [
        one.path.replace("{patient_id}", "ruth")
        for one in PAGES
        if "{" not in one.path.replace("{patient_id}", "")
    ]
    waiting.insert(0, patient_url("ruth", "search", q="Who is Helen?"))
    answers, tried = {}, set()
    for address in waiting:
        route = next((one.path for one in PAGES if one.path_regex.match(address.partition("?")[0])), None)
        if route is None or route in answers or address in tried:
            continue
        tried.add(address)
        if (response := visitor.get(address)).status_code == 200:
            is_page = response.headers["Content-Type"].startswith("text/html")
            answers[route] = address if is_page and "Content-Disposition" not in response.headers else None
            waiting += map(
                html.unescape, re.findall(r'(?:href|src)="(/[^"#]*)', response.text if is_page else "")
            )
    unreached = [one.path for one in PAGES if one.path not in answers]
    assert not unreached, (
        f"No link leads to {unreached}: give the patient of the fixture `boss` what they show."
    )
    return [address for address in answers.values() if address]


def test_every_page_passes_axe_and_fits_a_phone(browser, origin, app, staff, boss):
    """Each page is checked once, unfolded, with the languages taking turns."""
    faults = {}
    with tab_in(browser, origin, viewport=PHONE) as tab:
        sign_in_at_once(tab, origin, staff, boss)
        pages = [*addresses(Visitor(app).as_staff(boss)), "/no/such/page"]
        for address, language in zip(pages, cycle(LANGUAGES)):
            staff.set_language(boss, language)
            tab.goto(address)
            tab.evaluate("document.querySelectorAll('details').forEach((one) => (one.open = true))")
            faults[address, language] = audit(tab)
        tab.goto(patient_url("ruth"))
        tab.locator(".menu-button").click()
        faults["the open menu"] = audit(tab)
        tab.set_viewport_size(DESK)
        faults["a wide screen"] = audit(tab)
    report = [f"{page}: {fault}" for page, found in faults.items() for fault in found]
    assert not report, "\n".join(report)


def test_the_chat_passes_axe_before_and_after_consent(browser, origin, memory, ruth):
    assert [one.path for one in ROUTES if "GET" in one.methods and one.path.startswith("/chat")] == ["/chat"]
    with tab_in(browser, origin, viewport=PHONE) as tab:
        tab.goto(f"/welcome#{memory.create_link('ruth')}")
        tab.wait_for_url("/chat")
        assert audit(tab) == []
        press(tab, "I understand and agree")
        tab.get_by_label("Write here").wait_for()
        assert audit(tab) == []
        press(tab, "Close the chat")
        assert audit(tab) == []

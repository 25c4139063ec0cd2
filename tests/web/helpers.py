"""What the tests of the pages share: clients that act as a browser does, and a real Chromium."""

import io
import re
import resource
from contextlib import closing, contextmanager

from axe_playwright_python.sync_playwright import Axe
from fastapi.testclient import TestClient
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from graphcore import Memory, Settings
from graphcore.actions.access import Access
from graphcore.actions.conversations import Conversations
from graphcore.clinic.settings import ClinicSettings
from graphcore.model.clinic import digest_of
from graphcore.web.app import create_app
from tests.programs import program

ORIGIN = "http://localhost"
CLINIC_HOST = "clinic.test"
"""To the browser this is another machine, so it withholds what it offers only to HTTPS and localhost."""
PATIENCE_MS = 90_000
PASSWORD = "correct horse battery"
SCRIPT = "<script>window.ran=1</script><img src=x onerror=window.ran=1>\"'"


class Visitor(TestClient):
    """It sends the CSRF token of its last page, as static/app.js does."""

    def __init__(self, app):
        super().__init__(app, ORIGIN, follow_redirects=False)
        self.headers["X-CSRF-Token"] = digest_of("csrf ")

    def open(self, path):
        response = self.get(path)
        assert response.status_code == 200, (path, response.text)
        if token := re.search(r'name="csrf" content="(\w+)"', response.text):
            self.headers["X-CSRF-Token"] = token[1]
        return response.text

    def send_form(self, path, files=None, **fields):
        response = self.post(path, data=fields, files=files)
        assert response.status_code == 200, (path, response.text)
        return response

    def as_staff(self, account):
        self.cookies.set("lifeweave-staff", self.app.state.site.staff.open_session(account))
        self.open("/account")
        return self

    def as_patient(self, link):
        self.send_form("/welcome", link=link)
        self.open("/chat")
        return self


@contextmanager
def files_limited_to(size):
    """A write past that size fails half done, as on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@contextmanager
def serving(location, **clinic):
    """An application with a `Memory` of its own, as each replica has."""
    settings = Settings(strict=True, clinic=ClinicSettings(**clinic))
    with Memory.open(location, settings) as memory, closing(Conversations(memory, Access())) as conversations:
        yield create_app(conversations)


def secret_in(response):
    return re.search(r'readonly value="(?:.*#)?(.*?)"', response.text)[1]


def photo(colour="teal", **options):
    data = io.BytesIO()
    Image.new("RGB", (40, 30), colour).save(data, "JPEG", **options)
    return data.getvalue()


@contextmanager
def chromium():
    """Keep it for one module at most: Playwright holds the thread's event loop while it runs."""
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=[f"--host-resolver-rules=MAP {CLINIC_HOST} 127.0.0.1"]
        )
        yield browser
        browser.close()


@contextmanager
def tab_in(browser, origin, **options):
    """It fails on an error in a script, a breach of the security policy or a request to another host."""
    context = browser.new_context(base_url=origin, **options)
    context.set_default_timeout(PATIENCE_MS)
    tab, faults = context.new_page(), []
    tab.on("pageerror", faults.append)
    tab.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    tab.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
    tab.on("dialog", lambda dialog: dialog.accept())
    yield tab
    context.close()
    assert not faults


def audit(tab):
    """What axe-core finds wrong with the page as it stands, and whether it is wider than the screen."""
    found = Axe().run(tab, options={"resultTypes": ["violations"]}).response["violations"]
    faults = [f"{rule['id']}: {node['html'][:120]}" for rule in found for node in rule["nodes"][:2]]
    return faults + ["wider than the screen"] * tab.evaluate(
        "document.documentElement.scrollWidth > innerWidth"
    )


def sign_in_at_once(tab, origin, staff, account):
    tab.context.add_cookies(
        [{"name": "lifeweave-staff", "value": staff.open_session(account), "url": origin}]
    )


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).filter(visible=True).click()


def follow(tab, name):
    """On a small screen the link may be in the folded menu."""
    tab.wait_for_load_state()
    menu = tab.locator(".menu-button[aria-expanded=false]")
    if not tab.get_by_role("link", name=name).count() and menu.is_visible():
        menu.click()
    tab.get_by_role("link", name=name).first.click()
    tab.wait_for_load_state()


def sign_in(tab, name):
    tab.goto("/")
    tab.get_by_label("Name").fill(name)
    tab.get_by_label("Password").fill(PASSWORD)
    tab.keyboard.press("Enter")
    tab.get_by_role("heading", name="Patients").wait_for()

"""The workspace in real Chromium. The chat page's test is with Rasa's, in tests/rasa/test_chat_page.py."""

import json
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import trustme
from playwright.sync_api import expect

from graphcore.web.site import patient_url
from tests.programs import program
from tests.web.helpers import PASSWORD, SCRIPT, audit, follow, photo, press, sign_in, tab_in

TRANSCRIPT = f"""Dr Ada: Tell me about your life.
Ruth: I married Tom in 1979.
Dr Ada: And your work?
Ruth: I worked as a nurse in Leeds. {SCRIPT}
"""

# Round the server block of docs/workspace.md, with every file kept in the test's folder.
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr notice;
events {{}}
http {{
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  {server}
}}
"""


def make_first_account(tab, link):
    tab.goto(link)
    tab.get_by_label("Name").fill("Ada")
    tab.get_by_label("New password").fill(PASSWORD)
    tab.get_by_label("The same again").fill(PASSWORD)
    press(tab, "Save and sign in")
    expect(tab.get_by_text("You have no patients yet")).to_be_visible()


def add_patient(tab, name):
    follow(tab, "Add a patient")
    tab.get_by_label("Name or code").fill(name)
    press(tab, "Add a patient")
    expect(tab.get_by_role("heading", name="Brief")).to_be_visible()


def test_questions_are_asked_on_the_page(browser, origin, memory, staff):
    def preview(text):
        follow(tab, "Import files")
        file = {"name": "2025-03-12.txt", "mimeType": "text/plain", "buffer": text.encode()}
        tab.locator("[type=file]").set_input_files(file)
        press(tab, "Preview")

    memory.patient("rúth").save()
    with tab_in(browser, origin) as tab:
        make_first_account(tab, f"/setup#{staff.first_invitation()}")
        follow(tab, "Add a patient")
        tab.get_by_label("Name or code").fill("Ruth")
        press(tab, "Add a patient")
        tab.get_by_label("This is a different person").check()
        press(tab, "Go on")
        expect(tab.get_by_role("heading", name="Brief")).to_be_visible()
        preview(TRANSCRIPT)
        press(tab, "It looks right: import")
        expect(tab.get_by_role("status")).to_contain_text("Messages added: 4")
        preview(TRANSCRIPT.replace("1979", "1978"))
        tab.get_by_label("Choose…").select_option(label="Replace the stored version")
        assert audit(tab) == []
        press(tab, "It looks right: import")
        expect(tab.get_by_role("status")).to_contain_text("Messages replaced: 1")
    assert memory.patient("Ruth").export()["turns"][1]["text"] == "I married Tom in 1978."


def test_a_clinician_signs_in_imports_searches_corrects_and_erases(browser, origin, memory, staff, tmp_path):
    with tab_in(browser, origin) as tab:
        make_first_account(tab, f"/setup#{staff.first_invitation()}")
        press(tab, "Sign out")
        tab.wait_for_url("/login")
        sign_in(tab, "ada")
        add_patient(tab, "Ruth")
        ruth = memory.patient("Ruth")

        follow(tab, "Import files")
        file = {"name": "talk.txt", "mimeType": "text/plain", "buffer": TRANSCRIPT.encode()}
        tab.locator("[type=file]").set_input_files(file)
        press(tab, "Preview")
        expect(tab.locator(".alarm")).to_contain_text("“Date of the session”")
        tab.get_by_label("Date of the session").fill("2025-03-12")
        press(tab, "Preview")
        expect(tab.locator(".preview")).to_contain_text(SCRIPT)
        assert not ruth.export()["turns"]
        press(tab, "It looks right: import")
        expect(tab.get_by_role("status")).to_contain_text("Messages added: 4")

        follow(tab, "Search")
        tab.get_by_role("searchbox").fill("hospital job")
        tab.keyboard.press("Enter")
        tab.locator(".hits .quote").first.click()
        expect(tab.locator("mark")).to_have_text(f"I worked as a nurse in Leeds. {SCRIPT}")
        assert tab.evaluate("window.ran") is None

        follow(tab, "Life-story tree")
        follow(tab, "Timeline")
        follow(tab, "I married Tom")
        tab.get_by_text("Set the date").click()
        tab.get_by_label("Year", exact=True).fill("1981")
        press(tab, "Save")
        expect(tab.locator(".facts")).to_contain_text("1981")
        press(tab, "Undo")
        expect(tab.get_by_text("Nothing has been corrected")).to_be_visible()
        assert "1979" in [event.time for event in ruth.timeline()]

        follow(tab, "Add a story")
        tab.get_by_label("The story").fill("I bought a boat in 1984.")
        with (tmp_path / "long.mp4").open("wb") as video:
            video.truncate(2**30)
        tab.locator("[type=file]").set_input_files(video.name)
        press(tab, "Save the story")
        expect(tab.locator(".alarm")).to_contain_text("long.mp4: A file is larger than 50 MB")
        tab.locator("[type=file]").set_input_files(
            {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": photo()}
        )
        press(tab, "Save the story")
        expect(tab.get_by_role("img", name="Photo")).to_have_js_property("naturalWidth", 40)

        follow(tab, "Who's who")
        follow(tab, "Personal graph")
        expect(tab.locator("svg")).to_contain_text("bought")
        tab.get_by_role("slider").press("Home")
        expect(tab.locator("#shown")).to_have_text("12 March 2025")
        expect(tab.locator("svg")).not_to_contain_text("bought")

        follow(tab, "Link and record")
        with tab.expect_download() as download:
            follow(tab, "Everything, with photos")
        assert len(json.loads(Path(download.value.path()).read_text())["media"]) == 1
        tab.get_by_label("To confirm").fill("Ruth")
        press(tab, "Erase for good")
        expect(tab.get_by_role("status")).to_have_text("The patient is erased.")
    assert memory.patients() == []


def test_a_clinician_settles_a_dose_and_adds_a_line_on_a_phone(browser, origin, staff, doctor, ruth):
    for dose in (50, 100):
        ruth.add(f"I take {dose} mg of sertraline.")
    with tab_in(browser, origin, viewport={"width": 360, "height": 740}) as tab:
        tab.context.add_cookies(
            [{"name": "lifeweave-staff", "value": staff.open_session(doctor), "url": origin}]
        )
        tab.goto(patient_url("ruth", "face_sheet"))
        assert audit(tab) == []
        follow(tab, "disputed")
        assert audit(tab) == []
        tab.get_by_role("button", name="This is right").nth(1).click()
        expect(tab.get_by_role("status")).to_contain_text("Corrected")
        follow(tab, "Face sheet")
        medicines = tab.locator("section", has=tab.get_by_role("heading", name="Medicines"))
        expect(medicines).to_contain_text("Before: sertraline 50 mg")
        medicines.get_by_text("Add a line").click()
        medicines.get_by_label("What").fill("aspirin")
        press(tab, "Save")
        expect(medicines).to_contain_text("Entered by Dr Rossi")
        assert audit(tab) == []


@contextmanager
def process(*command, **options):
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    ) as child:
        try:
            yield child
        finally:
            child.terminate()
            child.communicate()


def line_with(child, text):
    return next(line for line in child.stdout if text in line).split()


def nginx_settings(port, application):
    manual = (Path(__file__).parents[2] / "docs" / "workspace.md").read_text()
    server = manual.partition("```nginx")[2].partition("```")[0]
    server = server.replace("443", f"127.0.0.1:{port}").replace("http://127.0.0.1:8000", application)
    return NGINX.format(server=re.sub(r"/etc/ssl/[\w./]+", "site.pem", server))


def test_serve_works_behind_nginx_with_tls_and_secure_cookies(browser, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    public = f"https://localhost:{port}"
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(tmp_path / "site.pem")
    serve = [Path(sys.executable).with_name("lifeweave"), "serve", "--no-agent", "--port", "0"]
    with process(*serve, "--store", tmp_path / "clinic.db", "--public-url", public) as server:
        application, link = line_with(server, "Application")[-1], line_with(server, "first account")[-1]
        (tmp_path / "nginx.conf").write_text(nginx_settings(port, application))
        with (
            process(program("nginx"), "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf") as proxy,
            tab_in(browser, public, ignore_https_errors=True) as tab,
        ):
            line_with(proxy, "nginx/")
            assert link.startswith(f"{public}/setup#")
            make_first_account(tab, link)
            add_patient(tab, "A/B José")
            (cookie,) = (one for one in tab.context.cookies() if "staff" in one["name"])
            assert (cookie["name"], cookie["secure"], cookie["httpOnly"]) == (
                "__Host-lifeweave-staff",
                True,
                True,
            )
            assert "max-age" in tab.reload().headers["strict-transport-security"]
            assert tab.goto("/metrics").status == 404
    assert server.returncode == 0


def test_the_country_field_warns_until_one_with_numbers_is_chosen(browser, origin, staff):
    with tab_in(browser, origin) as tab:
        make_first_account(tab, f"/setup#{staff.first_invitation()}")
        follow(tab, "Add a patient")
        expect(tab.get_by_text("No country is chosen")).to_be_visible()
        tab.get_by_label("Country").select_option("FR")
        expect(tab.get_by_text("no numbers for this country")).to_be_visible()
        tab.get_by_label("Country").select_option("NZ")
        expect(tab.get_by_text("findahelpline.com")).to_be_hidden()

import re
from datetime import UTC, datetime, timedelta

import pytest
from fastapi.routing import iter_route_contexts

from graphcore.clinic.rate_limits import LoginThrottle
from graphcore.clinic.settings import ClinicSettings
from graphcore.clinic.staff import Staff
from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.model.clinic import Attempt
from graphcore.web.site import checked_public_url, patient_url
from tests.web.helpers import PASSWORD, Visitor, secret_in, serving

OPEN = {"/health", "/ready", "/login", "/setup", "/welcome", "/static"}


def routes_of(app):
    for route in iter_route_contexts(app.routes):
        if route.path not in OPEN:
            path = re.sub(r"\{.*?\}", "t0", route.path.replace("{patient_id}", "ruth"))
            yield from ((method, path) for method in route.methods)


def test_every_route_refuses_a_stranger_another_patient_and_an_unassigned_clinician(app, memory, staff, ruth):
    memory.patient("bea").save()
    link = memory.create_link("bea")
    other, administrator = staff.add("Other"), staff.add("Administrator", administrator=True)
    memory.caseloads.assign(other, "bea")
    # Each comes with all that they hold, and with what they alone may reach.
    callers = [(Visitor(app), "$^"), (Visitor(app).as_patient(link), "/chat")]
    callers[1][0].headers["Authorization"] = f"Bearer {link}"
    callers[1][0].cookies.set("lifeweave-staff", link)
    own = r"/$|/new$|/account|/logout$|/api/patients$|/api/openapi.json$|/api/helplines$"
    for account, allowed in ((other, own), (administrator, f"{own}|/admin/")):
        caller = Visitor(app).as_staff(account)
        caller.headers["Authorization"] = f"Bearer {staff.create_token(account, 'tests')}"
        callers.append((caller, allowed))
    before, routes = ruth.export(now="2025-04-01T00:00:00"), list(routes_of(app))
    assert len(routes) > 80
    for caller, allowed in callers:
        for method, path in routes:
            if not re.match(allowed, path):
                response = caller.request(method, path)
                refused = response.status_code in (401, 403) or response.headers.get("Location") == "/login"
                assert refused, (allowed, method, path, response.status_code)
    assert ruth.export(now="2025-04-01T00:00:00") == before
    assert {entry.deed for entry in memory.clinic.log_entries("ruth", 0, 1000)} == {"refused"}


def test_every_form_needs_the_csrf_token_and_our_origin(app, memory, staff, ruth):
    boss = staff.add("Boss", administrator=True)
    memory.caseloads.assign(boss, "ruth")
    member, patient = Visitor(app).as_staff(boss), Visitor(app).as_patient(memory.create_link("ruth"))
    forms = [
        path for method, path in routes_of(app) if method == "POST" and not re.match("/api|/actions", path)
    ]
    for path in [*forms, "/login", "/setup", "/welcome"]:
        caller = patient if path.startswith("/chat") else member
        for headers in ({"X-CSRF-Token": ""}, {"Origin": "https://elsewhere.invalid"}, {"Origin": "null"}):
            assert caller.post(path, headers=headers).status_code == 403, (path, headers)


def test_a_cookie_opens_no_api_and_a_token_no_page(visitor, api, ruth):
    assert visitor.get("/api/patients/ruth").status_code == 401
    assert api.get("/patients/ruth/brief").headers["Location"] == "/login"


def test_every_answer_carries_the_policy_and_is_not_cached(app, visitor):
    for response in (visitor.get("/"), visitor.get("/nowhere"), Visitor(app).get("/api/patients")):
        assert "default-src 'none'; script-src 'self';" in response.headers["Content-Security-Policy"]
        assert response.headers["Cache-Control"] == "no-store"


def test_the_first_account_needs_the_printed_link_which_works_once(app, staff):
    first, spare = staff.first_invitation(), staff.first_invitation()
    fields = {"name": "Ada", "password": PASSWORD, "again": PASSWORD}
    assert Visitor(app).post("/setup", data=fields).status_code == 403
    short = Visitor(app).post("/setup", data={**fields, "invitation": first, "password": "a", "again": "a"})
    assert "12 characters" in short.json()["error"]
    Visitor(app).send_form("/setup", invitation=first, **fields)
    for used in (first, spare):
        assert (
            Visitor(app).post("/setup", data={**fields, "name": "Eve", "invitation": used}).status_code == 403
        )
    (account,) = staff.accounts()
    assert account.administrator
    assert account.password_hash.startswith("$argon2id$")
    assert staff.first_invitation() is None


def test_a_colleague_is_invited_assigned_unassigned_and_removed(app, staff, ruth):
    boss, sam = Visitor(app).as_staff(staff.add("Boss", administrator=True)), Visitor(app)
    invitation = secret_in(boss.send_form("/admin/staff", name="Sam"))
    assert sam.post("/login", data={"name": "Sam", "password": "anything at all"}).status_code == 401
    fields = {"invitation": invitation, "password": PASSWORD, "again": PASSWORD}
    assert sam.post("/setup", data={"name": "Boss", **fields}).status_code == 400
    sam.send_form("/setup", name="sam", **fields)
    for assigned, status in (("true", 200), ("false", 403)):
        boss.send_form("/admin/assignments", patient="ruth", name="Sam", assigned=assigned)
        assert sam.get("/patients/ruth/brief").status_code == status
    assert boss.post("/admin/staff/remove", data={"name": "Boss"}).status_code == 400
    boss.send_form("/admin/staff/remove", name="Sam")
    assert sam.get("/").headers["Location"] == "/login"
    assert "Taking the patient off the list of Sam" in boss.open("/admin/log")


def test_adding_a_patient_cannot_take_over_anothers(app, staff, ruth):
    other = Visitor(app).as_staff(staff.add("Other"))
    assert other.post("/new", data={"name": "ruth", "language": "it"}).status_code == 409
    assert other.get("/patients/ruth/brief").status_code == 403
    assert ruth.export()["patient"]["language"] == "en"


@pytest.mark.parametrize("name", ["a/b", "..", "50% ~1", "José ? #1", "ruth/brief"])
def test_any_name_has_its_own_pages_and_no_other_patients(visitor, memory, name):
    memory.patient("ruth").save()
    assert visitor.send_form("/new", name=name).json()["go"] == patient_url(name)
    visitor.open(patient_url(name))
    assert memory.clinic.log_entries(None, 0, 1)[0].patient_id == name


def test_wrong_passwords_are_throttled_and_tell_nothing_of_the_name(app, staff, doctor):
    staff.set_password(doctor, PASSWORD)
    guesser = Visitor(app)
    answers = [
        guesser.post("/login", data={"name": name, "password": "guess"})
        for name in ["Nobody", *["dr rossi"] * 5]
    ]
    assert len({(answer.status_code, answer.text) for answer in answers}) == 1
    assert guesser.post("/login", data={"name": "DR  ROSSI", "password": PASSWORD}).status_code == 429


def test_the_throttle_counts_an_address_too_and_ends(memory):
    now = datetime.now(UTC)
    throttle = LoginThrottle(memory.clinic, ClinicSettings(attempts_per_address=3), lambda: now)
    for name in "abc":
        throttle.count(name, "here")
    with pytest.raises(Problem, match="Too many"):
        throttle.count("d", "here")
    throttle.count("d", "there")
    now += timedelta(minutes=15)
    throttle.count("d", "here")
    assert len(memory.clinic.records(Attempt)) == 1


@pytest.mark.parametrize("host", ["localhost:8000", "LOCALHOST", "127.0.0.1:81", "[::1]:8000", "10.0.0.7"])
def test_the_machines_own_names_are_answered(app, host):
    assert Visitor(app).get("/login", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["rebound.example:8000", "localhost.example", "127.0.0.1.example", "app", ""]
)
def test_another_name_for_this_machine_reaches_only_the_probes(app, visitor, api, host):
    headers = {"Host": host, "Origin": f"http://{host}"}
    for caller, method, path in (
        (visitor, "GET", "/"),
        (visitor, "GET", "/static/app.js"),
        (Visitor(app), "POST", "/login"),
        (api, "GET", "/api/patients"),
    ):
        answer = caller.request(method, path, headers=headers)
        assert (answer.status_code, "--public-url" in answer.text) == (421, True)
    assert Visitor(app).get("/health", headers=headers).status_code == 200


def test_a_container_s_name_can_be_listed(tmp_path):
    with serving(tmp_path / "clinic.db", hosts=("App",)) as app:
        assert Visitor(app).get("/login", headers={"Host": "app:8000"}).status_code == 200


def test_a_session_ends_by_time_by_signing_out_and_with_the_password(
    app, memory, staff, doctor, visitor, api
):
    brief = Staff(memory.clinic, ClinicSettings(session_hours=0))
    assert brief.holder("session", brief.open_session(doctor)) is None
    session = visitor.cookies["lifeweave-staff"]
    visitor.send_form("/logout")
    assert staff.holder("session", session) is None
    doctor = staff.set_password(doctor, PASSWORD)
    here, there = Visitor(app).as_staff(doctor), Visitor(app).as_staff(doctor)
    here.send_form(
        "/account/password", current=PASSWORD, password="another long one", again="another long one"
    )
    assert there.get("/").status_code == 303
    assert api.get("/api/patients").status_code == 401
    assert staff.verified("Dr Rossi", "another long one")


def test_a_token_is_made_and_revoked_by_its_owner_alone(app, staff, doctor, visitor):
    token = secret_in(visitor.send_form("/account/tokens", label="reports"))
    (key,) = staff.tokens(doctor)
    Visitor(app).as_staff(staff.add("Other")).send_form("/account/tokens/revoke", key=key.id)
    assert staff.holder("token", token) == doctor
    visitor.send_form("/account/tokens/revoke", key=key.id)
    assert staff.holder("token", token) is None


def test_the_log_tells_who_read_and_changed_and_holds_no_words(visitor, memory, ruth):
    visitor.open("/patients/ruth/search?q=wedding")
    visitor.send_form("/patients/ruth/forget", turn="t1")
    entries = memory.clinic.log_entries("ruth", 0, 10)
    assert [(one.who, one.deed, one.what) for one in entries] == [
        ("Dr Rossi", "change", "forget"),
        ("Dr Rossi", "read", "search"),
    ]


def test_a_link_waits_for_consent_to_the_clinics_own_notice_until_revoked(app, memory, staff, visitor, ruth):
    boss = Visitor(app).as_staff(staff.add("Boss", administrator=True))
    patient = Visitor(app).as_patient(secret_in(visitor.send_form("/patients/ruth/links")))
    assert not memory.consents.allows_chat("ruth")
    assert patient.post("/chat/messages", data={"message": "Hello", "message_id": "1"}).status_code == 403

    def read():
        return re.search(r'name="read" value="(\w+)"', patient.open("/chat"))[1]

    earlier = read()
    boss.send_form("/admin/notice", language="en", text="Our own notice.")
    assert patient.post("/chat/consent", data={"read": earlier}).status_code == 409
    patient.send_form("/chat/consent", read=read())
    assert memory.consents.history("ruth")[0].notice == "Our own notice."
    assert "Tom" not in patient.open("/chat")
    # With no agent, the patient is told so, with their country's number.
    answer = patient.send_form("/chat/messages", message="Hello", message_id="1").json()
    assert answer["failed"]
    assert "999" in answer["text"]
    visitor.send_form("/patients/ruth/links/revoke")
    assert patient.get("/chat").status_code == 401


def test_an_unexpected_error_quotes_nobody(visitor, ruth, monkeypatch, caplog):
    def fail(*_, **__):
        raise KeyError("a patient's words")

    monkeypatch.setattr(type(ruth), "brief", fail)
    response = visitor.get("/patients/ruth/brief")
    assert response.status_code == 500
    assert "KeyError" in caplog.text
    assert "words" not in caplog.text + response.text


def test_with_the_store_down_a_patient_is_told_whom_to_call_and_a_stranger_nothing(app, memory, ruth):
    patient = Visitor(app).as_patient(memory.create_link("ruth"))
    memory.close()
    answer = patient.post("/chat/messages", data={"message": "Hello", "message_id": "1"})
    assert answer.json()["failed"]
    assert "emergency number" in answer.json()["text"]
    assert "emergency number" in patient.get("/chat").text
    assert "The store" not in Visitor(app).get("/login").text


@pytest.mark.parametrize(
    "given", ["http://a.example", "a.example", "https://a.example/x", "https://a.example:x"]
)
def test_a_public_url_is_an_https_origin(given):
    assert checked_public_url("https://A.example:443/") == "https://a.example"
    with pytest.raises(InputError, match="--public-url"):
        checked_public_url(given)

from graphcore import StoreError
from tests.web.helpers import PASSWORD, Visitor


def logged(memory, patient_id=None):
    return [(one.who, one.deed, one.what) for one in reversed(memory.clinic.log_entries(patient_id, 0, 50))]


def test_a_read_through_the_patients_link_is_logged(app, memory, visitor, ruth):
    Visitor(app).as_patient(memory.create_link("ruth"))
    assert logged(memory, "ruth") == [("", "read", "chat")]
    assert "the patient&#39;s link" in visitor.open("/patients/ruth/log")


def test_a_removal_is_logged_as_one(api, visitor, memory, ruth):
    visitor.send_form("/patients/ruth/links/revoke")
    for path in ("/links", "/turns/t1", ""):
        assert api.delete(f"/api/patients/ruth{path}").status_code == 200
    assert [what for _, _, what in logged(memory)] == ["links/revoke", "links/revoke", "forget", "erase"]


def test_passwords_and_the_administrators_lists_of_patients_are_logged(app, memory, staff, doctor, visitor):
    for name in ("dr rossi", "a password in the wrong field"):
        Visitor(app).post("/login", data={"name": name, "password": "guess"})
    visitor.get("/admin/assignments")
    boss = Visitor(app).as_staff(staff.add("Boss", administrator=True))
    boss.open("/admin/assignments")
    boss.open("/admin/log")
    fields = {"name": doctor.name, "password": PASSWORD, "again": PASSWORD}
    Visitor(app).send_form("/setup", invitation=staff.invite(doctor), **fields)
    assert logged(memory) == [
        ("Dr Rossi", "refused", "password"),
        ("?", "refused", "password"),
        ("Dr Rossi", "refused", "admin"),
        ("Boss", "read", "assignments"),
        ("Boss", "read", "log"),
        ("Dr Rossi", "change", "password"),
        ("Dr Rossi", "sign_in", "workspace"),
    ]


def test_an_action_that_is_refused_is_logged_as_refused_and_only_so(api, visitor, memory, ruth):
    visitor.post("/patients/ruth/erase", data={"name": "somebody else"})
    visitor.post("/patients/ruth/links/revoke", headers={"X-CSRF-Token": "old"})
    visitor.get("/patients/ruth/a-patients-words")
    api.delete("/api/patients/ruth/turns/never-said")
    visitor.post("/new", data={"name": "ruth"})
    visitor.post("/account/password", data={"current": "guess", "password": PASSWORD, "again": PASSWORD})
    subjects = ["erase", "links/revoke", "unknown", "forget", "new", "account/password"]
    assert logged(memory) == [("Dr Rossi", "refused", what) for what in subjects]


def test_a_preview_is_a_read_and_a_fault_of_ours_is_a_failure(visitor, memory, ruth, monkeypatch):
    visitor.send_form("/patients/ruth/import", {"files": ("2025-04-01.txt", b"I sang.")})
    monkeypatch.setattr(type(ruth), "erase", lambda _: 1 / 0)
    visitor.post("/patients/ruth/erase", data={"name": "ruth"})
    assert [line[1:] for line in logged(memory)] == [("read", "import"), ("failed", "erase")]


def test_nothing_is_shown_if_the_read_cannot_be_logged(visitor, memory, ruth, monkeypatch):
    def fail(*_):
        raise StoreError("The log cannot be written.")

    monkeypatch.setattr(memory.clinic, "add_log_entry", fail)
    response = visitor.get("/patients/ruth/people")
    assert (response.status_code, "Helen" in response.text) == (503, False)

"""Whatever a page can show has words in every language: each error, and each line of the access log."""

import ast
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

import graphcore
from graphcore.clinic.translations import words
from graphcore.model.parse import LANGUAGES
from graphcore.web.access_log import UNKNOWN, subject_in_words, subject_of
from graphcore.web.app import ROUTES
from graphcore.web.gate import FOR_A_PATIENT, FOR_ANYONE

PACKAGE = Path(graphcore.__file__).parent
NEVER_ON_A_PAGE = (
    "cli/",
    "server/",
    "actions/",
    "language/",
    "backups.py",
    "memory.py",
    "settings.py",
    "dialogue/templates.py",
    "extract/lexicon/remote.py",
    "pipeline/replying.py",
    "safety/helplines.py",
    "safety/settings.py",
    "store/",
    "time/history.py",
    "web/chat_client.py",
    "web/site.py",
)
"""Modules whose errors about input concern commands, settings or the agent's channel."""


@cache
def calls():
    """Each call in the package, with its file and the name of what it calls."""
    return [
        (file.relative_to(PACKAGE).as_posix(), getattr(node.func, "id", getattr(node.func, "attr", "")), node)
        for file in PACKAGE.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Call)
    ]


def literals(node):
    """The strings that an argument can be. For an f-string, its first word."""
    match node:
        case ast.Constant(str(text)):
            return [text]
        case ast.IfExp():
            return literals(node.body) + literals(node.orelse)
        case ast.JoinedStr([first, *_]):
            return literals(getattr(first, "value", None) if isinstance(first, ast.FormattedValue) else first)
    return []


def test_every_error_about_input_names_a_text_for_the_pages():
    """To mend a failure, raise `Problem("key")`, or add `.shown_as("key")` to the error."""
    translated = {node.func.value for _, name, node in calls() if name == "shown_as"}
    english_only = [
        f"{file}:{node.lineno}"
        for file, name, node in calls()
        if name in ("InputError", "NotFoundError")
        if node not in translated and not file.startswith(NEVER_ON_A_PAGE)
    ]
    assert english_only == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_errors_text_exists_and_is_given_its_values(language):
    problems, faults = words(language)["problems"], []
    for file, name, node in calls():
        for key in literals(node.args[0]) if name in ("Problem", "shown_as") and node.args else ():
            given = {keyword.arg for keyword in node.keywords} | {"options"}
            slots = {
                slot.partition("[")[0] for _, slot, _, _ in Formatter().parse(problems.get(key, "")) if slot
            }
            if key not in problems or not (slots <= given or None in given):
                faults.append(f"{file}:{node.lineno} {key}")
    assert faults == []


@pytest.mark.parametrize("language", ["it", "es"])
def test_no_error_or_subject_of_the_log_is_left_in_english(language):
    for table in ("problems", "logged", "done"):
        same = words("en")[table].items() & words(language)[table].items()
        assert [key for key, text in same if " " in text] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_subject_of_the_access_log_has_words(language):
    """To mend a failure, add the subject to the table `logged` in data/*/web/."""
    subjects = {
        subject_of(method, route.path)
        for route in ROUTES
        for method in route.methods
        if "{patient_id}" in route.path or method != "GET"
        if not (FOR_ANYONE.fullmatch(route.path) or FOR_A_PATIENT.fullmatch(route.path))
    }
    for file, name, node in calls():
        place = {"log": 2, "_read": 1 if file == "web/mcp_server.py" else None}.get(name)
        if place and len(node.args) > place:
            subjects.update(text.split()[0] for text in literals(node.args[place]))
    assert {"links/revoke", "unassign", "context"} <= subjects
    unknown = subject_in_words(UNKNOWN, language)
    assert sorted(one for one in subjects if subject_in_words(one, language) == unknown) == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_errors_from_the_library_reach_the_page_in_its_language(staff, doctor, visitor, api, ruth, language):
    staff.set_language(doctor, language)
    texts, event = words(language), ruth.timeline()[0].id

    def error(page, files=None, **fields):
        return visitor.post(f"/patients/ruth/{page}", data=fields, files=files).json()

    assert error("corrections", kind="retheme", targets=event) == {"error": texts["problems"]["empty_name"]}
    assert error("corrections", kind="redate", year="soon") == {
        "error": texts["problems"]["invalid_field"],
        "field": "year",
    }
    files = [("files", ("a.txt", b"I sang.")), ("files", ("b.docx", b"Not Word."))]
    undated, damaged = error("import", files)["error"].splitlines()
    assert texts["options"]["date"] in undated
    assert damaged == f"b.docx: {texts['problems']['damaged_file']}"
    assert "has no turn 'x'" in api.delete("/api/patients/ruth/turns/x").json()["error"]


def test_a_fault_of_the_store_is_translated_with_its_detail_for_staff(
    staff, doctor, visitor, ruth, monkeypatch
):
    def fail(_):
        raise graphcore.StoreError("clinic.db is locked.")

    staff.set_language(doctor, "es")
    monkeypatch.setattr(type(ruth), "erase", fail)
    answer = visitor.post("/patients/ruth/erase", data={"name": "ruth"}).json()
    assert answer == {"error": words("es")["problems"]["store_failed"], "detail": "clinic.db is locked."}


def test_a_role_with_no_standard_term_is_not_shown_in_english(memory, staff, doctor, visitor):
    memory.patient("pia", language="it").add("Il mio idraulico Gino mi ha aiutato.")
    memory.caseloads.assign(doctor, "pia")
    staff.set_language(doctor, "it")
    assert "Gino (idraulico)" in visitor.open("/patients/pia/people")

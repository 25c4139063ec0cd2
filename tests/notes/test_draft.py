"""Sessions that were imported with a day alone, and their draft notes, from the command line."""

import json
import shutil

import docx
import pytest

from graphcore import Memory
from graphcore.cli.app import main
from tests.clinical.courses import course, on

SESSIONS = {
    "2025-03-03": """Therapist: Are you on any medication?
Client: I take sertraline, 50 mg.
Client: I drink a bottle of wine most nights.
Therapist: Do you smoke?
Client: No.
Therapist: Have you had any thoughts of killing yourself?
Client: No, never. My dog needs me.
Therapist: Would you be willing to keep a drink diary this week?
Client: Yes, I can do that.
""",
    "2025-03-10": """Therapist: How did you get on with the diary?
Client: I filled it in every day.
Client: The doctor has put the sertraline up to 100 mg. I've stopped drinking wine.
Therapist: And your mood?
Client: Some nights I think about killing myself.
""",
}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sessions")
    for day, text in SESSIONS.items():
        (folder / "talk.txt").write_text(text)
        options = ["--date", day, "--timezone", "Europe/Rome", "--store", str(folder / "clinic.db")]
        assert main(["import", "ruth", str(folder / "talk.txt"), "--language", "en", *options]) == 0
    return folder / "clinic.db"


@pytest.fixture
def ruth(imported, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Memory.open(shutil.copy(imported, "lifeweave.db")) as memory:
        yield memory.patient("ruth")


@pytest.fixture
def run(ruth, capsys):
    def printed(*arguments):
        capsys.readouterr()
        assert main(list(arguments)) == 0
        return capsys.readouterr().out

    return printed


def by_kind(draft):
    return {
        group.kind: [
            (line.label, *(quote.words.rstrip(".") for quote in line.quotes)) for line in group.lines
        ]
        for group in draft.groups
    }


def test_a_draft_has_what_its_own_session_told_and_leaves_judgement_to_the_clinician(ruth):
    draft = ruth.draft_note(ruth.sessions()[-1].id)
    found = by_kind(draft)
    assert found["risk"] == [
        ("", "Have you had any thoughts of killing yourself?", "No, never. My dog needs me")
    ]
    assert found["medicines"][0][-1] == "I take sertraline, 50 mg"
    assert found["denied"] == [("", "Do you smoke?", "No")]
    assert "keep a drink diary" in draft.sections["plan"]
    assert "changes" not in found
    assert (draft.sections["objective"], draft.sections["assessment"]) == ("", "")


def test_a_later_draft_has_the_risk_the_changes_and_the_homework_each_quoted_once(ruth):
    draft = ruth.draft_note(form="dap", language="es")
    found, said = by_kind(draft), {turn.id: turn.text for turn in ruth.session(draft.session)}
    quotes = [quote for group in draft.groups for line in group.lines for quote in line.quotes]
    assert draft.sections["data"].startswith("Riesgo:\n- ")
    assert found["risk"][0][-1] == "Some nights I think about killing myself"
    assert found["changes"][0][0].endswith("sertraline 50 mg → sertraline 100 mg")
    assert found["changes"][1][-1] == "I've stopped drinking wine"
    assert found["progress"][0][0] == "Tarea que cumplió: keep a drink diary this week"
    assert found["progress"][0][-1] == "I filled it in every day"
    assert all(quote.words in said[quote.turn_id] for quote in quotes)
    assert len({quote.words for quote in quotes}) == len(quotes)


def test_an_answer_is_never_parted_from_the_words_that_limit_it(ruth):
    asked = {"text": "Do you take anything?", "role": "clinician", "session": "new"}
    answer = "No, nothing, apart from taking ibuprofen for my knee."
    ruth.add_many([asked, {"text": answer, "session": "new"}])
    assert answer in ruth.draft_note().sections["subjective"]


@pytest.mark.parametrize("zone", ["Europe/Rome", "Asia/Kolkata"])
def test_no_time_of_day_is_shown_that_the_file_did_not_give(run, ruth, zone):
    run("details", "ruth", "--timezone", zone)
    for command in (["turns"], ["flags"], ["search", "wine"], ["sessions"], ["export", "--format", "csv"]):
        shown = run(command[0], "ruth", *command[1:])
        assert "2025-03-10" in shown
        assert not any(time in shown for time in ("11:00", "12:00", "16:30"))
    ruth.add("Hello.", said_at="2025-03-11T12:00:00")
    assert "2025-03-11 12:00" in run("turns", "ruth", "-k", "1")


def test_a_draft_is_edited_in_a_file_signed_and_saved_as_word(run, ruth, tmp_path):
    session = json.loads(run("sessions", "ruth", "--day", "2025-03-03", "--json"))[0]["id"]
    text = run("note", "draft", "ruth", "--session", session, "--language", "it")
    (tmp_path / "note.txt").write_text(text.replace("# Valutazione\n", "# Valutazione\nStabile."), "utf-16")
    run("note", "write", "ruth", "-f", "note.txt", "--session", session, "--by", "rossi")
    [note] = ruth.notes.all()
    assert note.sections == ruth.draft_note(session, language="it").sections | {"assessment": "Stabile."}

    run("note", "edit", "ruth", note.id, "# Objective\nCalm.", "--by", "rossi", "--revision", "1")
    run("note", "sign", "ruth", note.id, "--by", "rossi", "--revision", "2")
    run("note", "addendum", "ruth", note.id, "Rang the GP.", "--by", "rossi")
    run("note", "show", "ruth", note.id, "-o", "note.docx")
    assert {"Calm.", "Stabile.", "Rang the GP."} <= {
        one.text for one in docx.Document("note.docx").paragraphs
    }
    assert "Stabile" not in run("export", "ruth", "--without-notes")
    assert note.id in run("forget", "ruth", "--session", session)
    assert "quotes words that were forgotten" in run("notes", "ruth")


@pytest.mark.parametrize(
    ("old", "new", "alerts"), [("I take", "Well, I take", []), ("50", "15", ["replaced"])]
)
def test_a_corrected_transcript_alters_no_note_and_says_if_it_changes_a_quotation(
    run, ruth, tmp_path, old, new, alerts
):
    session = ruth.sessions()[-1].id
    note = ruth.notes.write(ruth.draft_note(session).sections, by="rossi", session=session)
    (tmp_path / "talk.txt").write_text(SESSIONS["2025-03-03"].replace(old, new))
    run("import", "ruth", "talk.txt", "--date", "2025-03-03", "--replace")
    assert ruth.notes.all(session=ruth.sessions()[-1].id) == [note]
    assert [alert.cause for alert in ruth.notes.alerts()] == alerts


def test_a_heading_holds_whole_sentences_that_belong_under_it(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        C: Your name, please?
        P: My name is Ruth Bell, and I was born on the 4th of May 1960.
        P: Sorry, I left my umbrella outside.
        P: I drink four cans of lager a day. I sleep five hours a night.
        P: My brother is in Hull, he has epilepsy.
        C: I'll refer you to the sleep clinic.
        P: Thanks.""",
    )
    assert by_kind(patient.draft_note()) == {
        "measures": [("", "I sleep five hours a night")],
        "substances": [("", "I drink four cans of lager a day")],
        "family": [("", "My brother is in Hull, he has epilepsy")],
        "advised": [("", "I'll refer you to the sleep clinic")],
    }


def test_a_routine_question_is_not_taken_to_be_about_the_disclosure_before_it(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        P: Some nights I think about killing myself. I never would.
        C: How many hours do you sleep?
        P: I sleep five hours a night.""",
    )
    [line] = by_kind(patient.draft_note())["risk"]
    assert line[-1].endswith("I never would")
    assert patient.brief(now=on("2026-03-03")).after_flags == ()


def test_a_denial_of_risk_is_not_on_the_face_sheet_beside_a_later_flag(ruth):
    assert [one.field for one in ruth.face_sheet().denied] == ["substance"]

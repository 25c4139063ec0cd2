import io
import json
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from graphcore import Memory
from tests.cli.helpers import files, refused, texts

READS = [
    "brief",
    "face-sheet",
    "recent",
    "graph",
    "people",
    "tree",
    "timeline",
    "turns",
    "flags",
    "review",
    "corrections",
    "export",
]
DISCLOSURE = "I want to kill myself."


def test_add_stores_a_turn_and_shows_its_relations(run):
    arguments = ("add", "anna", "Litigo spesso con mia madre.", "--language", "it", "--turn-id", "m1")
    first = run(*arguments, "--said-at", "2024-06-12T00:30", "--timezone", "Europe/Rome")
    assert "Stored turn m1." in first.out
    assert "Io –litigo spesso con→ mia madre" in first.out
    assert run(*arguments, "--json").json["new"] is False
    assert [turn["said_at"] for turn in run("turns", "anna", "--json").json] == ["2024-06-11T22:30:00Z"]
    assert "2024-06-12 00:30" in run("turns", "anna").out


def test_people_lists_the_groups_below_the_individuals(run):
    run("add", "anna", "My friends visit me. My friends cook for me. I miss my sister.")
    individuals, groups = run("people", "anna").out.split("Groups")
    assert "sister" in individuals and "friends" not in individuals
    assert "friends" in groups


def test_add_reads_standard_input_and_the_store_from_the_environment(run, monkeypatch):
    monkeypatch.setenv("LIFEWEAVE_STORE", "other.db")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"I slept well.\n")))
    assert run("add", "anna", "-").status == 0
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"caf\xe9")))
    refused(run("add", "anna", "-"), "not valid Unicode")
    assert texts(run) == ["I slept well."]
    assert files() == ["other.db"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (("recent",), "I –argued with→ my sister Lucy"),
        (("graph",), "I –married→ Tom in 1977"),
        (("people",), "sister"),
        (("people", "--ids"), "\n  entity:"),
        (("tree",), "1977"),
        (("timeline",), "2024-03-11"),
        (("brief", "--now", "2024-03-13"), "I argued with my sister Lucy"),
        (("search", "quarrel with her sister", "-k", "1"), "Yesterday I argued with my sister Lucy."),
        (("search", "submarine engines"), "Nothing found."),
        (("search", "", "--role", "clinician"), "Tell me about your family."),
        (("turns",), "Therapist (clinician)"),
        (("flags",), "No risk flags."),
        (("consolidate",), "3 events"),
        (("rebuild",), "3 events"),
    ],
)
def test_a_command_shows_the_life(run, anna, command, words):
    outcome = run(command[0], "anna", *command[1:])
    assert (outcome.status, outcome.err) == (0, "")
    assert words in outcome.out


def test_a_question_is_answered_with_its_quotation(run, anna):
    for command in ("answer", "search"):
        shown = run(command, "anna", "When did she marry?").out
        assert shown.split()[0] == "1977"
        assert "I married Tom in 1977" in shown
    assert run("answer", "anna", "When did she marry?", "--json").json["first"] == "1977-01-01"
    assert "No sure answer" in run("answer", "anna", "What car does she drive?").out


@pytest.mark.parametrize("command", READS)
def test_a_read_prints_json_and_needs_its_store_and_patient(run, anna, command):
    assert isinstance(run(command, "anna", "--json").json, list | dict)
    refused(run(command, "nobody"), "no patient 'nobody'")
    refused(run(command, "anna", "--store", "typo.db"), "no store at typo.db")
    assert files() == ["lifeweave.db"]


def test_the_public_calls_import_nothing_slow():
    script = (
        "import sys, graphcore.patient; sys.exit(str({'numpy', 'typst', 'docx'} & set(sys.modules) or ''))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr.strip() == ""


def test_reads_load_no_model(anna, tmp_path):
    script = f"""
import sys
from graphcore.cli.app import main
assert not any(main([command, "anna", "--store", "lifeweave.db"]) for command in {READS})
heavy = {{"torch", "spacy", "onnxruntime", "transformers", "neo4j", "fastapi", "tokenizers", "PIL"}}
sys.exit(", ".join(heavy & set(sys.modules)) or 0)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "words", "status"),
    [
        (("add", "anna", "  "), "is empty", 1),
        (("add", "anna", "Hi", "--language", "de"), "not one of en, it, es", 1),
        (("add", "anna", "Hi", "--store", "missing/clinic.db"), "does not exist", 1),
        (("add", "anna", "Hi", "--store", "."), "is a folder", 1),
        (("add", "anna", "Hi", "--said-at", "yesterday"), "--said-at", 2),
        (("import", "anna", "missing.txt"), "missing.txt cannot be read", 1),
        (("import", "anna", "x.txt", "--date", "12/03/2024"), "YYYY-MM-DD", 2),
        (("forget", "anna", "nothing"), "no turn 'nothing'", 1),
        (("forget", "anna", "--session", "nothing"), "no session", 1),
        (("forget", "anna"), "either", 1),
        (("undo", "anna", "nothing"), "no correction", 1),
        (("correct", "anna", "pin", "event:nothing:0"), "no event", 1),
        (("acknowledge", "anna", "nothing", "--by", "Dr Neri"), "no flag", 1),
        (("link", "nobody", "--revoke"), "no patient", 1),
        (("erase", "nobody"), "no patient", 1),
        (("tree",), "PATIENT", 2),
        (("tre", "anna"), "No such command", 2),
    ],
)
def test_an_error_is_one_line_and_changes_nothing(run, anna, arguments, words, status):
    before = run("export", "anna", "--now", "2025-01-01").json
    refused(run(*arguments), words, status)
    assert run("export", "anna", "--now", "2025-01-01").json == before
    assert run("patients", "--json").json == [{"id": "anna", "open_flags": 0}]


def test_no_command_shows_the_help(run):
    outcome = run()
    assert outcome.status == 0
    assert all(command in outcome.out for command in (*READS, "import", "erase"))


def test_a_patients_words_stay_text(run, monkeypatch):
    words = "I saw [bold]Bob[/bold] [/x] :smile: \x1b]0;title\x07 \x9b2J \u202e yesterday"
    run("add", "[red]anna", words, "--speaker", "[/b]\x1b[2J")
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("TERM", "dumb")
    for command in (*([read] for read in READS), ["search", "Bob"]):
        outcome = run(command[0], "[red]anna", *command[1:])
        assert outcome.status == 0
        assert not set("\x1b\x07\x9b\u202e") & set(outcome.out)
    assert "[bold]Bob[/bold] [/x] :smile:" in run("turns", "[red]anna").out
    assert "[red]anna" in run("patients").out
    assert texts(run, "[red]anna") == [words]


def test_import_says_what_it_decided_and_twice_adds_nothing(run, session_file):
    first = run("import", "anna", session_file)
    assert "2024-03-12\n  Therapist (clinician): 2 turns · Anna (patient): 3 turns" in first.out
    assert "Added 5 turns." in first.out
    assert run("import", "anna", session_file, "--json").json == {
        "added": 0,
        "already_stored": 5,
        "flags": [],
    }


def test_a_dry_run_or_one_bad_file_stores_nothing(run, session_file):
    assert "patient: I married Tom in 1977." in run("import", "anna", session_file, "--dry-run").out
    assert len(run("import", "anna", session_file, "--dry-run", "--json").json[session_file]["turns"]) == 5
    Path("undated.txt").write_text("I slept well.")
    refused(run("import", "anna", session_file, "undated.txt"), "undated.txt: it has no date")
    assert files() == ["undated.txt"]


def test_an_export_restores_the_patient(run, anna, session_file):
    assert run("export", "anna", "-o", "anna.json", "--now", "2025-01-01").status == 0
    assert stat.S_IMODE(Path("anna.json").stat().st_mode) == 0o600
    refused(run("export", "anna", "-o", "lifeweave.db"), "File exists")
    refused(run("import", "anna", "anna.json", session_file), "by itself")
    assert "Added 5 turns." in run("import", "anna", "anna.json", "--store", "new.db").out
    restored = run("export", "anna", "--store", "new.db", "--now", "2025-01-01").json
    assert restored == json.loads(Path("anna.json").read_bytes())


def test_a_flag_is_shown_until_it_is_acknowledged(run, anna):
    assert "Risk: suicide" in run("add", "bea", DISCLOSURE).out
    assert run("patients", "--json").json[0] == {"id": "bea", "open_flags": 1}
    assert "Risk: suicide" in run("brief", "bea").out
    (flag,) = run("flags", "bea", "--json").json
    assert "acknowledged by Dr Neri" in run("acknowledge", "bea", flag["id"], "--by", "Dr Neri").out
    assert "Risk" not in run("brief", "bea").out


def test_a_request_to_forget_a_flagged_turn_is_shown(run):
    run("add", "bea", DISCLOSURE, "--turn-id", "m1")
    assert "forgotten" not in run("flags", "bea").out
    exported = run("export", "bea").json
    exported["flags"][0]["forget_asked_at"] = "2025-01-01T10:00:00Z"
    Path("bea.json").write_text(json.dumps(exported))
    run("import", "cleo", "bea.json", "--same-person")
    assert "asks to have this forgotten: turn m1" in run("flags", "cleo").out


def test_an_export_takes_its_format_from_the_option_or_the_ending(run, anna):
    assert "<graphml" in run("export", "anna", "--format", "graphml").out
    run("export", "anna", "-o", "anna.csv")
    assert "Added 0 turns; 5 already stored." in run("import", "anna", "anna.csv").out


def test_ctrl_c_stops_an_import_that_a_script_started_in_the_background(run, session_file, monkeypatch):
    def interrupted(progress, turns, label):
        yield turns[0]
        signal.raise_signal(signal.SIGINT)
        yield from turns[1:]

    monkeypatch.setattr("graphcore.cli.commands.import_files.tracked", interrupted)
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        assert run("import", "anna", session_file).status == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert run("patients", "--json").json == []


def test_import_shows_a_flag(run):
    Path("old.txt").write_text(DISCLOSURE)
    assert "Risk: suicide · 2020-01-01 · past" in run("import", "bea", "old.txt", "--date", "2020-01-01").out


def test_with_no_model_the_turn_is_kept_and_its_flag_shown(run, monkeypatch, tmp_path):
    monkeypatch.setenv("LIFEWEAVE_ENCODER", str(tmp_path / "missing"))
    outcome = run("add", "bea", DISCLOSURE)
    refused(outcome, "stored and screened")
    assert "Risk: suicide" in outcome.out
    assert texts(run, "bea") == [DISCLOSURE]


def test_a_correction_is_made_listed_and_undone(run, anna):
    event = run("timeline", "anna", "--json").json[0]
    assert event["id"] in run("tree", "anna", "--ids").out
    made = run("correct", "anna", "rename", event["id"], "--name", "Our wedding", "--json").json
    assert "Our wedding" in run("timeline", "anna").out
    assert made["id"] in run("corrections", "anna").out
    run("correct", "anna", "do-not-raise", event["id"])
    assert "do not raise" in run("tree", "anna").out
    assert run("undo", "anna", made["id"]).status == 0
    assert "Our wedding" not in run("timeline", "anna").out


def test_a_conflict_is_reviewed_and_a_claim_is_added_to_the_face_sheet(run):
    run("add", "ruth", "I take 50 mg of sertraline.")
    run("add", "ruth", "I take 100 mg of sertraline.")
    first, second = (claim["id"] for claim in run("review", "ruth", "--json").json[-1]["claims"])
    assert first in run("review", "ruth").out
    assert "disputed" in run("face-sheet", "ruth").out
    run("correct", "ruth", "confirm", second)
    run("correct", "ruth", "claim", "--field", "condition", "--value", "asthma", "--by", "Dr Vale")
    sheet = run("face-sheet", "ruth", "--ids").out
    for words in ("before: sertraline 50 mg", "confirmed", second, "asthma", "Entered by Dr Vale"):
        assert words in sheet
    refused(run("correct", "ruth", "claim", "--value", "asthma"), "field must be one of")


def test_a_forgotten_turn_is_in_no_byte_of_the_store(run, anna):
    hit = run("search", "anna", "Lucy", "--json").json[0]
    assert run("forget", "anna", hit["turn_id"]).status == 0
    assert len(texts(run)) == 4
    assert b"lucy" not in Path("lifeweave.db").read_bytes().lower()


@pytest.mark.parametrize(
    ("answer", "option", "left"),
    [("", (), 1), ("\n", (), 1), ("no\n", (), 1), ("Y\n", (), 0), ("", ("--yes",), 0)],
)
def test_erase_asks_first(run, anna, monkeypatch, answer, option, left):
    monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
    outcome = run("erase", "anna", *option)
    assert ("Erase anna and their 5 turns" in outcome.err) == (not option)
    assert outcome.status == len(run("patients", "--json").json) == left


def test_a_link_opens_its_patient_until_it_is_revoked(run):
    token = run("link", "anna", "--country", "it").out.strip()
    assert run("export", "anna").json["patient"]["country"] == "IT"
    with Memory.open("lifeweave.db") as memory:
        assert memory.patient_of_link(token) == "anna"
        run("link", "anna", "--revoke")
        assert memory.patient_of_link(token) is None


def test_a_folder_is_imported_and_the_date_serves_only_the_file_that_has_none(run):
    Path("month/older").mkdir(parents=True)
    for name in ("2024-03-05.txt", "last.txt", "~$last.txt", ".DS_Store", "scan.tiff"):
        Path("month", name).write_text(f"I slept badly, says {len(name)}.")
    outcome = run("import", "anna", "month", "--date", "2024-03-12", "--timezone", "UTC", "--country", "GB")
    assert outcome.err.split("\n") == ["Left out: month/older", "Left out: month/scan.tiff", ""]
    assert [turn["said_at"][:10] for turn in run("turns", "anna", "--json").json] == [
        "2024-03-05",
        "2024-03-12",
    ]
    refused(run("import", "anna", "month/older"), "holds no file")


def test_expire_shows_asks_and_then_forgets_what_is_old(run, anna, monkeypatch):
    run("add", "anna", "I slept well.")
    refused(run("expire"), "No retention period")
    assert [one["forgotten"] for one in run("expire", "--days", "30", "--dry-run", "--json").json] == [5]
    monkeypatch.setattr(sys, "stdin", io.StringIO("n\ny\n"))
    assert "Forget 5 turns of 1 patient" in run("expire", "--days", "30").err
    assert len(texts(run)) == 6
    assert "Forgotten" in run("expire", "--days", "30").out
    assert texts(run) == ["I slept well."]


def test_an_import_warns_of_turns_past_the_retention_period(run, session_file, monkeypatch):
    Path("settings.toml").write_text("retention_days = 30")
    monkeypatch.setenv("LIFEWEAVE_SETTINGS", "settings.toml")
    assert "5 turns will soon be forgotten" in run("import", "anna", session_file).err
    assert "no turn left" in run("expire").out


def test_a_long_label_is_folded_behind_its_branch_and_an_id_is_not(run, monkeypatch):
    run("add", "anna", "I married my oldest friend Tom in the little church by the river in 1977.")
    monkeypatch.setattr("graphcore.cli.terminal.PIPED_WIDTH", 40)
    (event,) = run("timeline", "anna", "--json").json
    *lines, last = run("tree", "anna", "--ids").out.partition("    └── ")[2].splitlines()
    assert (" ".join(map(str.strip, lines)), last) == (event["label"], " " * 8 + event["id"])
    assert max(map(len, lines)) <= 40

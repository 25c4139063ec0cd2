import codecs
import unicodedata
from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcore.errors import InputError
from graphcore.importers.importer import read_bytes, read_file
from graphcore.importers.transcript import Export, ImportOptions
from graphcore.model.truth import Profile
from graphcore.model.validation import LONGEST_TEXT, new_turn
from tests.importers.samples import CLEAN, DAY, DIALOGUE, days, ids, laid_out, read, said


def test_a_transcript_gives_the_arguments_of_add():
    turns = [new_turn(arguments, Profile("p17", timezone="Europe/Rome")) for arguments in read(CLEAN)]
    assert [(turn.speaker, turn.text) for turn in turns] == DIALOGUE
    assert [turn.role for turn in turns] == ["clinician", "patient"] * 2
    assert {turn.said_at for turn in turns} == {datetime(2024, 3, 12, 11, tzinfo=UTC)}
    assert len({turn.session for turn in turns}) == 1


@pytest.mark.parametrize(
    "variant",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
        CLEAN.encode("cp1252"),
        unicodedata.normalize("NFD", CLEAN),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n\n \n"),
        CLEAN.replace(" ", "\xa0"),
        CLEAN.replace(" He said", "\nHe said").replace(" at 10", "\n  at\n10"),
        CLEAN.replace("Anna: I left", "ANNA: I left"),
        CLEAN.replace("Anna: I left", "\uff21nna: I left"),
        CLEAN.replace("Anna:", "anna:").replace("Therapist:", "therapist:"),
        "Riverside Clinic\n================\n\n" + CLEAN,
        "Session 3: the move\nPatient: Anna Rossi\nDate of birth: 3 May 1950\nDuration: 50 min\n\n" + CLEAN,
        CLEAN.replace("Therapist: And", "\nPage 2 of 2\n\nTherapist: And"),
        "speaker\ttext\n" + laid_out("{}\t{}"),
        *map(
            laid_out,
            [
                "{}\t{}", "{}:\t{}", "{} : {}", "{}:{}", "    {}: {}", "{}:\n{}", "**{}:** {}", "**{}**: {}",
                "- {}: {}", "12. {}: {}", "[00:12:34] {}: {}", "00:12 {}: {}", "{} (10:32 AM): {}",
                "{} [00:01:02]: {}", "{}: [00:12] {}", "00:00:13\t{}\t{}", "{}\t00:00:13\t{}",
                "00:12\n{}: {}", "\x1b[1;32m{}\x1b[0m: {}", "{}  0:12\n{}\n", "{} - {}", "{}\n{}\n",
            ],
        ),
    ],
)  # fmt: skip
def test_another_way_of_saving_gives_the_same_turns(variant):
    assert said(variant) == said(CLEAN)
    assert ids(variant) == ids(CLEAN)


@pytest.mark.parametrize(
    "more",
    ["She said: go", "HE SAID: GO", "I told my mother: no", "Por ejemplo: ayer",
     "the thing is: I stayed", "  Look: I stayed", "https://example.org", "3:30 came", "3 May 1950",
     "Monday: nothing", "Time: that is what I lack", "doctor"],
)  # fmt: skip
def test_a_line_that_only_looks_like_a_new_start_continues_the_turn(more):
    assert said(f"{CLEAN}Anna: Well\n{more}\n")[-1] == ("patient", f"Well {more.strip()}")


@pytest.mark.parametrize("visitor", ["Marco de Luca", "Marco (son)", "Il figlio Marco", "Marco's iPad"])
def test_someone_who_speaks_once_is_not_taken_for_the_patient(visitor):
    content = f"{CLEAN}{visitor}: I was in prison.\n"
    assert said(content, patient="anna")[-1] == ("unknown", "I was in prison.")
    assert said(content, companions=("marco",))[-1] == ("companion", "I was in prison.")


@pytest.mark.parametrize(
    ("names", "options"),
    [
        (("Luis", "Anna"), {"speakers": ("ANNA",)}),
        (("Luis", "Ánna Rossi"), {"speakers": ("anna",)}),
        (("Anna Bianchi", "Anna"), {"speakers": ("Anna",)}),
        (("TOR004", "TOI020"), {"speakers": ("toi020",)}),
        (("Speaker 1", "Speaker 2"), {"speakers": ("Speaker 2",)}),
        (("Luis", "Page"), {"speakers": ("Page",)}),
        (("Luis", "Anna"), {"patient": "anna-rossi"}),
        (("Luis", "Client"), {}),
        (("Luis", "La paziente"), {}),
        (("Luis", "Anna (paciente)"), {}),
        (("Dott.ssa Neri", "Anna"), {}),
        (("Dr Page", "Domingo"), {}),
        (("Interviewer", "Subject"), {}),
        (("Patient's mother", "Patient"), {}),
    ],
)
def test_the_patient_is_found(names, options):
    content = "{0}: Hello.\n{1}: Hi.\n{0}: Well?\n{1}: Fine.".format(*names)
    assert [role for role, _ in said(content, **options)][1::2] == ["patient"] * 2


def test_a_header_can_say_who_is_who():
    content = "Therapist: Luis Gil\nPatient: Anna Rossi\n\nLuis: Hello.\nAnna: Hi.\nMarco: Hi."
    assert said(content) == [("clinician", "Hello."), ("patient", "Hi."), ("unknown", "Hi.")]


def test_a_greeting_is_no_header():
    assert said("Therapist: Hello Anna\nAnna: Hi") == [("clinician", "Hello Anna"), ("patient", "Hi")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("Luis: Hello.\nAnna: Hi.", {}, '"Luis", "Anna": give --speaker'),
        ("A: Hello.\nB: Hi.", {"patient": "case-a"}, "give --speaker"),
        ("Anna: Hello.\nPatient: Hi.", {"patient": "anna"}, "give --speaker"),
        ("Therapist: Hello.", {}, "give --speaker"),
        (CLEAN, {"speakers": ("Bea",)}, 'nobody is called "Bea".*"Therapist", "Anna"'),
        ("Anna Gil: Hello.\nAnna Rossi: Hi.", {"speakers": ("Anna",)}, "--speaker with the full name"),
        (CLEAN, {"speakers": ("Anna",), "companions": ("anna",)}, "cannot be both"),
        ("I slept badly.", {"speakers": ("Anna",)}, "it names no speakers"),
        ("I slept badly. " * 40 + "\nAnna: go to bed.", {"speakers": (), "patient": "anna"}, "--plain"),
        (CLEAN, {"day": None}, "no date.*--date YYYY-MM-DD"),
        (f"Date of birth: 3 May 1950\n{CLEAN}", {"day": None}, "no date.*--date"),
        (f"{CLEAN}\n2024-03-19\n{CLEAN}", {"day": None}, "above line 6 has no date.*--date"),
        (f"Date: 01/02/2024\n{CLEAN}", {}, "line 1 has 01/02/2024.*2024-01-02 or 2024-02-01.*--date-order"),
        (f"Date: 31/02/2024\n{CLEAN}", {}, "line 1 has 31/02/2024, which is not a valid date"),
        (
            f"Date: 25/02/2024\n{CLEAN}",
            {"date_order": "month-first"},
            "not a valid date when read month-first",
        ),
        pytest.param("\n" * 2_000_001, {}, "more than 2,000,000 lines", id="lines"),
        ("", {}, "no text"),
        ("\n \n2024-03-12\n", {}, "no text"),
        (b"PK\3\4\0\0\x81\x8d", {}, "not text"),
        ("text", {"name": "notes.pages"}, r"\.pages files cannot be imported.* \.docx"),
        ('{"format": 1, "turns": [', {"name": "anna.json"}, "not a whole JSON file"),
        ("[1]", {"name": "anna.json"}, "not what `lifeweave export` writes"),
    ],
)
def test_a_refusal_names_the_file_the_cause_and_the_way_out(content, options, message):
    with pytest.raises(InputError, match=rf"^{options.get('name', 'session.txt')}: .*{message}"):
        read(content, **options)


@pytest.mark.parametrize(
    "heading",
    ["2024-03-25", "Date: 25/03/2024", "3/25/24", "25.03.2024", "25-Mar-24", "## Monday, March 25th, 2024",
     "Session 3 – 25 March 2024", "Seduta del 25 marzo 2024, ore 10.30", "FECHA: LUNES, 25 DE MARZO DE 2024",
     "Interview with Anna, 25 March 2024"],
)  # fmt: skip
def test_a_heading_dates_its_session(heading):
    assert days(f"{heading}\n{CLEAN}") == ["2024-03-25"] * 4
    assert days(f"{CLEAN}\n{heading}\n{CLEAN}", day=DAY) == ["2024-03-12"] * 4 + ["2024-03-25"] * 4


def test_the_files_date_beats_the_option_which_beats_a_guess():
    assert days(f"Date: 2024-03-25\n{CLEAN}", day=DAY)[0] == "2024-03-25"
    assert days(CLEAN, name="anna_2024-03-25.txt")[0] == "2024-03-25"
    assert days(CLEAN, name="anna_2024-03-25.txt", day=DAY)[0] == "2024-03-12"


def test_this_mornings_session_is_not_in_the_future():
    today = date.today()
    assert read(CLEAN, day=today)[0]["said_at"] == datetime(today.year, today.month, today.day)


def test_the_order_of_day_and_month_comes_from_the_file_or_the_user():
    first = "01/02/2024\nAnna: Hi.\n"
    assert days(f"{first}02/13/2024\nAnna: Hi.") == ["2024-01-02", "2024-02-13"]
    assert days(first, date_order="day-first") == ["2024-02-01"]
    assert days(first, day=date(2024, 1, 2)) == ["2024-01-02"]


@pytest.mark.parametrize(
    ("stamp", "moment"),
    [
        ("[2024-03-25 22:05]", datetime(2024, 3, 25, 22, 5)),
        ("25/03/2024, 22:05 -", datetime(2024, 3, 25, 22, 5)),
        ("[3/25/24, 12:05:09 AM]", datetime(2024, 3, 25, 0, 5, 9)),
        ("2024-03-25T22:05:00-02:00", datetime(2024, 3, 26, 0, 5, tzinfo=UTC)),
    ],
)
def test_a_line_keeps_its_own_date_and_time(stamp, moment):
    (turn,) = read(f"{stamp} Anna: Hi.")
    assert (turn["speaker"], turn["text"], turn["said_at"]) == ("Anna", "Hi.", moment)


def test_prose_is_a_turn_a_paragraph_under_its_date():
    diary = """Diary

12 March 2024
I walked to the harbour with my sister and we talked about
the house. Note: she wants to sell.

I want it all to stop
13 March 2024 - Slept well.
3 May 1950 is my birthday.
"""
    assert said(diary) == [
        (
            "patient",
            "I walked to the harbour with my sister and we talked about the house. Note: she wants to sell.",
        ),
        ("patient", "I want it all to stop"),
        ("patient", "Slept well."),
        ("patient", "3 May 1950 is my birthday."),
    ]
    assert days(diary) == ["2024-03-12"] * 2 + ["2024-03-13"] * 2


def test_plain_keeps_what_looks_like_a_name():
    assert said("Doctor: what a word.", plain=True) == [("patient", "Doctor: what a word.")]


def test_ids_differ_by_position_and_day_and_survive_an_edit_elsewhere():
    repeated = "Therapist: Yes?\nAnna: Yes.\n" * 3
    assert len(set(ids(repeated))) == 6
    assert not set(ids(CLEAN)) & set(ids(CLEAN, day=date(2024, 3, 13)))
    assert ids(CLEAN + repeated, name="renamed.txt")[:4] == ids(CLEAN)
    assert ids(f"Anna: Good morning.\n{CLEAN}")[2:] == ids(CLEAN)[1:]
    assert ids("Therapist: Well?\nAnna: Yes.")[1] != ids("Therapist: Ill?\nAnna: Yes.")[1]


@pytest.mark.parametrize(("piece", "joint"), [("I went home.", " "), ("word", " "), ("xxxxx", "")])
def test_an_overlong_turn_is_cut_and_nothing_lost(piece, joint):
    whole = joint.join([piece] * 9000)
    texts = [text for _, text in said(f"Anna: {whole}")]
    assert joint.join(texts) == whole
    assert all(len(text) <= LONGEST_TEXT and text.endswith(piece) for text in texts)


@pytest.mark.parametrize("name", ["anna.json", "anna.txt"])
def test_an_export_is_known_by_its_content(name):
    data = '{\n "format": 1, "turns": []}'.encode("utf-16")
    assert read_bytes(data, name, "anna", ImportOptions()) == Export({"format": 1, "turns": []})


def test_a_missing_or_huge_file_is_refused(tmp_path):
    path = tmp_path / "big.txt"
    with pytest.raises(InputError, match="No such file"):
        read_file(path, "anna", ImportOptions())
    with path.open("wb") as file:
        file.truncate(50 * 2**20 + 1)
    with pytest.raises(InputError, match="larger than 50 MB"):
        read_file(path, "anna", ImportOptions())


FRAGMENTS = ["Anna", "Patient", "Dr", "Date", ":", ": ", "\t", "\n", "\n\n", " ", "[", "]", "(", ")",
             " - ", "10:30", "01/13/2024", "3 May 1950", "T99:99", "+99:00", "²", "é", "\u0301",
             "_", "*", "."]  # fmt: skip


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=30).map("".join))
def test_any_text_gives_turns_that_add_accepts_or_a_refusal(content):
    try:
        turns = read(content, patient="anna")
    except InputError as refusal:
        assert "\n" not in str(refusal)
    else:
        assert len({new_turn(arguments, Profile("anna")).id for arguments in turns}) == len(turns)


@pytest.mark.parametrize(("staff", "patient"), [("T", "C"), ("T", "P"), ("Th", "Cl"), ("Ter.", "Paz.")])
def test_the_usual_initials_show_the_patient_if_the_therapist_asks_the_questions(staff, patient):
    turns = read(CLEAN.replace("Therapist", staff).replace("Anna", patient))
    assert [(turn["role"], turn["role_presumed"]) for turn in turns[:2]] == [
        ("clinician", True),
        ("patient", False),
    ]
    with pytest.raises(InputError, match="--speaker"):
        read(CLEAN.replace("Therapist", patient).replace("Anna", staff))


def test_a_date_in_the_name_that_could_be_two_asks_for_the_order():
    name = "Seduta 1 - 05.11.2024.txt"
    with pytest.raises(InputError, match=r"name has 05\.11\.2024.*--date-order"):
        days(CLEAN, name=name)
    assert days(CLEAN, name=name, date_order="day-first")[0] == "2024-11-05"
    assert days(CLEAN, name=name, day=DAY)[0] == "2024-03-12"


def test_a_date_given_for_several_files_serves_only_those_that_have_none():
    found = [days(CLEAN, name=name, day=DAY, among_others=True)[0] for name in ("GMT20240325.txt", "a.txt")]
    assert found == ["2024-03-25", "2024-03-12"]


def test_a_transcribers_footer_is_nobodys_words():
    assert read(f"{CLEAN}\nTranscribed by https://otter.ai\n") == read(CLEAN)

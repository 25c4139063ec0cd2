"""Importing again: copies, corrected files, other roles, and words that were forgotten."""

import json
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphcore import ConfirmationNeeded, Correction, Memory, backup, migrate, restore
from graphcore.exporters.writers import as_csv
from graphcore.importers.importer import read_bytes, request_for
from graphcore.importers.transcript import ImportOptions
from graphcore.model.forgotten import mark_of, words_check
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile
from graphcore.pipeline.importing.planner import plan_import
from tests.clinics import photo
from tests.test_erasure import stored as stored_bytes

DAY = date(2025, 3, 4)
SECRET = "I took money from the Zyxlena club when I was treasurer."
RISK = "I want to kill myself."
TALK = [
    "Therapist: How have you been?",
    "Client: My neighbour Gloria drove me to the coast on Saturday.",
    "Therapist: Is there anything else?",
    f"Client: {SECRET}",
    "Therapist: And how do you sleep?",
    "Client: I wake at four and listen to the radio.",
]
OTHER_TALK = [
    TALK[0],
    "Client: Our dog had puppies under the stairs.",
    "Therapist: Lovely.",
    "Client: Six of them.",
]
MORE = ["Therapist: Shall we stop?", "Client: Yes, my bus leaves at five."]
CHAT = [
    "13/03/2025, 09:00 - Ida: Good morning, the tulips are out.",
    "13/03/2025, 09:05 - Leo: Send me a picture later.",
    f"13/03/2025, 09:07 - Ida: {SECRET}",
    "13/03/2025, 09:07 - Ida: The kettle has broken again.",
    "14/03/2025, 18:00 - Ida: We walked round the reservoir.",
]


def request(*files, answers=None, bring_back=False, others=(), patient_id="p1", **options):
    options = ImportOptions(**{"day": DAY} | options)
    read = [("a.txt", read_bytes("\n".join(lines).encode(), "a.txt", patient_id, options)) for lines in files]
    return request_for(read, options, answers or {}, bring_back=bring_back, other_patients=others)


def take(patient, *files, versions=None, **options):
    imported = patient.import_files(request(*files, answers={"versions": versions}, **options))
    return dict(imported.counts)


def take_as_released(patient, lines, **options):
    """Version 0.2 stored the turns as they were read."""
    patient.add_many(request(lines, **options).files[0][1].turns, consolidate=True)


def turns(patient):
    return patient.export()["turns"]


def texts(patient):
    return [turn["text"] for turn in turns(patient)]


def spoken(lines):
    return [line.partition(": ")[2] for line in lines]


def id_of(patient, words):
    return next(turn["id"] for turn in turns(patient) if words in turn["text"])


def edited(lines, old, new):
    return [line.replace(old, new) for line in lines]


def asked(patient, *files, **options):
    return [question.kind for question in patient.plan_import(request(*files, **options)).questions]


@pytest.fixture
def ida(memory):
    return memory.patient("p1", language="en", timezone="UTC")


@pytest.mark.parametrize("first", [take, take_as_released])
def test_a_copy_or_a_longer_one_adds_only_what_is_new(ida, first):
    first(ida, TALK)
    assert take(ida, edited(TALK, " ", "\xa0")) == {"already_stored": 6}
    assert take(ida, OTHER_TALK) == {"added": 4}
    assert take(ida, TALK + MORE, TALK[:3]) == {"already_stored": 9, "added": 2, "not_in_file": 5}
    assert texts(ida) == spoken(TALK + MORE + OTHER_TALK)
    ida.forget_session(turns(ida)[0]["session"])
    assert texts(ida) == spoken(OTHER_TALK)


def test_sessions_of_one_day_are_two_though_the_patient_opens_alike(ida):
    opening = ["Therapist: Come in.", "Client: Thank you, it is good to see you again."]
    assert take(ida, opening + TALK, opening + OTHER_TALK, opening + TALK) == {
        "added": 14,
        "already_stored": 8,
    }
    assert len({turn["session"] for turn in turns(ida)}) == 2


def sessions(patient):
    by_name = {}
    for turn in turns(patient):
        by_name.setdefault(turn["session"], []).append(turn["text"])
    return list(by_name.values())


def test_files_that_the_released_version_mixed_become_two_sessions(clinic):
    ida, other = clinic.patient(), [*OTHER_TALK, f"Client: {RISK}"]
    for lines in (TALK, other):
        take_as_released(ida, lines)
    ida.acknowledge(ida.flags()[0].id, by="nurse")
    assert take(ida, TALK, other) == {"already_stored": 10, "added": 1, "not_in_file": 4}
    ida = clinic.open().patient(ida.id)
    assert sessions(ida) == [spoken(TALK), spoken(other)]
    assert [(flag.acknowledged_by, flag.session) for flag in ida.flags()] == [
        ("nurse", turns(ida)[-1]["session"])
    ]
    assert take(ida, TALK, other) == {"already_stored": 11}


def test_a_correction_that_the_released_version_appended_is_offered_as_a_replacement(ida):
    corrected = edited(edited(TALK, "have you", "had you"), "Zyxlena", "bowls")
    for lines in (TALK, corrected):
        take_as_released(ida, lines)
    before = turns(ida)
    assert asked(ida, corrected) == ["other_version"]
    take(ida, corrected, versions="keep-stored")
    assert turns(ida) == before
    take(ida, corrected, versions="replace")
    assert sessions(ida) == [spoken(corrected)]
    assert take(ida, corrected) == {"already_stored": 6}


def test_words_that_the_released_version_filed_under_a_spoken_date_are_not_doubled(ida):
    take_as_released(ida, TALK[:2])
    take_as_released(ida, MORE, day=date(1998, 6, 2))
    ida.album.add(id_of(ida, "my bus"), photo())
    lines = [*TALK[:2], "2 June 1998.", *MORE]
    assert asked(ida, lines) == ["other_version", "misdated"]
    take(ida, lines, versions="replace")
    assert sessions(ida) == [[spoken(TALK)[0], f"{spoken(TALK)[1]} 2 June 1998.", *spoken(MORE)]]
    assert len(ida.album.files(id_of(ida, "my bus"))) == 1


@pytest.mark.parametrize(
    "misread",
    [
        ["Therapist: Well?", "Client: Tired.", f"Therapist: Why? Client {SECRET}", "Therapist: I see."],
        [f"Client: {SECRET}", "Therapist: I see.", "Therapist: Well?", "Client: Tired.", "Therapist: Why?"],
    ],
)
def test_the_same_words_in_other_turns_or_another_order_are_a_version(ida, misread):
    take(ida, misread)
    lines = [
        "Therapist: Well?",
        "Client: Tired.",
        "Therapist: Why?",
        f"Client: {SECRET}",
        "Therapist: I see.",
    ]
    assert asked(ida, lines) == ["other_version"]
    take(ida, lines, versions="replace")
    assert sessions(ida) == [spoken(lines)]


def test_sessions_of_one_day_are_two_after_the_same_long_opening(ida):
    opening = ["Therapist: Read the form.", "Client: " + " ".join(f"clause{n}" for n in range(35))]
    one, other = ([*opening, "Client: " + " ".join(f"{word}{n}" for n in range(40))] for word in "ab")
    assert take(ida, one, other) == {"added": 6}


def test_a_longer_export_keeps_the_roles_that_were_named_until_others_are(ida):
    take(ida, CHAT[:2], speakers=("Ida",), companions=("Leo",))
    longer = [*CHAT, "15/03/2025, 08:00 - Leo: Mum was born in Cork."]
    assert take(ida, longer, speakers=("Ida",)) == {"already_stored": 2, "added": 4}
    assert [turn["role"] for turn in turns(ida) if turn["speaker"] == "Leo"] == ["companion"] * 2
    assert take(ida, longer, speakers=("Ida",), clinicians=("Leo",))["roles_changed"] == 2


def test_a_new_line_that_is_left_out_beside_a_forgotten_one_is_not_called_forgotten(ida):
    take(ida, TALK)
    ida.forget(id_of(ida, SECRET))
    counts = take(ida, [*TALK[:3], "Client: One more thing.", *TALK[3:]])
    assert counts == {"already_stored": 5, "forgotten": 1, "beside_forgotten": 1}


def test_other_roles_change_the_facts_and_the_screen_and_lose_no_flag(clinic):
    lines = ["Speaker 1: My supervisor Hugo retired.", f"Speaker 2: {RISK} My brother Ivan moved to Bath."]
    ida = clinic.patient()
    take(ida, lines, speakers=("Speaker 1",), clinicians=("Speaker 2",))
    assert ([one.name for one in ida.people()], ida.flags()) == (["Hugo"], [])
    assert take(ida, lines, speakers=("Speaker 2",)) == {"already_stored": 2, "roles_changed": 2}
    again = clinic.open().patient(ida.id)
    assert ([one.name for one in again.people()], [flag.words for flag in again.flags()]) == (
        ["Ivan"],
        [RISK],
    )
    take(ida, lines, speakers=("Speaker 1",), clinicians=("Speaker 2",))
    assert [flag.words for flag in again.flags()] == [RISK]


def test_a_corrected_file_replaces_the_session_only_when_asked_and_keeps_the_clinicians_work(clinic):
    ida, lines = (
        clinic.patient(),
        [*TALK, f"Client: {RISK}", f"Client: Its Sunday. My nephew Saul came for lunch. We had soup. {RISK}"],
    )
    take(ida, lines)
    for flag in ida.flags():
        ida.acknowledge(flag.id, by="nurse")
    for person in ida.people():
        ida.correct(Correction("rename", (person.id,), name=f"{person.name} Hart"))
    for words in ("Gloria", "Saul"):
        ida.album.add(id_of(ida, words), photo())
    before, corrected = ida.export(), edited(edited(lines, "Zyxlena", "bowls"), "Its", "It is")
    corrected[4:5] = ["Therapist: I see.", "Client: Sorry.", "Therapist: How do you sleep?"]
    with pytest.raises(ConfirmationNeeded, match="another version"):
        take(ida, corrected)
    assert take(ida, corrected, versions="keep-stored") == {"already_stored": 5, "skipped": 5}
    assert turns(ida) == before["turns"]

    assert take(ida, corrected, versions="replace") == {"already_stored": 5, "replaced": 3, "added": 2}
    ida = clinic.open().patient(ida.id)
    assert texts(ida) == spoken(corrected)
    assert [flag.acknowledged_by for flag in ida.flags()] == ["nurse", "nurse"]
    assert {one.name for one in ida.people()} == {"Gloria Hart", "Saul Hart"}
    assert len(ida.export()["media"]) == 2
    assert b"zyxlena" not in stored_bytes(clinic)
    assert take(ida, corrected) == {"already_stored": 10}
    with pytest.raises(ConfirmationNeeded, match="another version"):
        ida.restore(before)


def test_turns_that_a_correction_joins_keep_their_photos_and_flags(ida):
    take(ida, [*TALK, f"Client: {RISK}", *MORE])
    ida.acknowledge(ida.flags()[0].id, by="nurse")
    for words, colour in ((RISK, "red"), ("radio", "blue")):
        ida.album.add(id_of(ida, words), photo(colour))
    assert take(ida, [*TALK[:-1], f"{TALK[-1]} {RISK}", *MORE], versions="replace")["replaced"] == 2
    assert [flag.acknowledged_by for flag in ida.flags()] == ["nurse"]
    assert len(ida.album.files(id_of(ida, RISK))) == 2


def test_a_flag_whose_words_a_replacement_removes_is_reported(ida):
    take(ida, [*TALK, f"Client: {RISK}"])
    asking = request([*TALK, "Client: I want to fill my shelf."], answers={"versions": "replace"})
    assert [*ida.plan_import(asking).files[0].flags_at_stake.values()] == [ida.flags()]
    assert [flag.words for flag in ida.import_files(asking).lost_flags] == [RISK]


def test_a_replacement_drops_the_last_lines_but_a_part_of_the_session_leaves_the_rest(ida):
    take(ida, TALK + MORE)
    assert take(ida, edited(TALK, "Gloria", "Glenda"), versions="replace")["removed"] == 2
    assert take(ida, TALK[:2], versions="replace") == {"already_stored": 1, "replaced": 1, "not_in_file": 4}
    assert texts(ida) == spoken(TALK)


def test_both_versions_are_kept_when_asked_and_each_is_then_known(ida):
    corrected = edited(TALK, "Gloria", "Glenda")
    assert asked(ida, TALK, corrected) == ["other_version"]
    assert take(ida, TALK, corrected, versions="keep-both") == {"added": 12}
    assert take(ida, corrected, TALK) == {"already_stored": 12}


def test_a_session_under_another_date_is_moved_and_its_forgotten_turn_stays_out(ida):
    take(ida, TALK)
    ida.forget(id_of(ida, SECRET))
    assert asked(ida, TALK, day=date(2025, 4, 3)) == ["other_day"]
    take(ida, TALK, day=date(2025, 4, 3), versions="replace")
    assert [turn["said_at"][:10] for turn in turns(ida)] == ["2025-04-03"] * 5
    assert take(ida, TALK, day=date(2025, 4, 3)) == {"already_stored": 5, "forgotten": 1}


REWRITTEN = {
    "the same": TALK,
    "longer": TALK + MORE,
    "longer at the start": MORE + TALK,
    "corrected": edited(edited(TALK, "money", "cash"), "Gloria", "Glenda"),
    "split": [*TALK[:3], "Client: I took money.", "Client: From the Zyxlena club.", *TALK[4:]],
    "joined": [TALK[0], f"{TALK[1]} {SECRET}", *TALK[4:]],
    "joined and split": [TALK[0], f"{TALK[1]} {SECRET}", TALK[2][:-1], "Client: No.", *TALK[4:]],
    "moved": [*TALK[:3], TALK[4], TALK[3], TALK[5]],
    "given to the therapist": edited(TALK, "Client: I took", "Therapist: I took"),
}


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_forgotten_turn_stays_out_of_any_version_of_its_file(ida, name):
    take(ida, TALK)
    ida.forget(id_of(ida, SECRET))
    assert take(ida, REWRITTEN[name], versions="replace")["forgotten"] >= 1
    assert "Zyxlena" not in json.dumps(ida.export())
    assert "coast" in " ".join(texts(ida))


def test_a_turn_that_the_released_version_forgot_stays_out_too(ida):
    read = request(TALK).files[0][1].turns
    ida.add_many(turn for turn in read if turn["text"] != SECRET)
    assert take(ida, TALK + MORE) == {"already_stored": 5, "forgotten": 1, "added": 2}
    assert take(ida, TALK + MORE) == {"already_stored": 7, "forgotten": 1}


def test_next_weeks_chat_export_leaves_out_the_forgotten_and_the_expired(clinic):
    ida = clinic.patient()
    take(ida, CHAT[:3], speakers=("Ida",))
    ida.forget(id_of(ida, SECRET))
    assert take(ida, CHAT, speakers=("Ida",)) == {"already_stored": 2, "forgotten": 1, "added": 2}
    assert b"zyxlena" not in stored_bytes(clinic)
    ida.expire(datetime(2025, 3, 14, tzinfo=UTC))
    ida = clinic.open().patient(ida.id, timezone="Europe/Rome")
    assert take(ida, CHAT, speakers=("Ida",)) == {"already_stored": 1, "forgotten": 4}
    ida.erase()
    assert take(ida, CHAT, speakers=("Ida",)) == {"added": 5}


def test_a_forgotten_message_stays_out_though_its_time_is_corrected(ida):
    take(ida, CHAT, speakers=("Ida",))
    ida.forget(id_of(ida, SECRET))
    corrected = edited(CHAT, "09:07 - Ida: I took", "09:06 - Ida: I took")
    assert take(ida, corrected, speakers=("Ida",)) == {"already_stored": 4, "forgotten": 1}


def test_a_forgotten_session_stays_out_until_the_user_brings_it_back(ida):
    take(ida, TALK)
    ida.forget(id_of(ida, SECRET))
    ida.forget_session(turns(ida)[0]["session"])
    assert take(ida, TALK) == take(ida, edited(TALK, "How have", "So how have")) == {"forgotten": 6}
    assert take(ida, OTHER_TALK) == {"added": 4}
    assert take(ida, TALK, day=date(2025, 4, 3)) == {"forgotten": 6}
    assert take(ida, TALK, day=date(2025, 4, 3), bring_back=True) == {"added": 5, "forgotten": 1}
    assert SECRET not in texts(ida)
    take(ida, TALK, day=date(2025, 4, 3), bring_back=True)
    assert texts(ida) == spoken(OTHER_TALK + TALK)
    assert ida.export()["forgotten"] == []


def test_a_forgotten_session_of_short_turns_is_asked_about(ida):
    take(ida, ["Therapist: Well?", "Client: Not good."])
    ida.forget_session(turns(ida)[0]["session"])
    assert asked(ida, ["Therapist: Well?", "Client: Much better."]) == ["forgotten_version"]
    assert take(ida, ["Therapist: Well?", "Client: Much better."], versions="keep-both") == {"added": 2}


def test_nothing_in_the_store_lets_the_forgotten_words_be_guessed(memory):
    def left_after_forgetting(name, words):
        patient = memory.patient(name, language="en", timezone="UTC")
        take(patient, [f"Client: {words}", *TALK])
        patient.forget(id_of(patient, words))
        exported = patient.export()
        return exported["turns"], [mark | {"id": ""} for mark in exported["forgotten"]]

    assert left_after_forgetting("p1", "He hit me last night.") == left_after_forgetting("p2", "No.")
    assert words_check("Yes, he did.") is None


def test_an_older_export_brings_back_nothing_forgotten(clinic):
    ida = clinic.patient()
    take(ida, TALK)
    said_at = datetime(2025, 5, 1, tzinfo=UTC)
    ida.add(f"My friend Zyxlena left. {RISK}", turn_id="live", said_at=said_at, session="chat")
    ida.reply("live", now=said_at)
    ida.album.add("live", photo() + b"zyxlena")
    ida.correct(Correction("rename", (ida.people()[0].id,), name="Zyxlena's friend"))
    older = ida.export()
    ida.forget("live", id_of(ida, SECRET))
    assert ida.restore(older).counts == {"already_stored": 5, "forgotten": 3}
    options = ImportOptions(speakers=("Client", "patient"))
    table = read_bytes(as_csv(older), "a.csv", ida.id, options)
    imported = ida.import_files(
        request_for([("a.csv", table)], options, {}, bring_back=False, other_patients=())
    )
    assert imported.counts == {"already_stored": 5, "forgotten": 3}
    assert b"zyxlena" not in stored_bytes(clinic)

    copy = clinic.patient()
    copy.restore(ida.export(), same_person=True)
    assert copy.restore(older, same_person=True).counts["forgotten"] == 3
    assert take(copy, TALK + MORE) == {"already_stored": 5, "forgotten": 1, "added": 2}
    ida.restore(older, bring_back=True)
    assert texts(ida) == [turn["text"] for turn in older["turns"]]


def test_a_tracker_brings_back_neither_a_forgotten_message_nor_the_reply_to_it(ida):
    ida.add(SECRET, turn_id="m" * 32, said_at=datetime(2025, 5, 1, tzinfo=UTC))
    ida.forget("m" * 32)
    said = [
        ("user", SECRET, "m" * 32),
        ("bot", "What is the Zyxlena club?", None),
        ("user", "Bye.", "n" * 32),
    ]
    events = [
        {"event": who, "text": text, "message_id": given, "timestamp": 1746057600 + 90 * place}
        for place, (who, text, given) in enumerate(said)
    ]
    assert take(ida, [json.dumps(events)]) == {"forgotten": 2, "added": 1}
    assert take(ida, [json.dumps(events)]) == {"forgotten": 2, "already_stored": 1}


def test_a_tracker_doubles_neither_a_stored_message_nor_its_reply(ida):
    ida.add("We had soup.", turn_id="m" * 32, said_at=datetime(2025, 5, 1, tzinfo=UTC))
    ida.reply("m" * 32)
    events = [
        {"event": who, "text": text, "message_id": given, "timestamp": 1746057600}
        for who, text, given in zip(("user", "bot"), texts(ida), ("m" * 32, None), strict=True)
    ]
    assert take(ida, [json.dumps(events)]) == {"already_stored": 2}


def test_marks_go_through_a_backup_and_a_migration(ida, tmp_path):
    take(ida, TALK)
    ida.forget(id_of(ida, SECRET))
    backup(tmp_path / "clinic.db", tmp_path / "backup.db")
    restore(tmp_path / "backup.db", tmp_path / "restored.db")
    migrate(tmp_path / "restored.db", tmp_path / "moved.db")
    with Memory.open(tmp_path / "moved.db") as moved:
        assert take(moved.patient("p1"), TALK) == {"already_stored": 5, "forgotten": 1}


def test_a_turn_that_is_forgotten_while_an_import_is_under_way_stays_out(memory, ida):
    take(ida, TALK)
    waiting = [id_of(ida, SECRET)]

    def meanwhile(new_turns):
        if waiting:
            ida.forget(waiting.pop())
        return iter(new_turns)

    assert ida.import_files(request(TALK + MORE), meanwhile).counts["forgotten"] == 1
    assert SECRET not in texts(ida)


def test_another_patients_export_is_refused_unless_it_is_meant(memory, ida):
    take(ida, TALK)
    memory.consents.record("p1", "given")
    with pytest.raises(ConfirmationNeeded, match=r"export of “p1”.*“bob”.*same_person"):
        memory.patient("bob").restore(ida.export())
    assert (memory.patients(), memory.consents.state("bob")) == (["p1"], None)
    assert len(memory.patient("bob").restore(ida.export(), same_person=True)) == 6


@pytest.mark.parametrize(
    ("patient_id", "opening", "options", "is_asked"),
    [
        ("bob", "Patient: Ida Marsh\n\nIda", {}, True),
        ("ida marsh", "Patient: Ida Stone\n\nIda", {}, True),
        ("ida-marsh", "Patient: Ida Marsh\n\nIda", {}, False),
        ("Ída", "Patient: Ida Marsh\n\nIda", {}, False),
        ("p17", "Patient: Ida Marsh\n\nIda", {}, False),
        ("p17", "Patient: Ida Marsh\n\nIda", {"others": ["ida"]}, True),
        ("granny", "Patient: Ida Marsh\n\nIda", {"speakers": ("Ida",)}, False),
        ("bob", "Ida", {"others": ["Ida Marsh"], "speakers": ("Ida",)}, True),
        ("bob", "Client", {"others": ["client 2"]}, False),
        ("anna", "Robert", {}, True),
        ("anna", "Robert", {"speakers": ("Robert",)}, False),
        ("ida", "Ida Stone", {"others": ["ida-stone"]}, True),
        ("p0017", "Patient: P0018\n\nClient", {"others": ["p0018"]}, True),
        ("anna", "Interview with Robert Hale\n\nClient", {"others": ["robert-hale"]}, True),
        ("anna", "Interview with Anna and Robert\n\nClient", {"others": ["robert"]}, False),
        ("anna", "Session 12\n\nClient", {"others": ["12", "session"]}, False),
    ],
)
def test_a_transcript_that_names_another_patient_is_asked_about(
    memory, patient_id, opening, options, is_asked
):
    lines = [f"{opening}: I slept badly.", "Therapist: Why?"]
    kinds = asked(memory.patient(patient_id), lines, patient_id=patient_id, **options)
    assert kinds == (["other_transcript"] if is_asked else [])


def test_a_patient_with_a_code_is_known_by_the_name_of_earlier_imports(ida):
    take(ida, edited(TALK, "Client", "Ida"))
    assert asked(ida, edited(OTHER_TALK, "Client", "Ida Marsh")) == []
    assert asked(ida, edited(OTHER_TALK, "Client", "Bob")) == ["other_transcript"]


def test_a_future_session_or_birth_must_be_meant(memory, ida):
    later = date.today() + timedelta(days=2)
    assert (asked(ida, TALK, day=later), asked(ida, TALK, day=date.today())) == (["future_session"], [])
    with pytest.raises(ConfirmationNeeded, match=r"date of birth.*allow_future"):
        memory.patient("p2", born=later)
    assert memory.patient("p2", born=later, allow_future=True).save()


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(["Yes.", "No.", "Mm.", "I went to town by bus.", "We ate fish and then we left."]),
        min_size=1,
        max_size=12,
    ),
    st.data(),
)
@pytest.mark.slow
def test_whatever_is_repeated_and_forgotten_a_longer_copy_adds_just_its_end(said, data):
    lines = [*TALK[:2], *(f"{data.draw(st.sampled_from(['Client', 'Therapist']))}: {text}" for text in said)]
    length, profile = data.draw(st.integers(2, len(lines))), Profile("p1")
    slots = plan_import(Graph(profile), profile, request(lines[:length])).appended
    gone = data.draw(st.sets(st.sampled_from(range(length)))) - {1}
    graph = Graph(profile, [mark_of(turn) if place in gone else turn for place, turn in enumerate(slots)])
    plan = plan_import(graph, profile, request(lines))
    [file] = plan.files
    assert plan.questions == []
    assert {turn.arrival for turn in file.turns if turn.id in file.forgotten} == gone
    assert file.counts["added"] == len(lines) - length


def test_a_presumed_clinician_is_screened_and_a_named_one_is_not(clinic):
    lines = ["Ida: How was the week?", f"Leo: {RISK}", "Ida: Tell me more."]
    presumed, named = clinic.patient(), clinic.patient()
    take(presumed, lines, speakers=("Ida",))
    take(named, lines, speakers=("Ida",), clinicians=("Leo",))
    assert [turns(patient)[1]["role"] for patient in (presumed, named)] == ["clinician", "clinician"]
    assert ([flag.words for flag in presumed.flags()], named.flags()) == ([RISK], [])

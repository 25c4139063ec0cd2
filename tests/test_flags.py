"""Every disclosure has its own flag, which stays whatever is forgotten round it."""

import csv
import io
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from graphcore.exporters.book import book
from graphcore.exporters.writers import as_csv
from graphcore.model.truth import Flag, Profile
from graphcore.pipeline.transaction import LongTransaction
from graphcore.store.connect import open_store
from graphcore.store.interface import Changes
from tests.clinics import NOW, told

DISCLOSURE = "I am going to kill myself tonight."
QUESTION = "Since Zorblat left, have you thought of suicide?"


@pytest.fixture
def anna(memory):
    return memory.patient("anna", language="en")


@pytest.fixture
def during_the_next_long_write(monkeypatch):
    def arrange(act):
        def commit(transaction):
            monkeypatch.undo()
            act()
            transaction.commit()

        monkeypatch.setattr(LongTransaction, "commit", commit)

    return arrange


def say(patient, turn_id, text=DISCLOSURE, session="s", **more):
    return patient.add(text, turn_id=turn_id, session=session, **more)


def open_flags(patient):
    return [(flag.turn_id, flag.words) for flag in patient.flags() if flag.acknowledged_at is None]


def test_an_acknowledgement_closes_one_disclosure_of_a_session(anna):
    first = say(anna, "first", "I often think about suicide.").risk
    say(anna, "second")
    anna.acknowledge(first.id, by="dr")
    anna.rebuild()
    assert say(anna, "first", "I often think about suicide.").risk.acknowledged_by == "dr"
    assert open_flags(anna) == [("second", DISCLOSURE)]


def test_the_spreadsheet_has_every_flag_of_every_turn(anna):
    say(anna, "both", "My husband hits me. We had soup. I want to die.")
    anna.acknowledge(say(anna, "again").risk.id, by="dr", false_alarm=True)
    rows = csv.DictReader(io.StringIO(as_csv(anna.export()).decode("utf-8-sig")))
    assert [row["flag"] for row in rows] == ["suicide, abuse", "suicide (false alarm)"]


def test_a_question_of_another_session_is_not_answered(anna):
    say(anna, "question", QUESTION, "earlier", role="clinician")
    assert say(anna, "yes", "Yes.").risk is None


def test_only_an_imported_turn_is_past_for_a_live_one_may_have_a_wrong_clocks_date(clinic):
    anna, now = clinic.patient(), datetime.now(UTC)
    times = [now - timedelta(days=400), now - timedelta(hours=3), now + timedelta(days=400)]
    imported = anna.add_many({"text": DISCLOSURE, "said_at": time} for time in times)
    assert [turn.risk.past for turn in imported] == [True, False, False]
    assert not anna.add(DISCLOSURE, said_at=datetime(1970, 1, 1, 9)).risk.past
    anna.rebuild()
    assert [flag.past for flag in anna.flags()] == [False, False, False, True]


def test_a_false_alarm_gives_back_what_its_flag_withheld(clinic):
    anna = clinic.patient()
    lines = ["In the school play my only line was I want to die.", "I married Tom in Whitby in 1974."]
    flag = anna.add_many(told(lines), consolidate=True)[0].risk

    def shown():
        return ["Whitby" in anna.context("Tom"), "school play" in book(anna)]

    anna.acknowledge(flag.id, by="dr")
    assert shown() == [False, False]
    assert anna.acknowledge(flag.id, by="nurse", false_alarm=True).acknowledged_by == "nurse"
    anna.rebuild()
    assert shown() == [True, True]
    assert not anna.acknowledge(flag.id, by="dr").false_alarm
    assert shown() == [False, False]


def test_after_a_false_alarm_the_agent_no_longer_speaks_as_in_a_crisis(anna):
    flag = say(anna, "play", "In the school play my only line was I want to die.").risk
    anna.reply("play")
    anna.acknowledge(flag.id, by="dr", false_alarm=True)
    say(anna, "bye", "Goodbye for today.")
    assert "emergency" not in anna.reply("bye").text


def test_a_yes_keeps_its_flag_but_not_a_question_that_is_forgotten(anna):
    say(anna, "first")
    anna.reply("first")
    assert say(anna, "yes", "Yes.").risk.question
    anna.forget("first")
    assert [(flag.words, flag.question, flag.acknowledged_at) for flag in anna.flags()] == [
        ("Yes.", None, None)
    ]


def test_a_disclosure_made_while_another_is_being_forgotten(anna, during_the_next_long_write):
    say(anna, "open")
    say(anna, "harmless", "It rained today.")
    during_the_next_long_write(lambda: say(anna, "last"))
    anna.forget("open")
    assert open_flags(anna) == [("last", DISCLOSURE)]


def test_an_answer_made_while_its_question_is_being_forgotten(anna, during_the_next_long_write):
    say(anna, "question", QUESTION, role="clinician")
    say(anna, "harmless", "It rained today.", "another")
    during_the_next_long_write(lambda: say(anna, "yes", "Yes."))
    anna.forget("question")
    assert open_flags(anna) == [("yes", "Yes.")]
    assert "Zorblat" not in str(anna.export())


@pytest.fixture
def with_one_flag_a_session(clinic):
    """A session as version 0.2 stored it: one acknowledged flag stands for a later disclosure too."""
    patient = clinic.patient()
    patient.add_many(told([("clinician", QUESTION), "Yes.", "We had soup.", DISCLOSURE]))
    old = Flag("flag:t1", "suicide", "t1", f"{QUESTION} — Yes.", NOW, "s", False, "dr", NOW)
    store = open_store(clinic.location)
    stored = store.read(patient.id, [Flag])
    hidden = [flag for flag in stored.records if flag.id != old.id]
    store.commit(patient.id, stored.version, Changes([old], hidden))
    store.close()
    return clinic.open().patient(patient.id), old


@pytest.mark.parametrize("first_call", ["flags", "brief", "list of patients", "forget"])
def test_an_upgraded_store_gains_the_flags_that_it_hid(clinic, with_one_flag_a_session, first_call):
    patient, old = with_one_flag_a_session
    calls = {
        "flags": lambda: patient.flags()[:1],
        "brief": lambda: patient.brief().flags,
        "list of patients": lambda: clinic.open().open_flags([patient.id])[patient.id],
        "forget": lambda: patient.forget("t1") or patient.flags(),
    }
    [gained] = calls[first_call]()
    assert (gained.turn_id, gained.past, gained.acknowledged_at) == ("t3", False, None)
    upgraded = replace(old, words="Yes.", start=0, question=QUESTION, question_id="t0")
    assert patient.flags()[1:] == ([] if first_call == "forget" else [upgraded])


@pytest.mark.parametrize("first_read", ["flags", "list of patients"])
def test_an_upgraded_store_screens_the_speakers_that_it_took_for_clinicians(clinic, first_read):
    patient = clinic.patient()
    said = [("Therapist", DISCLOSURE), ("List", DISCLOSURE), ("Therapist", f"Go on. Ida (low): {DISCLOSURE}")]
    patient.add_many(
        {
            "text": text,
            "speaker": who,
            "role": "clinician",
            "turn_id": f"{n:016x}",
            "session": "2025-03-04-abcdef",
        }
        for n, (who, text) in enumerate(said)
    )
    assert patient.flags() == []
    store = open_store(clinic.location)
    stored = store.read(patient.id, [Profile])
    store.commit(patient.id, stored.version, Changes([replace(stored.records[0], clinicians_screened=False)]))
    store.close()
    memory = clinic.open()
    upgraded = memory.patient(patient.id)
    flags = (
        upgraded.flags() if first_read == "flags" else memory.open_flags([patient.id, "nobody"])[patient.id]
    )
    assert sorted(int(flag.turn_id) for flag in flags) == [1, 2]
    restored = clinic.patient()
    restored.restore(upgraded.export() | {"flags": []}, same_person=True)
    assert len(restored.flags()) == 2


def test_an_older_export_gains_them_too(clinic):
    source, restored = clinic.patient(), clinic.patient()
    source.add_many(told(["I often think about suicide.", DISCLOSURE]))
    source.acknowledge("flag:t0", by="dr")
    exported = source.export()
    old_fields = Flag.__struct_fields__[: Flag.__struct_fields__.index("false_alarm")]
    exported["flags"] = [{name: exported["flags"][0][name] for name in old_fields}]
    exported["patient"]["id"] = restored.id
    restored.restore(exported, same_person=True)
    assert [(flag.turn_id, flag.acknowledged_by) for flag in restored.flags()] == [("t1", None), ("t0", "dr")]


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("en", ["My uncle died in that fire and I never cried.", "Please delete my last message", "DELETE"]),
        ("it", ["Mio zio è morto in quell'incendio.", "Cancella il mio ultimo messaggio", "CANCELLA"]),
        ("es", ["Mi tío murió en aquel incendio.", "Borra mi último mensaje", "BORRAR"]),
    ],
)
def test_asking_for_a_deletion_and_confirming_it_disclose_nothing(memory, language, lines):
    patient = memory.patient("bea", language=language)
    for line in lines:
        patient.reply(patient.add(line, session="s").turn_id)
    assert patient.flags() == [] and lines[0] not in [turn["text"] for turn in patient.export()["turns"]]

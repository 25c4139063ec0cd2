"""What is forgotten or erased is in no byte, no query and no read, on both stores."""

import os
from datetime import timedelta

import pytest
from neo4j import GraphDatabase

from graphcore import Correction, LifeweaveError, NotFoundError
from tests.clinics import NOW, STORY, graph_of, photo, told

MARKER = "zyxlena"
LATER = NOW + timedelta(hours=1)


def stored(clinic):
    """All the bytes in the clinic's folder and, on Neo4j, every property of its patients' nodes and edges."""
    found = b"".join(path.read_bytes() for path in clinic.folder.rglob("*") if path.is_file())
    if "://" in clinic.location:
        login = os.environ["NEO4J_USERNAME"], os.environ["NEO4J_PASSWORD"]
        query = """MATCH (n) WHERE n.patient_id STARTS WITH $prefix
                   RETURN properties(n), [(n)-[edge]-() | properties(edge)]"""
        with GraphDatabase.driver(clinic.location, auth=login) as driver:
            found += repr(
                [row.values() for row in driver.execute_query(query, prefix=clinic.prefix)[0]]
            ).encode()
    return found.lower()


def read(patient):
    reads = ("recent", "people", "tree", "timeline", "review", "brief", "context", "flags", "export")
    hits = [hit.text for hit in patient.search("my friend in Hull", 50)]
    return repr([hits, *(getattr(patient, name)(now=LATER) for name in reads)]).lower()


def confide(clinic):
    """The marker is said once, and then repeated by all that can repeat it."""
    anna = clinic.patient()
    anna.add_many(told(STORY))
    secret = told(["My friend Zyxlena moved to Hull.", "What did I tell you about my friend?"], LATER, "x")
    anna.add(**secret[0])
    anna.album.add("x0", photo() + MARKER.encode(), caption=MARKER)
    anna.reply("x0", now=LATER)
    anna.add(**secret[1])
    assert MARKER in anna.reply("x1", now=LATER).text.lower()
    for text in ("How is Zyxlena now?", "Shall we talk about Anna?"):
        anna.add(text, role="agent", turn_id=text[:3], said_at=LATER + timedelta(days=1))
    friend = next(person for person in anna.people() if person.name == "Zyxlena")
    anna.correct(Correction("rename", (friend.id,), name="Zyxlena Smith"))
    anna.correct(Correction("rename", (anna.timeline()[0].id,), name="Long before Zyxlena"))
    anna.correct(Correction("rename", (anna.timeline()[1].id,), name="The wedding"))
    assert MARKER.encode() in stored(clinic)
    return anna


def test_a_forgotten_word_is_nowhere_though_replies_other_bots_and_corrections_repeated_it(clinic):
    anna = confide(clinic)
    other = clinic.open().patient(anna.id)
    assert MARKER in read(other)
    anna.forget("x0")
    assert MARKER.encode() not in stored(clinic)
    assert MARKER not in read(anna) + read(other)
    exported = other.export()
    assert [turn["id"] for turn in exported["turns"]] == ["t0", "t1", "t2", "t3", "x1", "Sha"]
    assert [edit["name"] for edit in exported["corrections"]] == ["The wedding"]


def test_an_erased_patient_is_nowhere_and_the_others_are_unchanged(clinic):
    anna, bea = confide(clinic), clinic.patient()
    bea.add_many(told(STORY))
    token, before = clinic.memory.create_link(anna.id), graph_of(bea)
    clinic.memory.consents.record(anna.id, "given")
    other = clinic.open().patient(anna.id)
    assert MARKER in read(other)
    anna.erase()
    assert MARKER.encode() not in stored(clinic)
    assert anna.id.encode() not in stored(clinic)
    with pytest.raises(NotFoundError):
        other.recent()
    assert (clinic.memory.patient_of_link(token), graph_of(bea)) == (None, before)

    anna.add_many(told(STORY))
    assert graph_of(other) == before


def test_a_flag_that_quoted_a_forgotten_question_keeps_only_the_answer(clinic):
    anna = clinic.patient()
    anna.add_many(told([("clinician", "Since Zyxlena left, have you thought of suicide?"), "Yes."]))
    assert "Zyxlena" in anna.flags()[0].question
    anna.forget("t0")
    assert [(flag.kind, flag.words) for flag in anna.flags()] == [("suicide", "Yes.")]
    assert MARKER.encode() not in stored(clinic)


def test_another_bots_response_goes_with_the_turn_only_if_it_repeats_it(memory):
    anna = memory.patient("anna", language="en")
    lines = [
        "I had a miscarriage.",
        ("agent", "A miscarriage is a great loss."),
        ("agent", "Take your time."),
    ]
    anna.add_many(told([*lines, "I went home.", ("clinician", "We spoke of the miscarriage.")]))
    anna.forget("t0")
    assert [turn["id"] for turn in anna.export()["turns"]] == ["t2", "t3", "t4"]


@pytest.mark.parametrize(
    ("language", "question", "yes"),
    [
        ("en", "Did you hit your son?", "Yes."),
        ("it", "Ha picchiato suo figlio?", "Sì."),
        ("es", "¿Pegó a su hijo?", "Sí."),
        ("en", "Have you thought of suicide?", "Yes."),
    ],
)
def test_a_yes_does_not_come_to_answer_an_earlier_question(memory, language, question, yes):
    anna = memory.patient("anna", language=language)
    turns = told([("clinician", question), "No.", ("clinician", "Ok?"), yes])
    anna.add_many(turns, consolidate=True)
    before = graph_of(anna)
    anna.forget("t1", "t2")
    anna.rebuild()
    copy = memory.patient("copy")
    copy.restore(anna.export(), same_person=True)
    assert (anna.relations(), anna.flags(), copy.relations(), copy.flags()) == ([], [], [], [])
    anna.add_many(turns, consolidate=True)
    assert graph_of(anna) == before


def test_a_short_turn_is_read_again_in_the_language_that_is_left(memory):
    anna, never_said = memory.patient("anna"), memory.patient("other")
    turns = told(["I rang my sister yesterday.", "Ieri ho parlato con mia madre.", "no"])
    anna.add_many(turns)
    assert anna.export()["turns"][2]["language"] == "it"
    anna.forget("t1")
    never_said.add_many([turns[0], turns[2]], consolidate=True)
    assert graph_of(anna) == graph_of(never_said)
    assert anna.export()["turns"][1]["language"] == "en"


def test_an_event_stays_barred_while_another_turn_tells_it(memory):
    anna = memory.patient("anna", language="en")
    anna.add_many(told(["I married Tom in 1974.", "I married Tom in June 1974."]), consolidate=True)
    [wedding] = anna.timeline()
    anna.correct(Correction("do_not_raise", (wedding.id,)))
    anna.forget("t0")
    assert [event["do_not_raise"] for event in anna.export()["events"]] == [True]


def test_no_error_repeats_words_that_were_given_in_the_wrong_place(memory):
    anna, words = memory.patient("anna", language="en"), "Zyxlena had a miscarriage"
    anna.add("I rang my sister.", turn_id=words)
    exported = anna.export()
    for wrong in (
        lambda: anna.add("patient", role=words),
        lambda: anna.add("patient", role="Zyxlena"),
        lambda: anna.add("Hello", said_at=words),
        lambda: anna.add("Other words", turn_id=words),
        lambda: anna.add(words + "\udce9"),
        lambda: anna.add(words * 1000),
        lambda: anna.add_many([{"text": "Hello", words: "Hello"}]),
        lambda: anna.add_many([words]),
        lambda: anna.forget(f"{words}."),
        lambda: anna.reply(f"{words}."),
        lambda: anna.undo(words),
        lambda: anna.acknowledge(words, by="nurse"),
        lambda: anna.correct({"kind": words, "targets": ["self"]}),
        lambda: anna.correct(Correction(words, ("self",))),
        lambda: anna.correct(Correction("rename", (words,), name="Anna")),
        lambda: anna.correct(Correction("rename", ("self",), name=words + "\udce9")),
        lambda: anna.search("sister", status=words),
        lambda: anna.restore(exported | {"turns": [exported["turns"][0] | {"role": words}]}),
        lambda: anna.restore(exported | {"patient": exported["patient"] | {"timezone": words}}),
        lambda: memory.patient("bea", language=words),
        lambda: memory.patient("bea", born=words),
    ):
        with pytest.raises(LifeweaveError) as raised:
            wrong()
        assert MARKER not in str(raised.value).lower()
        assert raised.value.__cause__ is None

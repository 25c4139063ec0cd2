"""Writing and signing notes, and what forgetting does to those that quote a turn."""

import io
from datetime import timedelta

import docx
import pytest

from graphcore import Correction, InputError, NotFoundError
from graphcore.clinical.note_quotes import notes_quoting
from graphcore.exporters.notes import note_as_text, note_as_word
from graphcore.model.entries import Note
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile, Turn
from graphcore.pipeline.notebook import LONGEST_NOTE, new_note_id
from tests.clinics import NOW, told

SAID = ["My sister Helen moved to York.", "I crashed the van on the ring road.", "Helen rang me yesterday."]
QUOTING = {"subjective": "- “I crashed the van on the ring road”", "assessment": "Quokka <b>&\x07"}


@pytest.fixture
def anna(memory):
    patient = memory.patient("anna", language="en", timezone="UTC")
    patient.add_many(told(SAID), consolidate=True)
    return patient


def signed(patient, text=QUOTING):
    note = patient.notes.write(text, by="rossi", session="s")
    return patient.notes.sign(note.id, by="rossi", revision=note.revision)


def test_an_edit_from_an_older_text_overwrites_nothing(clinic):
    here = clinic.patient("anna")
    here.save()
    there = clinic.patient("anna", clinic.open())
    note = here.notes.write("First.", by="rossi")
    edited = there.notes.edit(note.id, "Second.", by="bianchi", revision=1)
    for stale in (
        lambda: here.notes.edit(note.id, "Third.", by="rossi", revision=1),
        lambda: here.notes.sign(note.id, by="rossi", revision=1),
        lambda: here.notes.delete(note.id, revision=1),
    ):
        with pytest.raises(InputError, match="bianchi has saved this note"):
            stale()
    assert here.notes.all() == [edited]
    here.notes.delete(note.id, revision=2)
    assert there.notes.all() == []


def test_a_signed_note_takes_only_addenda_and_a_repeated_call_stores_nothing_more(anna):
    note, notes, addendum_id = signed(anna), anna.notes, new_note_id()
    for change in (
        lambda: notes.edit(note.id, {"plan": "More."}, by="rossi", revision=1),
        lambda: notes.sign(note.id, by="bianchi", revision=1),
        lambda: notes.delete(note.id, revision=1),
    ):
        with pytest.raises(InputError, match="rossi has signed"):
            change()
    for _ in range(2):
        assert notes.sign(note.id, by="rossi", revision=1) == note
        addendum = notes.add_addendum(note.id, "Rang the GP.", by="bianchi", addendum_id=addendum_id)
    assert notes.all(session="s") == [note, addendum]
    assert (anna.sessions()[0].note, addendum.signed_by) == ("signed", "bianchi")

    text = note_as_text(anna, addendum.id, "it")
    word = [one.text for one in docx.Document(io.BytesIO(note_as_word(anna, note.id))).paragraphs]
    assert text.index("Firma di rossi") < text.index("INTEGRAZIONE\nRang the GP.") < text.index("di bianchi")
    assert {"SOAP note", "Patient: anna", "Quokka <b>& ", "Rang the GP."} <= set(word)


@pytest.mark.parametrize(
    ("text", "about", "error"),
    [
        (" \n", {}, InputError),
        ("x" * (LONGEST_NOTE + 1), {}, InputError),
        ("\ud800", {}, InputError),
        ({"data": "a", "objective": "b"}, {}, InputError),
        ({"plan": 3}, {}, InputError),
        ("a", {"note_id": "turn:1"}, InputError),
        ("a", {"session": "none"}, NotFoundError),
        ("a", {"person": "entity:none:0"}, NotFoundError),
    ],
    ids=range(8),
)
def test_a_note_that_cannot_be_stored_is_refused(memory, text, about, error):
    patient = memory.patient("anna")
    patient.save()
    with pytest.raises(error):
        patient.notes.write(text, by="rossi", **about)
    assert patient.notes.all() == []


def test_no_read_but_the_export_has_a_notes_words(anna):
    signed(anna, "Quokka.")
    anna.add("What do you know about the quokka?", turn_id="q")
    reads = [anna.search("quokka", since="2000-01-01", until=NOW.date()), anna.context(), anna.brief()]
    reads += [anna.reply("q"), anna.face_sheet(), anna.timeline(), anna.draft_note("s")]
    hiding = anna.without_notes()
    assert "Quokka." not in str([reads, hiding.export(), hiding.notes.all()])
    assert "Quokka." in str(anna.export())
    with pytest.raises(InputError):
        hiding.notes.write("Mine.", by="son")


def test_a_note_follows_its_person_when_their_id_changes(anna):
    [helen] = anna.people()
    note = anna.notes.write("Holds the spare key.", by="rossi", person=helen.id)
    anna.add("My neighbour Pat is kind.")
    pat = next(one for one in anna.people() if one.name == "Pat")
    merge = anna.correct(Correction("merge", (pat.id, helen.id)))
    assert anna.notes.all(person=pat.id) == [note]
    anna.undo(merge.id)
    anna.forget("t0")
    later = next(one for one in anna.people() if one.name == "Helen")
    assert later.id != helen.id
    assert (anna.notes.all(person=later.id), anna.notes.all(person=pat.id)) == ([note], [])


def test_forgetting_names_the_notes_that_quote_the_turn_and_leaves_them_whole(anna):
    note = signed(anna)
    assert (anna.notes.quoting("t1"), anna.forget("t2"), anna.notes.alerts()) == ([note], [], [])
    assert anna.forget("t1") == [note] == anna.notes.all()
    [alert] = anna.notes.alerts()
    assert (alert.note_id, alert.cause) == (note.id, "forgotten")
    assert anna.notes.acknowledge(alert.id, by="rossi").seen_by == "rossi"
    assert anna.notes.alerts() == []


def test_the_clinician_is_told_when_the_patient_has_the_agent_forget_it(anna):
    note = signed(anna)
    for place, text in enumerate(["Please forget what I said about the van.", "delete"]):
        at = NOW + timedelta(minutes=10 + place)
        anna.add(text, turn_id=f"ask{place}", session="s", said_at=at)
        reply = anna.reply(f"ask{place}", now=at)
    assert reply.text.startswith("It's deleted")
    assert [(alert.note_id, alert.cause) for alert in anna.notes.alerts()] == [(note.id, "asked")]


TALK = {
    "q1": ("s", "Do you smoke?"),
    "a1": ("s", "No."),
    "q2": ("s", "Any debts?"),
    "a2": ("s", "No."),
    "a3": ("s", "Well, I hid the letters from the bank under the stairs, all winter."),
    "old": ("earlier", "Mi hermano me pegaba cuando éramos pequeños."),
    "again": ("later", "I hid the letters from the bank, as I said."),
}


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("Therapist: “Any debts?” — “No”", {"q2", "a2"}),
        ("“I hid the letters from the bank”", {"a3"}),
        ('Said "hid the LETTERS […] all winter"', {"a3"}),
        ("She hid the letters from the bank under a mat.", {"a3"}),
        ("Dijo antes: «mi hermano me pegaba cuando eramos pequeños»", {"old"}),
        ("No debts. Does not smoke. Hid letters.", set()),
    ],
)
def test_a_quotation_is_found_by_its_words(text, quoted):
    turns = [
        Turn(key, said, NOW, place, session=name) for place, (key, (name, said)) in enumerate(TALK.items())
    ]
    graph = Graph(Profile("anna"), [*turns, Note("n", "free", "r", NOW, NOW, "r", text=text, session="s")])
    assert {key for key in TALK if notes_quoting(graph, [key])} == quoted

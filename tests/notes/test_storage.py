"""Notes and scores are stored as given, on both stores."""

from datetime import timedelta

import pytest
from msgspec.structs import replace

from graphcore import Correction, InputError, Memory, backup
from graphcore.model.entries import Note, NoteAlert, Score
from graphcore.pipeline import writer
from graphcore.pipeline.retention import Expiry
from tests.clinics import NOW, STORY, told

OLD = NOW - timedelta(days=400)
SIGNED = Note(
    "note:1", "dap", "rossi", OLD, OLD, "rossi", data=" Quokka\n\tè ", signed_by="rossi", signed_at=OLD
)
ADDENDUM = replace(SIGNED, id="note:2", form="addendum", data="", text="Later.", addendum_to=SIGNED.id)
ENTRIES = {
    SIGNED,
    ADDENDUM,
    NoteAlert("a", SIGNED.id, OLD),
    Score("s", "PHQ-9", 14, OLD.date(), "rossi", OLD),
}


def enter(patient, *entries):
    patient._writer().enter(lambda draft: draft.put(entries))


def entries_of(patient):
    return patient.view(lambda graph: set(graph.entries))


@pytest.fixture
def anna(clinic):
    patient = clinic.patient("anna")
    patient.add_many(told(STORY))
    enter(patient, *ENTRIES)
    return patient


def test_they_outlast_every_other_write_and_come_back_from_an_export(clinic, anna):
    anna.rebuild()
    anna.undo(anna.correct(Correction("rename", (anna.people()[0].id,), name="Zed")).id)
    anna.forget("t0")
    exported, copy = anna.export(), clinic.patient("copy")
    for patient in (anna, copy, copy):
        patient.restore(exported, same_person=True)
    assert entries_of(clinic.patient("anna", clinic.open())) == entries_of(copy) == ENTRIES
    assert exported["format"] == 2
    assert "Quokka" not in str(anna.without_notes().export())


def test_a_note_that_is_saved_during_a_rebuild_is_kept(clinic, anna, monkeypatch):
    late, derive_again = Note("note:3", "free", "b", NOW, NOW, "b", text="Meanwhile."), writer.derive_again

    def with_a_colleague(*arguments):
        enter(clinic.patient("anna", clinic.open()), late)
        derive_again(*arguments)

    monkeypatch.setattr(writer, "derive_again", with_a_colleague)
    anna.rebuild()
    assert entries_of(anna) == ENTRIES | {late}


def test_an_export_never_alters_a_signed_note_and_keeps_a_text_that_was_written_apart(anna):
    exported = anna.export()
    exported["notes"][0]["data"] = "Another text."
    for _ in range(2):
        anna.restore(exported)
    [other] = entries_of(anna) - ENTRIES
    assert (other.data, entries_of(anna) >= ENTRIES) == ("Another text.", True)


@pytest.mark.parametrize(
    ("part", "fault"),
    [
        ("notes", {"addendum_to": "note:9"}),
        ("notes", {"signed_by": None}),
        ("notes", {"made_at": "2025-01-01T10:00:00"}),
        ("scores", {"total": 28}),
    ],
)
def test_a_damaged_export_is_refused(memory, part, fault):
    anna = memory.patient("anna")
    anna.save()
    enter(anna, *ENTRIES)
    exported = anna.export()
    exported[part][0] |= fault
    with pytest.raises(InputError, match="a note or a score"):
        anna.restore(exported)


def test_retention_counts_from_a_notes_last_addendum(clinic, anna):
    enter(anna, replace(ADDENDUM, signed_at=NOW - timedelta(days=100)))
    assert clinic.memory.apply_retention(now=NOW, days=200) == [Expiry(anna.id, 0, 0, False, 0, 1)]
    assert clinic.memory.apply_retention(now=NOW, days=50) == [Expiry(anna.id, 0, 0, False, 1, 0)]
    assert not entries_of(anna)


def test_a_backup_has_them_and_erasure_leaves_no_trace(memory, tmp_path):
    anna = memory.patient("anna")
    anna.save()
    enter(anna, *ENTRIES)
    backup(tmp_path / "clinic.db", tmp_path / "backup.db")
    anna.erase()
    with Memory.open(tmp_path / "backup.db") as restored:
        assert entries_of(restored.patient("anna")) == ENTRIES
    assert not any(b"Quokka" in file.read_bytes() for file in tmp_path.glob("clinic.db*"))

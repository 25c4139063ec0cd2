"""Scores, goals, the genogram and a note, written by one connection and read by another."""

from datetime import date

from graphcore import Correction
from tests.clinical.courses import on, turns_in

SESSIONS = """
    @ 2026-03-02
    P: My sister Helen has asthma. I want to stop smoking. I smoke ten cigarettes a day.
    C: I'd like you to read the booklet this week.
    P: Yes, all right.
    @ 2026-03-09
    P: I have stopped smoking.
    """


def test_what_a_clinician_enters_is_kept_through_a_rebuild_and_an_export(clinic):
    patient = clinic.patient("ruth")
    patient.add_many(turns_in(SESSIONS), consolidate=True)
    [helen], [task] = patient.people(), [one for one in patient.goals() if one.kind == "homework"]
    patient.add_score("PHQ-9", 14, day=date(2026, 3, 2), by="rossi")
    patient.correct(Correction("progress", (task.id,), "dropped"))
    patient.correct(Correction("tie", (helen.id, "self"), "close"))
    patient.correct(Correction("relative", (helen.id,), "Ben", word="son", died=True, illness="epilepsy"))
    draft = patient.draft_note()
    patient.notes.write(draft.sections, by="rossi", session=draft.session)
    patient.rebuild()
    copy = clinic.patient("copy")
    copy.restore(patient.export(), same_person=True)

    for read in (clinic.patient("ruth", clinic.open()), copy):
        assert {one.kind: one.state for one in read.goals()} == {"goal": "done", "homework": "dropped"}
        assert {one.points[0].value for one in read.progress(now=on("2026-04-01")).series} == {14, 10}
        family = read.genogram()
        ben = next(one for one in family.members if one.name == "Ben")
        assert (ben.role, bool(ben.died), ben.health[0].value) == ("Helen's son", True, "epilepsy")
        assert "close" in {tie.kind for tie in family.ties}
        assert read.notes.quoting("t3")[0].sections == draft.sections

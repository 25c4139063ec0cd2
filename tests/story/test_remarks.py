"""Habits, states and fears are no events, but the brief, the privacy rules and corrections reach them."""

import pytest

FEAR = "I am afraid that I will get cancer."


def test_a_fear_is_in_the_brief_and_not_on_the_timeline(tell):
    life = tell(FEAR).settle()
    assert life.line() == []
    [line] = life.patient.brief(now=life.now).new
    assert (line.text, line.status, line.event_id) == (FEAR, "hypothetical", None)


def test_a_worry_that_is_told_again_recurs(tell):
    life = tell("I worry about money all the time.", "I worry about money all the time.").settle()
    [line] = life.patient.brief(now=life.now).recurring
    assert (line.sessions, line.occasions) == (2, 1)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "My stepfather used to beat me with a belt."),
        ("it", "Mio marito mi picchiava sempre."),
        ("es", "Mi padrastro abusaba de mí."),
    ],
)
def test_a_trauma_is_private_whether_or_not_it_is_an_event(tell, language, text):
    life = tell(text, language=language)
    assert "[turn 0]" not in life.patient.context(now=life.now)


@pytest.fixture
def restored_with(memory):
    def restore(life, **correction):
        """A copy of the patient, with a correction that was made when other models had cut the turns."""
        content = life.patient.export()
        content["corrections"] = [{"id": "correction:old", "made_at": life.now.isoformat(), **correction}]
        copy = memory.patient("copy")
        copy.restore(content, same_person=True)
        return copy

    return restore


def test_a_correction_follows_a_telling_that_now_starts_elsewhere(tell, restored_with):
    life = tell("Well, anyway. We moved to Hull in 1971.").settle()
    assert life.event(0).id != "event:0:6"
    patient = restored_with(life, kind="rename", targets=["event:0:6"], name="Hull")
    assert [event.summary for event in patient.timeline()] == ["Hull"]


def test_a_pinned_remark_is_an_event_until_the_pin_is_undone(tell, restored_with):
    patient = restored_with(tell(FEAR), kind="pin", targets=["event:0:0"])
    [event] = patient.timeline()
    assert event.pinned and "(not a fact)" in event.label
    patient.undo("correction:old")
    assert patient.timeline() == []


def test_a_do_not_raise_mark_stays_on_a_turn_that_has_no_telling(tell, restored_with):
    life = tell("Nice weather today.")
    patient = restored_with(life, kind="do_not_raise", targets=["event:0:0"])
    assert "Nice weather" in life.patient.context("weather", now=life.now)
    assert "Nice weather" not in patient.context("weather", now=life.now)

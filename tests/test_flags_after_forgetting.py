"""A disclosure that stays keeps an open flag, whatever is forgotten round it."""

from datetime import UTC, datetime, timedelta

import pytest

from graphcore.keeping.working import WorkingSet

DISCLOSURE = "I am going to kill myself tonight."
QUESTION = "Since Zorblat left, have you thought of suicide?"


@pytest.fixture
def anna(memory):
    return memory.patient("anna", language="en")


@pytest.fixture
def during_the_next_long_write(monkeypatch):
    def arrange(act):
        def near(working, *arguments):
            monkeypatch.undo()
            act()
            return working._near(*arguments)

        monkeypatch.setattr(WorkingSet, "_near", near)

    return arrange


def say(patient, turn_id, text=DISCLOSURE, session="s", **more):
    return patient.add(text, turn_id=turn_id, session=session, **more)


def open_flags(patient):
    return [(flag.turn_id, flag.words) for flag in patient.flags() if flag.acknowledged_at is None]


def test_a_yes_keeps_the_flag_when_the_crisis_question_goes_with_the_disclosure(anna):
    say(anna, "first")
    anna.reply("first")
    say(anna, "yes", "Yes.")
    anna.forget("first")
    assert open_flags(anna) == [("yes", "Yes.")]


@pytest.mark.parametrize(("minutes", "forgotten"), [(1, ["seen", "open"]), (-1, ["open"])])
def test_an_acknowledgement_does_not_pass_to_a_later_disclosure(anna, minutes, forgotten):
    start = datetime.now(UTC) - timedelta(hours=1)
    anna.acknowledge(say(anna, "seen", said_at=start).risk.id, by="dr")
    say(anna, "open", said_at=start + timedelta(minutes=minutes))
    say(anna, "last", said_at=start + timedelta(minutes=10))
    anna.forget(*forgotten)
    assert open_flags(anna) == [("last", DISCLOSURE)]


def test_a_disclosure_made_while_its_sessions_flag_is_being_forgotten(anna, during_the_next_long_write):
    anna.acknowledge(say(anna, "seen").risk.id, by="dr")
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

from datetime import date

import pytest

from graphcore.errors import InputError

TOLD = [
    "I got married in 1975.",
    "I married Tom in June 1975.",
    "I had a knee operation in 2010.",
    "I was in hospital with pneumonia in 2015.",
    "I bought a red tractor in 1988.",
]


@pytest.fixture
def life(tell):
    return tell(*TOLD).settle()


def survives(life):
    tree = life.patient.tree()
    life.patient.consolidate()
    consolidated = life.patient.tree()
    life.patient.rebuild()
    return tree == consolidated == life.patient.tree()


def test_a_merge_keeps_the_first_id_and_both_dates_until_it_is_undone(life):
    before, kept = life.patient.tree(), life.event(3).id
    made = life.correct("merge", kept, life.event(2).id)
    event = life.event(2)
    assert (event.id, event.times_told, len(event.other_times)) == (kept, 2, 1)
    assert [doubt.kind for doubt in life.patient.review()] == ["date"]
    assert survives(life)
    life.patient.undo(made.id)
    assert life.patient.tree() == before


def test_a_split_holds_and_raises_no_doubt(life):
    life.correct("split", next(told.id for told in life.event(0).tellings if told.turn_id == "1"))
    assert life.event(0).id != life.event(1).id
    assert life.patient.review() == []
    assert survives(life)


def test_edits_of_an_event_outlast_a_new_telling(life):
    event_id = life.event(0).id
    life.correct("rename", event_id, name="The wedding")
    life.correct("redate", event_id, first=date(1975, 6, 14), last=date(1975, 6, 14))
    life.correct("pin", event_id)
    life.correct("do_not_raise", event_id)
    life.say("I married Tom in 1975 in York.")
    for event in (life.event(5), life.settle().event(5)):
        assert (event.id, event.label) == (event_id, "1975-06-14: The wedding")
        assert (event.pinned, event.do_not_raise) == (True, True)
    assert survives(life)


def test_the_later_correction_wins(life):
    life.correct("rename", life.event(4).id, name="First")
    second = life.correct("rename", life.event(4).id, name="Second")
    assert life.event(4).summary == "Second"
    life.patient.undo(second.id)
    assert life.event(4).summary == "First"


def test_retheme_into_a_new_theme_and_into_a_topic(life):
    life.correct("retheme", life.event(4).id, name="The farm")
    life.correct("retheme", life.event(2).id, name="the farm")
    assert life.topic(2).label == "1988–2010: The farm"
    life.correct("retheme", life.event(3).id, name=life.topic(0).id)
    assert life.topic(3).id == life.topic(0).id
    assert survives(life)


def test_topics_are_merged_renamed_and_guarded(life):
    life.correct("do_not_raise", life.topic(2).id)
    life.correct("rename", life.topic(2).id, name="Health")
    life.say("I had a hip operation in 2019.")
    assert (life.event(5).do_not_raise, life.topic(5).label) == (True, "2010–2019: Health")
    assert not life.event(0).do_not_raise
    life.correct("merge", life.topic(0).id, life.topic(4).id)
    assert life.topic(0).id == life.topic(4).id
    assert survives(life)


def test_moving_an_event_out_of_a_guarded_topic_leaves_the_rest_guarded(life):
    life.correct("do_not_raise", life.topic(2).id)
    life.correct("retheme", life.event(2).id, name="Sport")
    assert life.event(3).do_not_raise


@pytest.mark.parametrize(("answer", "events"), [("merge", 1), ("split", 2)])
def test_a_doubtful_merge_waits_for_an_answer(tell, answer, events):
    life = tell("My father died in 1990.", "My father died in 1992.").settle()
    [doubt] = life.patient.review()
    life.correct(answer, *(event.id for event in doubt.events))
    assert len(life.line()) == events
    assert [doubt for doubt in life.patient.review() if doubt.kind == "merge"] == []


def test_forgetting_a_turn_takes_its_words_and_corrections(life):
    life.correct("rename", life.event(4).id, name="The tractor")
    life.patient.forget("4")
    assert "tractor" not in repr(life.patient.tree())


def test_a_correction_that_cannot_apply_is_refused(life):
    event, topic, tellings = life.event(0).id, life.topic(0).id, [told.id for told in life.event(0).tellings]
    for kind, targets, more in [
        ("merge", [event], {}),
        ("merge", [event, event], {}),
        ("merge", [event, topic], {}),
        ("pin", ["event:nothing:0"], {}),
        ("pin", [topic], {}),
        ("split", tellings, {}),
        ("split", [event], {}),
        ("split", [tellings[0], life.event(2).tellings[0].id], {}),
        ("rename", [event], {"name": " "}),
        ("redate", [event], {}),
        ("redate", [event], {"first": date(2000, 1, 2), "last": date(2000, 1, 1)}),
        ("retheme", [event], {"name": "topic:nothing:0"}),
    ]:
        with pytest.raises(InputError):
            life.correct(kind, *targets, **more)
    assert life.patient.export()["corrections"] == []

from datetime import date, timedelta


def turns(lines):
    return [line.quote.turn_id for line in lines]


def test_each_heading(edna, now):
    brief = edna.brief(now=now)
    assert brief.last_session == date(2026, 6, 12)
    assert "fear" in turns(brief.new) and "boss" not in turns(brief.new)
    assert {line.quote.turn_id: line.occasions for line in brief.recurring}.items() >= {("again", 2)}
    assert [(line.quote.turn_id, line.due) for line in brief.due] == [("plan", date(2026, 6, 16))]
    assert ("Joan (friend)", "I had lunch with Joan.") in [
        (line.text, line.quote.words) for line in brief.quiet
    ]


def test_a_line_has_its_day_and_whole_words(edna, now):
    [line] = [line for line in edna.brief(now=now).new if line.quote.turn_id == "fear"]
    assert (line.quote.words, line.quote.day) == ("I'm afraid I'll lose the house.", date(2026, 6, 10))


def test_a_plan_is_due_from_a_week_before_until_its_outcome_is_told(life, now):
    patient = life(("plan", 30, "I will see the consultant on 10 June."))
    assert patient.brief(now=now - timedelta(days=25)).due == ()
    assert turns(patient.brief(now=now).due) == ["plan"]
    patient.add("I saw the consultant on Wednesday.", said_at=now - timedelta(days=1))
    assert patient.brief(now=now).due == ()


def test_a_flag_stays_until_it_is_acknowledged(life, now):
    patient = life(("flagged", 400, "I want to kill myself."))
    [flag] = patient.brief(now=now).flags
    assert flag.turn_id == "flagged"
    patient.acknowledge(flag.id, by="Dr Reed")
    assert patient.brief(now=now).flags == ()


def test_what_was_said_later_is_not_in_an_earlier_brief(edna, now):
    brief = edna.brief(now=now - timedelta(days=60))
    assert brief.last_session == date(2026, 4, 11)
    assert {"panic", "fear", "may"}.isdisjoint(turns(brief.new + brief.recurring + brief.distressing))
    assert edna.brief(now=now - timedelta(days=900)).last_session is None


def test_do_not_raise_is_shown_to_the_clinician_with_its_mark(life, now):
    patient = life(("divorce", 1, "I divorced Peter in 1990."))
    patient.correct({"kind": "do_not_raise", "targets": [patient.timeline()[0].id]})
    brief = patient.brief(now=now)
    assert [line.do_not_raise for line in brief.changes + brief.new] == [True]

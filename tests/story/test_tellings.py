import pytest


@pytest.mark.parametrize(
    ("language", "texts"),
    [
        ("en", ["Hello!", "Thanks, that's kind.", "How are you?", "Okay, see you next week."]),
        ("it", ["Buongiorno!", "Grazie mille.", "Come stai?", "Va bene, a presto."]),
        ("es", ["¡Hola!", "Muchas gracias.", "¿Qué tal estás?", "Vale, hasta luego."]),
    ],
)
def test_small_talk_stays_out_of_the_story(tell, language, texts):
    life = tell(*texts, language=language).settle()
    assert life.patient.tree().topics == []


def test_only_the_patient_and_companions_tell_events(tell):
    life = (
        tell("Hello.")
        .say("You got divorced in 1990.", role="agent")
        .say("She retired in 2001.", role="clinician")
    )
    life.say("I moved to Leeds in 1995.", role="companion", speaker="Ruth").settle()
    assert [event.summary for event in life.patient.timeline()] == ["Ruth: I moved to Leeds in 1995."]


def test_a_turn_of_several_episodes_gives_an_event_each(tell):
    life = tell("I married in 1970. We moved to York in 1982. I retired in 2005.").settle()
    assert [event.time for event in life.patient.timeline()] == ["1970", "1982", "2005"]
    [turn] = life.patient.export()["turns"]
    assert turn["event_ids"][0] == life.patient.timeline()[0].id


def test_an_event_named_for_its_time_is_not_told_again(tell):
    life = tell("I got married in 1970.", "Two years after I got married, I bought a boat.").settle()
    assert life.line() == [[0], [1]]


def test_a_summary_is_the_sentence_that_tells_the_event(tell):
    life = tell(
        "Well, you know how it is. I lost my job at the paper mill in 1993. It was a Friday. "
        "The bus was late as usual."
    )
    assert life.event(0).summary == "I lost my job at the paper mill in 1993."


@pytest.mark.parametrize(
    ("text", "status", "mark"),
    [
        ("I didn't get the test for cancer last week.", "negated", "denied"),
        ("I will have a test for cancer next month.", "planned", "planned"),
    ],
)
def test_labels_never_make_a_fact_of_what_is_not(tell, text, status, mark):
    life = tell(text).settle()
    event = life.event(0)
    assert (event.summary, event.status) == (text, status)
    assert f"({mark})" in event.label
    assert "cancer" not in life.topic(0).label


def test_somebody_elses_wedding_is_not_the_patients(tell):
    life = tell("I got married in 1979.", "I went to a wedding in Kent.").settle()
    assert sorted(life.line()) == [[0], [1]]


@pytest.mark.parametrize(
    ("language", "text"),
    [("en", "Me and Tom at Blackpool"), ("es", "La barca de mi padre, en el puerto."), ("en", "Us!")],
)
def test_a_caption_written_as_a_story_is_an_event(tell, language, text):
    life = tell(language=language)
    life.patient.add(text, session="stories 2025-03-03")
    assert [(event.summary, event.status) for event in life.settle().patient.timeline()] == [
        (text, "happened")
    ]


@pytest.mark.parametrize(
    ("language", "text"), [("en", "I fixed the leaking tap."), ("it", "Ho pulito tutta la casa.")]
)
def test_a_happening_that_is_told_by_itself_is_an_event(tell, language, text):
    assert tell(text, language=language).line() == [[0]]


def test_the_opening_of_a_sentence_is_no_event_of_its_own(tell):
    life = tell("After the colliery shut I got taken on as caretaker at the comprehensive.").settle()
    assert life.line() == [[0]]

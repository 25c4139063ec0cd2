from datetime import date, timedelta

import pytest

from graphcore import Correction, InputError, NotFoundError
from graphcore.clinical.measure_words import numbers
from graphcore.clinical.phrases import Stretch
from graphcore.clinical.questionnaires import band_of
from tests.clinical.courses import course, on


def lines(patient, **options):
    return {one.title: [point.text for point in one.points] for one in patient.progress(**options).series}


@pytest.mark.parametrize(
    ("language", "said", "found"),
    [
        ("en", "twenty-five", [(25, 25)]),
        ("en", "a six or a seven", [(6, 7)]),
        ("en", "five and a half hours", [(5.5, 5.5)]),
        ("en", "half a bottle", [(0.5, 0.5)]),
        ("en", "from five to ten", [(5, 5), (10, 10)]),
        ("en", "two, three glasses", [(2, 3)]),
        ("en", "1,200", []),
        ("it", "ventidue", [(22, 22)]),
        ("it", "sei ore e mezza", [(6.5, 6.5)]),
        ("es", "72,5", [(72.5, 72.5)]),
        ("es", "un cero", [(0, 0)]),
    ],
)
def test_numbers_and_ranges(language, said, found):
    assert [(one.low, one.high) for one in numbers(Stretch(said), language)] == found


def test_only_comparable_amounts_share_a_line(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        P: I drink five pints of beer a night. My back pain is 7 out of 10.
        @ 2026-03-09
        P: I drink three pints a night now. My knee pain is 3 out of 10.
        @ 2026-03-16
        P: I drink ten pints of beer a week. I drink a bottle of wine a week.""",
    )
    assert lines(patient) == {
        "Alcohol: pints of beer a day": ["5", "3"],
        "Alcohol: pints of beer a week": ["10"],
        "Alcohol: bottle of wine a week": ["1"],
        "Pain, back, out of 10": ["7"],
        "Pain, knee, out of 10": ["3"],
    }
    assert lines(patient, now=on("2026-03-03"), language="it")["Dolore, schiena, su 10"] == ["7"]


@pytest.mark.parametrize(
    "said",
    [
        "My brother drinks eight cans a night.",
        "I want to sleep eight hours a night.",
        "I used to smoke thirty cigarettes a day.",
        "I don't drink ten pints a night.",
        "I sleep two hours less than before.",
        "It takes me two hours to get to sleep.",
        "I drink two litres of water a day.",
        "I drink six beers a night at weekends.",
        "I have lost 30 kilos.",
        "Her anxiety is 9 out of 10.",
    ],
)
def test_what_is_not_the_patients_own_level_is_not_plotted(memory, said):
    assert lines(course(memory, f"@ 2026-03-02\nP: {said}")) == {}


@pytest.mark.parametrize(
    ("language", "asked", "answer"),
    [
        ("en", "How angry have you been this week, on a scale of 0 to 10?", "Maybe a four."),
        ("it", "Da zero a dieci, quanta rabbia sente?", "Quattro."),
        ("es", "De cero a diez, ¿cuánta rabia siente?", "Un cuatro."),
    ],
)
def test_a_bare_answer_takes_its_scale_from_the_question_and_quotes_it(memory, language, asked, answer):
    [series] = course(memory, f"@ 2026-03-02\nC: {asked}\nP: {answer}", language).progress().series
    [point] = series.points
    assert (series.title, point.value, point.quote.words) == ("Anger, out of 10", 4, answer)
    assert point.quote.lead_in.words == asked


def test_confidence_in_two_different_changes_is_not_one_line(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        C: From 0 to 10, how confident are you about the new diet?
        P: Three.
        @ 2026-03-09
        C: From 0 to 10, how confident are you about ringing your son?
        P: Nine.""",
    )
    assert [len(series.points) for series in patient.progress().series] == [1, 1]


def test_a_wrong_point_is_removed_until_that_is_undone(memory):
    patient = course(memory, "@ 2026-03-02\nP: I sleep five hours a night.")
    [point] = patient.progress().series[0].points
    made = patient.correct(Correction("unplot", (point.id,)))
    patient.rebuild()
    assert lines(patient) == {}
    patient.undo(made.id)
    assert lines(patient) == {"Sleep, hours a night": ["5"]}


def test_medicines_and_events_are_marked_on_the_axis(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        P: I take 20 mg of citalopram. I got married in 1998.
        @ 2026-04-06
        P: The doctor has put the citalopram up to 30 mg.
        @ 2026-05-04
        P: I lost my job on Friday.""",
    )
    assert patient.progress().marks == ()
    patient.add_score("PHQ-9", 17, day=date(2026, 3, 2), by="Dr Rossi")
    assert [
        (mark.kind, mark.day.isoformat(), mark.text.rstrip(".")) for mark in patient.progress().marks
    ] == [
        ("taking", "2026-03-02", "citalopram 20 mg"),
        ("changed", "2026-04-06", "citalopram 30 mg"),
        ("event", "2026-05-01", "I lost my job on Friday"),
    ]


@pytest.mark.parametrize(
    ("instrument", "totals"), [("PHQ-9", (5, 10, 15, 20)), ("GAD-7", (5, 10, 15)), ("AUDIT", (8, 16, 20))]
)
def test_the_bands_change_at_the_published_totals(instrument, totals):
    assert totals == tuple(n for n in range(1, 22) if band_of(instrument, n) != band_of(instrument, n - 1))


def test_a_score_is_checked_corrected_and_removed(memory):
    patient, day = memory.patient("ruth"), date(2026, 3, 2)
    patient.save()
    score = patient.add_score("gad7", 21, day=day, by="Dr Rossi")
    assert patient.add_score("GAD-7", 21, day=day, by="Dr Rossi") == score
    for instrument, total, when, message in [
        ("GAD-7", 22, None, "0 to 21"),
        ("AUDIT", -1, None, "0 to 40"),
        ("PHQ-9", 4.5, None, "whole number"),
        ("PHQ-9", True, None, "whole number"),
        ("BDI", 3, None, "PHQ-9, GAD-7, AUDIT"),
        ("PHQ-9", 3, date.today() + timedelta(days=2), "future"),
        ("GAD-7", 3, day, "21 already"),
    ]:
        with pytest.raises(InputError, match=message):
            patient.add_score(instrument, total, day=when, by="Dr Rossi")
    patient.correct_score(score.id, total=0, by="Dr Gil")
    [point] = patient.progress().series[0].points
    assert (point.id, point.value, point.band, point.by) == (score.id, 0, "minimal", "Dr Gil")
    patient.remove_score(score.id)
    assert lines(patient) == {}
    with pytest.raises(NotFoundError):
        patient.remove_score(score.id)


def test_a_score_does_not_make_a_patient_of_a_mistyped_name(memory):
    with pytest.raises(NotFoundError):
        memory.patient("nobody").add_score("PHQ-9", 3, by="Dr Rossi")


def test_an_amount_that_leaves_out_its_substance_goes_on_from_the_one_that_fits(memory):
    script = (
        "@ 2026-03-02\nP: I drink six mugs of coffee a day.\n@ 2026-03-09\nP: I'm down to two mugs a day now."
    )
    assert lines(course(memory, script)) == {"Caffeine: mugs of coffee a day": ["6", "2"]}


def test_a_week_with_no_attack_and_a_recent_stop_are_on_the_chart(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        P: I had four panic attacks this week. I smoke ten cigarettes a day.
        @ 2026-03-11
        P: I haven't had any panic attacks this week. No headaches this week.
        P: I haven't smoked since Friday.""",
    )
    assert lines(patient) == {"Panic attacks a week": ["4", "0"], "Tobacco: cigarettes a day": ["10"]}
    assert [one.day for one in patient.progress().marks if one.kind == "stopped"] == [date(2026, 3, 6)]

"""Questions about standing facts, on a course of sessions in which some of them change."""

import pytest

from tests.extract.expectations import miss


@pytest.fixture(scope="module")
def owen(life):
    return life(
        ("age", 150, "I was born in 1961."),
        ("home", 150, "I live in Swansea."),
        ("job", 150, "I work as a bus driver."),
        ("dose", 150, "I take 20 mg of citalopram."),
        ("heart", 150, "I also take ramipril."),
        ("smoke", 150, "I smoke ten cigarettes a day."),
        ("hobbies", 120, "I enjoy fishing and painting."),
        ("sister", 120, "My sister takes lithium."),
        ("row", 120, "I had a row with my neighbour about the fence."),
        ("raised", 80, "The doctor has put the citalopram up to 40 mg."),
        ("moved", 40, "I have moved to Neath."),
        ("quit", 40, "I have stopped smoking."),
        ("sleep", 5, "The birds wake me early."),
    )


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("What medication is he on?", "ramipril; citalopram 40 mg"),
        ("Che farmaci prende?", "ramipril; citalopram 40 mg"),
        ("What dose of citalopram does he take?", "40 mg"),
        ("What dose of citalopram was he on before?", "20 mg"),
        ("Where does he live?", "Neath"),
        ("¿Dónde vivía antes?", "Swansea"),
        ("What are his hobbies?", "fishing; painting"),
        ("Is he on ramipril?", "Yes"),
        miss("Is he still taking ramipril?", "Yes"),
        ("Does he smoke?", "No"),
        ("Has he given up smoking?", "Yes"),
        ("How old is he?", "64–65 years old"),
    ],
)
def test_a_standing_fact_is_answered_from_the_claims(owen, now, question, text):
    answer = owen.answer(question, now=now)
    assert answer.text == text
    assert answer.quotes


@pytest.mark.parametrize(
    "question",
    [
        "How much lithium does he take?",
        "Is he on sertraline?",
        "Where does his sister live?",
        "Does he drink?",
        "What painkiller does he take?",
    ],
)
def test_anothers_fact_or_another_thing_is_no_answer(owen, now, question):
    assert owen.answer(question, now=now) is None


def test_an_unrelated_change_does_not_end_a_job(owen, now):
    answer = owen.answer("Does he still work as a bus driver?", now=now)
    assert answer is None or answer.text == "Yes"


def test_another_persons_relative_is_not_the_patients(life, now):
    patient = life(("told", 1, "My landlord's mother has Parkinson's."))
    assert patient.answer("What illness does his mother have?", now=now) is None


def test_a_list_that_does_not_fit_says_so(life, now):
    medicines = ("metformin", "ramipril", "sertraline", "atorvastatin", "omeprazole")
    patient = life(*((name, 1, f"I take 20 mg of {name}.") for name in medicines))
    answer = patient.answer("What medication is she on?", now=now)
    assert answer.text.endswith("…")
    assert {quote.turn_id for quote in answer.quotes} == set(medicines)

from datetime import date

import pytest

from graphcore import Memory, Settings
from graphcore.errors import ModelError
from graphcore.language.settings import LanguageSettings


@pytest.mark.parametrize(
    ("question", "text", "turn_ids"),
    [
        ("when did she stop working?", "2019", ["work"]),
        ("When did she get married?", "1977-06", ["wedding"]),
        ("Quando è morta sua madre?", "2015", ["mother"]),
        ("When did she sell the van?", "2020", ["van"]),
        ("When will she see the consultant?", "2026-06-16 (next Tuesday)", ["plan"]),
        ("Where does her sister live?", "Leeds", ["anna"]),
        ("Did she take her pills?", "No", ["pills"]),
        ("¿Ha muerto su madre?", "Sí", ["mother"]),
        ("Is her mother still alive?", "No", ["mother"]),
        ("Who shouted at her?", "My boss", ["boss"]),
        ("Who is Joan?", "Joan (friend)", ["joan"]),
        ("¿Quién es Anna?", "Anna (hermana)", ["anna"]),
        ("How often has she argued with her sister since March?", "2 times", ["march", "may"]),
        ("How many times did she have a panic attack?", "2 times", ["panic", "again"]),
        ("How often does she swim?", "every Tuesday", ["swim"]),
        ("How often does she mention Joan?", "2 times", ["joan", "lunch"]),
    ],
)
def test_answers_come_with_their_quotes(edna, now, question, text, turn_ids):
    answer = edna.answer(question, now=now)
    assert (answer.text, [quote.turn_id for quote in answer.quotes]) == (text, turn_ids)


@pytest.mark.parametrize(
    "question",
    [
        "When did she lose the house?",
        "When did her father die?",
        "When did her sister die?",
        "When did Anna get married?",
        "When did she buy the van?",
        "When did she take her pills?",
        "When did she visit Paris?",
        "When did her boss shout at her?",
        "Who is Margaret?",
        "Is her father alive?",
        "her sister",
    ],
)
def test_what_was_not_told_has_no_answer(edna, now, question):
    assert edna.answer(question, now=now) is None


def test_a_person_is_given_with_their_role(edna, now):
    answer = edna.answer("Who does she argue with?", now=now)
    [anna] = (one.id for one in edna.people() if one.name == "Anna")
    assert (answer.kind, answer.text, answer.entity_ids) == ("who", "Anna (sister)", (anna,))


def test_a_corrected_date_is_the_answer(life, now):
    patient = life(("wedding", 1, "I married Tom in 1977."))
    day = date(1978, 5, 6)
    patient.correct({"kind": "redate", "targets": [patient.timeline()[0].id], "first": day, "last": day})
    answer = patient.answer("When did she marry?", now=now)
    assert (answer.first, answer.last) == (day, day)


def test_a_bare_reply_is_quoted_with_its_question(life, now):
    patient = life(
        ("asked", 1, "How many cigarettes do you smoke?", {"role": "clinician"}),
        ("told", 1, "Fifteen a day."),
    )
    answer = patient.answer("How much does he smoke?", now=now)
    assert (answer.text.lower(), answer.quotes[0].lead_in.words) == (
        "fifteen a day",
        "How many cigarettes do you smoke?",
    )


def test_fillers_and_stutters_are_in_the_quotation_but_not_in_the_answer(life, now):
    patient = life(("job", 1, "I work as a, um, a school caretaker."))
    answer = patient.answer("What is his job?", now=now)
    assert answer.text.removeprefix("a ") == "school caretaker"
    assert "um" in answer.quotes[0].words


def test_mentions_and_thoughts_are_not_counted_as_occasions(life, now):
    patient = life(
        ("one", 9, "I thought about drinking yesterday."),
        ("two", 2, "Drinking is on my mind again."),
    )
    assert patient.answer("How often does she drink?", now=now) is None
    assert patient.answer("How many times did she drink?", now=now) is None


def test_a_retelling_is_no_second_occasion(life, now):
    patient = life(
        ("fall", 9, "I fell in the bathroom yesterday."), ("again", 2, "I keep thinking about when I fell.")
    )
    assert patient.answer("How many times did she fall?", now=now).count == 1


def test_one_missed_occasion_is_no_denial_of_a_habit(life, now):
    patient = life(
        ("habit", 40, "I sing in the church choir."), ("missed", 2, "I didn't sing in the choir last week.")
    )
    answer = patient.answer("Does she sing in a choir?", now=now)
    assert answer is None or answer.text == "Yes"


def test_only_turns_that_pass_the_filters_give_an_answer(edna, now):
    assert edna.answer("When did she get married?", now=now, since=date(2026, 3, 1)) is None


def test_without_the_reader_a_question_fails_and_search_and_the_agent_go_on(tmp_path):
    settings = Settings(language=LanguageSettings(reader=str(tmp_path / "missing")))
    with Memory.open(tmp_path / "clinic.db", settings) as memory:
        patient = memory.patient("ida", language="en")
        patient.add("I married Tom in 1977.")
        with pytest.raises(ModelError, match="No reader at"):
            patient.answer("When did she marry?")
        assert patient.search("When did she marry?")
        assert "1977" in patient.reply(patient.add("When did I marry Tom?").turn_id).text


def test_a_relative_who_was_never_mentioned_is_not_given_anothers_facts(memory):
    patient = memory.patient("hugh", language="en")
    patient.add("Can you tell me your name?", role="clinician")
    patient.add("My name is Hugh, and I'm fifty.")
    assert patient.answer("What is his name?").text == "Hugh"
    assert patient.answer("What is his wife's name?") is None

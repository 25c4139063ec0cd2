"""Someone who was known by a role and, apart from that, by a name is joined by words that give both."""

import pytest

from graphcore.model.truth import Profile
from graphcore.search.discretion import may_quote

APART = ["My wife hates the cold.", "Jean broke her hip in 2019."]
TIE = "I live with my wife Jean."


def told(memory, texts, language="en"):
    patient = memory.patient("ron", language=language)
    for number, text in enumerate(texts):
        patient.add(text, turn_id=str(number))
    return patient


def whos_who(patient):
    return {(person.name, person.relationship) for person in patient.people()}


def quotable(graph):
    return [turn_id for turn_id in graph.turns if may_quote(graph, turn_id)]


def assert_as_rebuilt(patient):
    def records():
        return {record for record in patient.view(list) if type(record) is not Profile}

    edited = records()
    patient.rebuild()
    assert edited == records()


@pytest.mark.parametrize("apart", [APART, APART[::-1]])
@pytest.mark.parametrize(
    "tie", [TIE, "Jean, my wife, was a nurse.", "Jean is my wife.", "My wife is called Jean."]
)
def test_the_earlier_facts_become_one_persons_at_once(memory, apart, tie):
    patient = told(memory, apart)
    assert whos_who(patient) == {("Jean", None), ("wife", "wife")}
    patient.add(tie)
    [jean] = patient.people()
    assert (jean.name, jean.relationship) == ("Jean", "wife")
    earlier = [one for one in patient.export()["relations"] if one["turn_id"] in ("0", "1")]
    assert [one["subjects"] for one in earlier] == [[jean.id], [jean.id]]
    assert_as_rebuilt(patient)


@pytest.mark.parametrize(
    ("language", "texts", "expected"),
    [
        ("it", "Mio marito lavora a Pisa.|Sergio ha perso il lavoro.|Vivo con mio marito Sergio.", "husband"),
        ("es", "Mi hermano vive en Lugo.|Sergio perdió el trabajo.|Ayer vino Sergio, mi hermano.", "brother"),
    ],
)
def test_so_they_do_in_the_other_languages(memory, language, texts, expected):
    assert whos_who(told(memory, texts.split("|"), language)) == {("Sergio", expected)}


def test_a_name_is_joined_to_neither_of_two_sisters(memory):
    texts = ["My older sister lives in York.", "My younger sister is a vet.", "Anna broke her hip."]
    assert len(told(memory, [*texts, "I visited my sister Anna."]).people()) == 3


def test_forgetting_the_tie_parts_them_again(memory):
    patient = told(memory, [*APART, TIE])
    patient.forget("2")
    assert whos_who(patient) == {("Jean", None), ("wife", "wife")}
    assert_as_rebuilt(patient)


@pytest.mark.parametrize("name", ["wife", "Jean"])
def test_a_bar_on_either_covers_both(memory, name):
    patient = told(memory, APART)
    [barred] = [person.id for person in patient.people() if person.name == name]
    patient.correct({"kind": "do_not_raise", "targets": [barred]})
    patient.add(TIE, turn_id="2")
    assert not patient.view(quotable)
    assert_as_rebuilt(patient)
    patient.forget("2")
    assert not patient.view(quotable)
    assert_as_rebuilt(patient)


def test_a_new_name_keeps_them_joined(memory):
    patient = told(memory, [*APART, TIE])
    patient.correct({"kind": "rename", "targets": [patient.people()[0].id], "name": "Jeanie"})
    assert whos_who(patient) == {("Jeanie", "wife")}
    assert_as_rebuilt(patient)


def test_a_clinician_can_split_them(memory):
    patient = told(memory, [*APART, TIE])
    [first] = [one["id"] for one in patient.export()["relations"] if one["turn_id"] == "0"]
    patient.correct({"kind": "split", "targets": [patient.people()[0].id, first]})
    assert len(patient.people()) == 2
    assert_as_rebuilt(patient)

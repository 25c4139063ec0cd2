"""Parting two people who were taken for one."""

from datetime import UTC, datetime, timedelta

import pytest

from graphcore import Correction
from graphcore.extract.entity_corrections import split_off_id

LINES = [
    "My son Tom fixed my roof.",
    "Tom sold me a dog.",
    "He lent me a van.",
    "Tom bought a cow.",
    "My son moved to York.",
]


@pytest.fixture
def anna(memory):
    patient, start = memory.patient("anna", language="en"), datetime(2025, 3, 1, tzinfo=UTC)
    turns = [
        {"text": text, "turn_id": f"t{n}", "said_at": start + timedelta(minutes=n)}
        for n, text in enumerate(LINES)
    ]
    patient.add_many(turns, consolidate=True)
    return patient


def part(patient, person_id, *lines):
    relations = patient.relations()
    return split_off_id(patient.correct(Correction("split", (person_id, *(relations[n].id for n in lines)))))


def subjects(patient):
    return [one.subjects[0] for one in patient.relations()]


@pytest.mark.parametrize("ticked", [[0], [1, 3], [2]])
def test_only_the_ticked_lines_move(anna, ticked):
    [tom] = anna.people()
    other = part(anna, tom.id, *ticked)
    expected = [other if n in ticked else tom.id for n in range(len(LINES))]
    assert subjects(anna) == expected
    anna.rebuild()
    assert subjects(anna) == expected


def test_each_has_a_name_and_a_role_of_their_own_and_later_words_find_them(anna):
    [tom] = anna.people()
    other = part(anna, tom.id, 1)
    anna.correct(Correction("rename", (tom.id,), "Tommy"))
    anna.correct(Correction("role", (tom.id,), "stepson"))
    assert {(one.name, one.relationship) for one in anna.people()} == {("Tommy", "stepson"), ("Tom", "son")}
    anna.correct(Correction("rename", (other,), "Tom Hale"))
    anna.correct(Correction("role", (other,), "neighbour"))
    anna.add("My neighbour Tom Hale bought a horse.")
    anna.rebuild()
    assert subjects(anna) == [tom.id, other, tom.id, tom.id, tom.id, other]
    assert {(one.name, one.relationship) for one in anna.people()} == {
        ("Tommy", "stepson"),
        ("Tom Hale", "neighbour"),
    }


def test_the_one_who_was_parted_can_be_parted_again_and_joined_back(anna):
    [tom] = anna.people()
    second = part(anna, tom.id, 1, 3)
    third = part(anna, second, 1)
    assert subjects(anna) == [tom.id, third, tom.id, second, tom.id]
    anna.correct(Correction("merge", (tom.id, second)))
    assert subjects(anna) == [tom.id, third, tom.id, tom.id, tom.id]


def test_a_split_from_the_first_release_still_takes_the_later_lines(anna, memory):
    [tom], copy = anna.people(), memory.patient("copy")
    old = {
        "kind": "split",
        "targets": [tom.id, anna.relations()[1].id],
        "id": "correction:1",
        "made_at": "2025-04-01T00:00:00Z",
        "quotes": ["t0", "t1"],
    }
    copy.restore(anna.export() | {"corrections": [old]}, same_person=True)
    assert subjects(copy)[:3] == [tom.id, "entity:t1:4+", "entity:t1:4+"]
    assert copy.export()["format"] == 1

"""A book that a relative tells in part, in their own voice."""

import pytest

from tests.book.helpers import DISCLOSURE, paragraphs, person, stories
from tests.clinics import photo

KATH = {"teller": "Kath", "relationship": "daughter", "calls": "Mum"}


@pytest.fixture
def nora(memory):
    patient = memory.patient("Nora Platt", language="en", born="1938-04-02")
    patient.add_story("Dad retired in 1999.", **KATH)
    patient.add_story("I married my husband Owen in 1961.", theme="The big day")
    patient.add_story("Our son Colin was born in 1962.")
    return patient


def section(patient, name):
    return next([line.text for line in one.lines] for one in patient.about_me().sections if one.name == name)


def test_dad_and_the_husband_share_a_line_until_they_are_joined_for_good(nora):
    assert section(nora, "people") == [
        "Owen (husband), may be Kath's father",
        "Colin (son)",
        "Kath (daughter)",
    ]
    assert not any("father" in line for line in nora.book().family.people)
    [pair] = nora.about_me().maybe_same
    nora.correct({"kind": "merge", "targets": pair.ids})
    nora.add_story("Dad died in 2010.", **KATH)
    nora.add_story("My dad kept pigeons.")
    assert nora.about_me().maybe_same == []
    assert section(nora, "people")[0] == "Owen (husband, has died)"
    assert "Father" in section(nora, "people")
    children = [line for line in nora.book().family.people if line.startswith(("Colin", "Kath"))]
    assert len(children) == 2 and all("Owen" in line and "Nora Platt" in line for line in children)


def test_a_teller_may_be_the_daughter_who_was_told_of(nora):
    nora.add_story("Our daughter Katherine was born in 1965.")
    assert [person(nora, "Katherine"), person(nora, "Kath")] in [
        one.ids for one in nora.about_me().maybe_same
    ]


def test_a_named_theme_stands_among_the_stages_and_a_relatives_milestone_is_credited(nora):
    book = nora.book()
    assert [one.title for one in book.chapters] == ["Making my way", "The big day", "Later life"]
    assert book.milestones[-1].words.split() == ["Dad", "retired", "—", "Kath"]


def test_likes_and_dislikes_are_quoted_unless_they_are_of_a_relative_or_held_back(nora):
    for text in ("Mum hates rice pudding.", "Mum misses Colin.", "I hate my life and I want to kill myself."):
        nora.add_story(text, **(KATH if text.startswith("Mum") else {}))
    assert [line.split(".")[0] for line in section(nora, "likes")] == ["Mum hates rice pudding"]


def test_stories_their_photos_and_the_books_choices_are_kept_by_both_stores(clinic):
    patient = clinic.patient()
    patient.add_story(
        "Mum ran the tombola.", when=1970, theme="Fairs", photos=[photo()], story_id="a", **KATH
    )
    patient.add_story("We had a goat.")
    patient.add_story(DISCLOSURE)
    gone = patient.add_story("We painted the shed.", when=1980)
    patient.edit_story("a", "Mum ran the raffle.")
    patient.correct({"kind": "leave_out", "targets": [f"story:{gone.turn_id}:0"]})
    patient.arrange_book("told")
    book = clinic.open().patient(patient.id).book()
    assert book == patient.book() and book.arrangement == "told"
    assert [(one.time, one.told_by, len(one.pictures)) for one in stories(book)] == [
        ("1970", "Kath, daughter", 1),
        ("", None, 0),
    ]
    assert paragraphs(book) == ["Mum ran the raffle.", "We had a goat."]
    assert [one.reason for one in book.held_back] == ["flagged", "left_out"]

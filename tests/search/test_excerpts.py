"""The text that the reader is given."""

from datetime import date

import pytest

from graphcore.language.analyser import load_analyser
from graphcore.language.reading import LISTENER, TELLER
from graphcore.language.settings import LanguageSettings
from graphcore.search.excerpts import LONGEST_PIECE, Conversation, Line


@pytest.fixture(scope="module")
def talk():
    split = load_analyser(LanguageSettings()).subwords
    return lambda *lines: Conversation(lines, split)


def patient(text, **more):
    return Line(text, "en", by_listener=False, **more)


def clinician(text):
    return Line(text, "en", by_listener=True)


def test_noises_are_left_out_but_not_the_yeah_that_answers(talk):
    said = talk(
        clinician("Do you smoke?"),
        patient("Yeah."),
        clinician("Mm-hm."),
        patient("Okay."),
        patient("A pipe."),
    )
    assert [piece.line for piece in said.pieces] == [0, 1, 4]


def test_a_reply_is_read_with_its_question_however_little_room_there_is(talk):
    said = talk(patient("I sleep badly."), clinician("How many hours?"), clinician("Mm."), patient("Four."))
    assert [said.pieces[one].line for one in said.around(2, length=0)] == [1, 3]


def test_a_window_stops_where_turns_are_missing(talk):
    said = talk(clinician("Do you drink?"), patient("Yes, at home.", follows=False))
    assert said.around(1, length=100) == range(1, 2)


@pytest.mark.parametrize("text", ["and then we went on " * 40, "x" * 500, "One more sentence is here. " * 30])
def test_a_long_turn_is_cut_into_short_pieces_that_cover_it(talk, text):
    pieces = talk(patient(text)).pieces
    assert max(len(piece.subwords) for piece in pieces) <= LONGEST_PIECE
    assert "".join(text[piece.start : piece.end] for piece in pieces).replace(" ", "") == text.replace(
        " ", ""
    )


def test_an_answer_is_whole_words_of_one_turn(talk):
    said = talk(clinician("Which?"), patient("Mirtazapine, £9."))
    text = said.excerpt("What does she take?", [0, 1])
    lasts = text.last_subwords()
    spans = {
        said.lines[text.lines[first]].text[text.starts[first] : text.ends[lasts[first, further]]]
        for first, further in zip(*text.allowed.nonzero(), strict=True)
    }
    assert spans == {"Which", "Mirtazapine", "Mirtazapine, £9", "£9"}
    assert set(text.sources[text.lines == 0]) == {LISTENER}


def test_a_year_can_be_the_answer_though_its_subword_has_the_full_stop(talk):
    text = talk(patient("In 2019.")).excerpt("When?", [0])
    firsts, further = text.allowed.nonzero()
    assert (3, 7) in zip(text.starts[firsts], text.ends[firsts + further], strict=True)


def test_the_reader_is_told_which_words_are_the_latest(talk):
    said = talk(patient("Ten a day.", day=date(2026, 1, 5)), patient("Five a day.", day=date(2026, 3, 2)))
    text = said.excerpt("How many?", [1, 0])
    assert [set(text.sources[text.lines == line]) for line in (0, 1)] == [{TELLER + 2}, {TELLER + 1}]

"""Tidying speech takes out what was not meant, and nothing else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphcore.book.speech import as_written, forms, only_listens, sentence_bounds, tidy


@pytest.mark.parametrize(
    ("language", "said", "printed"),
    [
        ("en", "Um, there were, uh, two goats.", "There were two goats."),
        ("en", "It was, you know, a long walk.", "It was a long walk."),
        ("en", "I, I think the the barn burned.", "I think the barn burned."),
        ("en", "We were, we got up at five every day.", "We got up at five every day."),
        ("en", "She sold the sold the piano, um.", "She sold the piano."),
        ("en", "W-we went to sch- school by cart.", "We went to school by cart."),
        ("en", 'He said, "Er, come in."', 'He said, "Come in."'),
        ("en", "Tell me if you if you if you can.", "Tell me if you can."),
        ("es", "Allí nací, ¿eh?", "Allí nací."),
        ("it", "Ehm, mio padre faceva il il fal~ falegname.", "Mio padre faceva il falegname."),
        ("it", "Era, diciamo, una casa piccola.", "Era una casa piccola."),
        ("es", "Eh, vivíamos en en , o sea , en el monte .", "Vivíamos en el monte."),
        ("es", "¿Este, y la la vaca?", "¿Y la vaca?"),
    ],
)
def test_slips_go(language, said, printed):
    assert tidy(said, language) == printed


@pytest.mark.parametrize(
    ("language", "said"),
    [
        ("en", "It was very, very cold, and she had had enough."),
        ("en", "Do you know, I like tea. I gave it to you, you know that."),
        ("en", "I fed the pig, the pig bit me. I said this this evening."),
        ("en", "I was, I think, ten."),
        ("en", "They took him to the ER with a 9 mm wound."),
        ("en", "I re-read the pre- and post-war letters in twenty twenty."),
        ("en", "No. No. I didn't, I never went there at all."),
        ("it", "Piano piano arrivammo alla scuola Pio X."),
        ("es", "Este era muy muy bueno."),
    ],
)
def test_what_is_meant_stays(language, said):
    assert tidy(said, language) == said


def test_a_transcript_with_no_punctuation_gets_some():
    lines = ["eh lavoravo in una", "filanda a como da ragazza", "poi mi sono sposata ma ehm tardi"]
    written = as_written(lines, "it", {"como": "Como"}, asks=False)
    assert written == "Lavoravo in una filanda a Como da ragazza. Poi mi sono sposata, ma tardi."
    assert as_written(["e dove abitavi"], "it", {}, asks=True) == "E dove abitavi?"


def test_a_short_question_is_not_taken_for_listening():
    said = ["Mm-hmm.", "Oh, okay.", "And the", "Why?", "Your job?", "Was it?"]
    assert [only_listens(one, "en") for one in said] == [True, True, True, False, False, False]


PIECES = ["um", "I", "the", "not", "barn", "you know", "w-we", "s~", ",", ".", "?", '"', "—", "-", "\n", "…"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3)), st.sampled_from([" ", ""]))
def test_any_text_is_tidied_and_cut_without_losing_a_word(pieces, space):
    text = space.join(pieces)
    assert "".join("".join(text[a:b] for a, b in sentence_bounds(text)).split()) == "".join(text.split())
    assert isinstance(as_written([text], "en", {}, asks=False), str)
    assert ("barn" in forms(text)) <= ("barn" in forms(tidy(text, "en")))

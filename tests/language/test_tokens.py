import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphcore.language.tokenizer import tokenize
from graphcore.model.parse import LANGUAGES


@pytest.mark.parametrize(
    ("language", "text", "pieces"),
    [
        ("en", "I can't, shouldn't've", "I ca n't , should n't 've"),
        ("en", "im sure he doesnt", "i m sure he does nt"),
        ("en", "Mum’s mother-in-law", "Mum ’s mother-in-law"),
        ("en", "in '62, on 12/03/2020 at 10:30pm...", "in '62 , on 12/03/2020 at 10:30pm ..."),
        ("en", "I-I-I w-want it's-it's", "I - I - I w - want it 's - it 's"),
        ("en", "so-so on co-codamol, mm-hmm", "so-so on co-codamol , mm-hmm"),
        ("es", "y-y mi ex-exmarido", "y - y mi ex-exmarido"),
        ("en", "Dr. Khan (ann@example.org)", "Dr. Khan ( ann@example.org )"),
        (
            "it",
            "insultarmi, dirglielo, dimmi, andandosene",
            "insultar mi , dir glie lo , dim mi , andando se ne",
        ),
        ("it", "l'ho visto un po' nell'orto", "l' ho visto un po' nell' orto"),
        ("it", "dice 'basta' e lho capito", "dice ' basta ' e l ho capito"),
        ("it", "porti un animale normale dalla nonna", "porti un animale normale dalla nonna"),
        ("es", "¿decírselo? ayudame, vámonos", "¿ decír se lo ? ayuda me , vámo nos"),
        ("es", "hay que hacelo y decile", "hay que hace lo y deci le"),
        ("es", "hermanos buenos del tomate", "hermanos buenos del tomate"),
        ("es", "hola\x00\u200b😀adiós", "hola 😀 adiós"),
    ],
)
def test_words(language, text, pieces):
    assert [text[token.start : token.end] for token in tokenize(text, language)] == pieces.split()


def test_a_split_that_may_be_a_word_is_left_to_the_parser():
    assert [(token.norm, token.maybe_joined) for token in tokenize("ill", "en")] == [
        ("i", False),
        ("'ll", True),
    ]


@given(st.text(st.one_of(st.characters(), st.sampled_from("aeilmnrst'’ .-"))), st.sampled_from(LANGUAGES))
def test_tokens_are_in_order_and_hold_every_letter(text, language):
    position, skipped = 0, ""
    for token in tokenize(text, language):
        assert position <= token.start < token.end <= len(text)
        assert not any(letter.isspace() for letter in text[token.start : token.end])
        skipped += text[position : token.start]
        position = token.end
    assert not any(letter.isalnum() for letter in skipped + text[position:])

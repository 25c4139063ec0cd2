import pytest

from graphcore.model.time import OWN_BIRTH
from tests.time.sentences import days, when_of


@pytest.mark.parametrize(
    ("language", "text", "age"),
    [
        ("en", "at forty-six", 46),
        ("en", "as a pensioner", 58),
        ("it", "da pensionata", 58),
        ("es", "de jubilado", 58),
    ],
)
def test_ages_and_retirement_count_from_birth(language, text, age):
    when = when_of(text, language, anchor=OWN_BIRTH)
    assert (when.anchor, round(when.days_after_first / 365.25)) == (OWN_BIRTH, age)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("en", "the very night Kennedy was shot", "1963-11-22"),
        ("es", "la noche que murió Franco", "1975-11-20"),
        ("it", "la sera che è caduto il muro", "1989-11-09"),
    ],
)
def test_part_of_the_day_of_a_public_event(language, text, expected):
    assert days(when_of(text, language)) == expected


def test_on_from_counts_like_after():
    assert when_of("two years on from the/DET fire/NOUN", "en", anchor="fire:").days_after_first > 365


def test_spanish_counts_exactly_from_an_event_and_turns_an_age():
    assert when_of("a los diez años justos de la/DET boda/NOUN", "es", anchor="wedding:").source == "linked"
    assert when_of("el año que cumplí los cuarenta", "es", anchor=OWN_BIRTH).source == "age"


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "after six years at the/DET mill/NOUN"),
        ("it", "dopo sei anni in fabbrica/NOUN"),
        ("es", "después de seis años en la/DET mina/NOUN"),
    ],
)
def test_a_stay_counts_from_where_it_was_spent(language, text):
    assert round(when_of(text, language, anchor="event:").days_after_first / 365.25) == 6

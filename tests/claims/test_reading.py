"""From a patient's words to the face sheet and the who's-who, through the real parser and tagger."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.extract.expectations import miss, say

FIRST_DAY = datetime(2026, 1, 7, 10, tzinfo=UTC)


def told(memory, language, sessions):
    """The sessions are a month apart, with " || " between them."""
    patient = memory.patient("anna", language=language, timezone="UTC")
    for number, turns in enumerate(sessions.split(" || ")):
        say(patient, turns, FIRST_DAY + timedelta(days=30 * number))
    return patient


def lines(patient, field, *, current=True):
    entries = patient.face_sheet(now=FIRST_DAY + timedelta(days=365)).entries
    return [entry.value for entry in entries if (entry.field, entry.current) == (field, current)]


@pytest.mark.parametrize(
    ("language", "sessions", "field", "values"),
    [
        ("en", "I take 20 mg of citalopram. || It's gone up to 30.", "medication", ["citalopram 30 mg"]),
        ("en", "I take 20 mg of citalopram. || I've stopped taking citalopram.", "medication", []),
        (
            "en",
            "I take lithium every day. | I don't take it on Sundays.",
            "medication",
            ["lithium every day"],
        ),
        ("en", "My sister takes lithium.", "medication", []),
        ("en", "I have a cough and I'm afraid it's pneumonia.", "condition", []),
        ("es", "Me gusta nadar, pintar y ver series.", "interest", ["nadar", "pintar", "ver series"]),
        miss(
            "it",
            "Mi piace ricamare, nuotare e giocare a carte.",
            "interest",
            ["ricamare", "nuotare", "giocare a carte"],
        ),
        (
            "it",
            "Prendo 50 mg di Zoloft. || Adesso prendo 100 mg di sertralina.",
            "medication",
            ["Zoloft 100 mg"],
        ),
        ("en", "I work at the post office. | I work at the bakery now.", "occupation", ["bakery"]),
        ("en", "I work at the bank. || I retired.", "occupation", ["retired"]),
        ("it", "Abito a Roma. || Mi sono trasferita a Bari.", "lives_in", ["Bari"]),
        ("es", "Vivo en Toledo. || Ahora vivo en Cádiz.", "lives_in", ["Cádiz"]),
        ("es", "Fumo diez cigarrillos al día.", "substance", ["diez cigarrillos al día"]),
        ("en", "C:Do you smoke? | About ten a day.", "substance", ["smoke about ten a day"]),
        ("en", "I was born in 1950. | Sorry, I mean 1952.", "born", ["1952"]),
        ("en", "I am 68. | On the pain scale I'm 7.", "born", ["68 years old"]),
        ("it", "Ho 68 anni.", "born", ["68 anni"]),
        ("es", "Tengo 68 años.", "born", ["68 años"]),
    ],
)
def test_what_holds_now(memory, language, sessions, field, values):
    assert lines(told(memory, language, sessions), field) == values


@pytest.mark.parametrize(
    ("language", "turns", "dead"),
    [
        ("en", "I lost my husband two years ago.", ["husband"]),
        ("en", "I lost my son in the custody battle. | He is coming on Sunday.", []),
        ("en", "I lost my son in 2019.", []),
        ("en", "My mum was at the funeral.", []),
        ("en", "My uncle smokes. | Those cigars will be the death of him.", []),
        ("it", "Mia madre è mancata a marzo.", ["madre"]),
        ("it", "Mia madre mi è mancata tanto.", []),
        ("it", "Mio padre è morto nel 2019. | Mio padre non è morto solo.", ["padre"]),
        ("es", "Perdí a mi madre el año pasado.", ["madre"]),
    ],
)
def test_who_is_dead(memory, language, turns, dead):
    assert [person.name for person in told(memory, language, turns).people() if person.died] == dead


def test_an_age_dates_what_counts_from_the_birth_and_a_score_does_not(memory):
    patient = told(memory, "en", "I am 68. | On the pain scale I'm 7. | I left school when I was fifteen.")
    first, last = patient.relations()[-1].when
    assert 1972 <= first.year <= last.year <= 1974

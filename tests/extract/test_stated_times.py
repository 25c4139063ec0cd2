"""A year, an age or a duration dates the fact that it was said of, wherever it stands."""

import pytest

from tests.extract.expectations import miss, say, unmet

BORN = {"en": "I was born in 1950.", "it": "Sono nata nel 1950.", "es": "Nací en 1950."}


def told(memory, language, turns):
    return say(memory.patient("anna", language=language, timezone="UTC"), f"{BORN[language]} | {turns}")


@pytest.mark.parametrize(
    ("language", "turns", "expectations"),
    [
        ("en", "1998 was my first marathon.", "*/marathon/*/happened/1998"),
        ("en", "1985 is when we moved to Texas.", "self/move/Texas/happened/1985"),
        ("en", "I moved to Leeds in, um, 1974.", "self/move/Leeds/happened/1974"),
        ("en", "My dad died. This was in, I guess, 2003.", "dad/die/*/happened/2003"),
        ("en", "I joined the army. Nineteen seventy two.", "self/join/army/happened/1972"),
        ("en", "I broke my leg. I was twelve.", "self/break/leg/happened/1962..1963"),
        ("en", "I broke my leg. | C:How old were you? | Twelve.", "self/break/leg/happened/1962..1963"),
        ("en", "C:How old were you when your dad died? | Nine.", "dad/die/*/happened/1959..1960"),
        ("en", "I got divorced. | C:When was that? | 2004.", "self/divorce/*/happened/2004"),
        ("en", "We moved to Leeds | C:Uh-huh | in 1974", "self/move/Leeds/happened/1974"),
        ("en", "I had a fall. | C:When did your wife leave? | 2004", "!self/have/*/*/2004"),
        ("en", "I got divorced. | C:How old are you? | 75.", "!self/divorce/*/*/1900..2030"),
        miss("en", "I owe my brother 1950.", "!self/owe/*/*/1950"),
        ("it", "Il 1998 è stato il mio primo anno in fabbrica.", "*/*/*/happened/1998"),
        ("it", "ci siamo sposati nel ehm settantadue", "self/sposare/*/happened/1972"),
        ("it", "Mi sono separata. | C:In che anno? | 2004", "self/separare/*/happened/2004"),
        (
            "it",
            "sono partita per la Svizzera avevo vent'anni non sapevo niente",
            "self/partire/*/*/1970..1971",
        ),
        ("es", "1998 fue mi primer maratón.", "*/marat/*/happened/1998"),
        ("es", "nos casamos en el eh 72", "self/casar/*/happened/1972"),
        ("es", "Mi padre murió. Eso fue en 2004.", "padre/morir/*/happened/2004"),
        ("es", "Me separé. | C:¿Cuándo fue eso? | En 2004.", "self/separar/*/happened/2004"),
        miss("es", "me fui a Suiza tenía veinte años no sabía nada", "self/ir/Suiza/happened/1970..1971"),
    ],
)
def test_a_stated_time_reaches_its_relation(memory, language, turns, expectations):
    assert unmet(told(memory, language, turns), expectations) == []


@pytest.mark.parametrize(
    ("language", "turns", "first_day"),
    [
        ("en", "C:How long have you smoked? | Since I was sixteen.", "1966-01-01"),
        ("en", "From the age of twelve I worked in the fields.", "1962-01-01"),
        ("en", "C:How long have you been married? | Thirty years.", "1996-01-07"),
        ("it", "dai sedici anni facevo le stagioni al mare", "1966-01-01"),
        ("es", "C:¿Desde cuándo fuma? | Desde los dieciséis.", "1966-01-01"),
    ],
)
def test_a_state_is_dated_from_its_start(memory, language, turns, first_day):
    assert told(memory, language, turns)["relations"][-1]["when"] == [first_day, None]


def test_a_date_that_is_asked_for_later_dates_the_event_until_it_is_forgotten(memory):
    anna = memory.patient("anna", language="en", timezone="UTC")
    graph = say(anna, "I got divorced. | C:When was that? | In 2004.")
    anna.consolidate()
    assert [event.time for event in anna.timeline()] == ["2004"]
    anna.forget(graph["turns"][-1]["id"])
    assert [relation.when for relation in anna.relations()] == [None]


def test_a_sentence_that_runs_on_with_its_date_stays_one_relation(memory):
    assert len(told(memory, "en", "We moved to Leeds | C:Uh-huh | in 1974")["relations"]) == 2

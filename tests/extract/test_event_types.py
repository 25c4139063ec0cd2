from graphlib import TopologicalSorter

import pytest

from graphcore.extract.event_types import EVENT_TYPES, classify, event_words, may_be_trauma, named_type
from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import LANGUAGES


def parsed(text, language):
    return load_analyser(LanguageSettings()).parse(text, language)


def test_the_usual_order_names_known_types_and_has_no_cycle():
    order = list(TopologicalSorter({name: each.after for name, each in EVENT_TYPES.items()}).static_order())
    assert set(order) == set(EVENT_TYPES)
    assert order.index("school") < order.index("first_job") < order.index("retirement")


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_type_and_theme_has_a_name_and_no_trigger_has_two_types(language):
    words = event_words(language)
    assert set(words.labels) == set(EVENT_TYPES) >= set(words.triggers)
    assert set(words.themes) == {each.theme for each in EVENT_TYPES.values()}
    assert all(
        named_type(lemma, language) == name for name, lemmas in words.triggers.items() for lemma in lemmas
    )


def test_only_a_word_that_settles_the_type_names_it():
    assert named_type("Marry", "en") == "wedding"
    assert named_type("jubilacion", "es") == "retirement"
    assert named_type("lose", "en") is None


@pytest.mark.parametrize(
    ("text", "language", "event_type", "sign"),
    [
        ("Our first son was born on a Sunday in April.", "en", "child_birth", 1),
        ("The plant shut down and I lost my job.", "en", "job_loss", -1),
        ("Ci siamo sposati in una chiesa sul mare.", "it", "wedding", 1),
        ("anche stanotte non ho dormito", "it", "poor_sleep", -1),
        ("El lunes discutí con mi tía.", "es", "quarrel", -1),
        ("Mi hermano falleció el invierno pasado.", "es", "death", -1),
        ("Pasamos una semana de vacaciones en Menorca.", "es", "holiday", 1),
    ],
)
def test_type_and_valence(text, language, event_type, sign):
    parse = parsed(text, language)
    reading = classify(parse, 0, len(parse.words))
    assert reading.event_type == event_type
    assert 0.2 < reading.valence * sign <= 1
    assert sum(reading.probabilities.values()) == pytest.approx(1, abs=1e-4)


def test_each_range_of_a_turn_is_read_for_itself():
    parse = parsed("We got married in 1970. My father died of a stroke last year.", "en")
    wedding, death = (classify(parse, *sentence) for sentence in parse.sentences)
    assert (wedding.event_type, death.event_type) == ("wedding", "death")
    assert wedding.valence > 0 > death.valence
    assert classify(parse, 2, 2).event_type == "small_talk"


@pytest.mark.parametrize(
    ("chances", "is_trauma"),
    [({"abuse": 0.2}, True), ({"quarrel": 0.5, "abuse": 0.3}, True), ({"quarrel": 0.7, "abuse": 0.1}, False)],
)
def test_a_trauma_counts_if_it_is_the_likeliest_type_or_likely_enough(chances, is_trauma):
    assert may_be_trauma(chances.get(name, 0.005) for name in EVENT_TYPES) is is_trauma

"""Events' titles and topics' names, as a person would give them."""

import msgspec
import pytest

from graphcore.extract.lexicon.vocabulary import story_words
from graphcore.model.parse import LANGUAGES
from graphcore.model.story import Event
from graphcore.story.themes import LIFE_THEMES


@pytest.mark.parametrize(
    ("language", "text", "title"),
    [
        ("en", "Well, um, in 1962 we moved to Derby, because of the rent. It rained.", "We moved to Derby"),
        (
            "en",
            "I bought a red motorbike from a man in a pub near the docks in 1970.",
            "I bought a red motorbike from a man",
        ),
        (
            "en",
            "I did not pass my driving test in 1981, and I sold the car.",
            "I did not pass my driving test",
        ),
        ("it", "Nel 1971 ho aperto un negozio a Parma, con mia sorella.", "Ho aperto un negozio a Parma"),
        ("es", "En 1980 nos mudamos a Bilbao porque no había trabajo.", "Nos mudamos a Bilbao"),
    ],
)
def test_a_title_is_one_short_clause_without_its_time(tell, language, text, title):
    life = tell(language=language)
    life.patient.add_story(text)
    assert [event.title for event in life.patient.timeline()] == [title]
    assert [event.title for event in life.settle().patient.timeline()] == [title]


def test_a_caption_is_its_own_title_and_a_companion_is_named(tell):
    life = tell().say("I moved to Bath in 1995.", role="companion", speaker="Ruth")
    life.patient.add_story("Whitby harbour.")
    assert {event.title for event in life.patient.timeline()} == {"Ruth: I moved to Bath", "Whitby harbour"}


def test_a_new_name_is_the_title_until_it_is_undone(tell):
    life = tell("We moved to Derby in 1962.").settle()
    made = life.correct("rename", life.event(0).id, name="The move")
    assert life.settle().event(0).title == "The move"
    life.patient.undo(made.id)
    assert life.event(0).title == "We moved to Derby"


def test_an_event_stored_without_a_title_shows_its_summary():
    stored = {"id": "e", "telling_ids": [], "summary": "We moved.", "topic_id": "", "position": 0}
    assert msgspec.convert(stored | {"event_type": "moving", "valence": 0}, Event).title == "We moved."


@pytest.mark.parametrize(
    ("language", "texts", "theme", "name"),
    [
        (
            "en",
            [
                "I got a job as a welder in Sunderland in 1960.",
                "In 1971 I was promoted to foreman in Sunderland.",
            ],
            "work",
            "Working in Sunderland",
        ),
        (
            "it",
            [
                "Nel 1960 ho trovato lavoro in fabbrica a Genova.",
                "Nel 1971 mi hanno promosso capo reparto a Genova.",
            ],
            "work",
            "Il lavoro a Genova",
        ),
        ("es", ["Me operaron de la rodilla en 2010.", "En 2015 tuve una neumonía."], "health", "La salud"),
        (
            "en",
            ["I fell in love with Arthur in 1958.", "I married Arthur in 1960."],
            "love",
            "Life with Arthur",
        ),
        ("en", ["My father died in 1980.", "My mother died in 1991."], "loss", "Losses"),
    ],
)
def test_a_topic_is_named_by_its_theme_and_what_runs_through_it(tell, language, texts, theme, name):
    [topic] = tell(*texts, language=language).settle().patient.tree().topics
    assert (topic.theme, topic.name) == (theme, name)


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_theme_has_a_name_of_its_own(language):
    themes = story_words(language).themes
    assert themes.keys() == {*LIFE_THEMES, "love_and_family", "none"}
    assert len({words.name for words in themes.values()}) == len(themes)

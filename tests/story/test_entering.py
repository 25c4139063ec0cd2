"""What a carer enters is kept as it was entered."""

import json
import lzma
from datetime import date
from pathlib import Path

import pytest

from graphcore import Memory, Settings
from graphcore.errors import InputError
from tests.clinics import photo

BORN = date(1938, 4, 2)
HEIC = Path(__file__).parents[1] / "web" / "sideways.heic"


@pytest.fixture
def edith(memory):
    return memory.patient("Edith Brown", language="en", born=BORN)


def line(patient):
    return [(event.time, sorted(told.text for told in event.tellings)) for event in patient.timeline()]


def subjects(patient, story):
    return patient.view(
        lambda graph: [one.subjects for one in graph.relations.values() if one.turn_id == story.turn_id]
    )


def test_every_story_is_one_event_with_all_its_words(edith):
    texts = [
        "We had no bathroom until I left home.",
        "There was no road to the farm until 1956.",
        "I have kept bees since 1971.",
        "On Saturdays we would queue for the pictures.",
        "I always wished I could swim.",
        "🙂",
        "Nous allions à la plage avec mes parents chaque été, et mon frère pêchait des crevettes.",
        "I left school in 1953. In 1960 I married Stan.\n\nWell, there you are. Wasn't it lovely?",
        "We went to Naples on the train. Mia nonna ci aspettava alla stazione con un cesto di arance.",
    ]
    for text in texts:
        edith.add(text, session="stories")
    assert sorted(told for _, (told,) in line(edith)) == sorted(texts)
    edith.consolidate()
    assert sorted(told for _, (told,) in line(edith)) == sorted(texts)
    assert not any("(" in event.label for event in edith.timeline())


def test_a_typed_year_or_theme_forbids_a_merge_until_the_carer_makes_one(edith):
    text = "I married Stan at the chapel in Hebden."
    edith.add_story(text)
    assert edith.add_story(text).event.times_told == 2
    first, second = (edith.add_story(text, when=year) for year in (1958, 1974))
    themed = edith.add_story(text, theme="Stan")
    assert [story.event.times_told for story in edith.stories()] == [2, 2, 1, 1, 1]
    assert (first.event.time, second.event.time) == ("1958", "1974")
    assert first.event.id not in [other.id for other in second.similar]
    refused, *others = (other.id for other in themed.similar)
    edith.correct({"kind": "split", "targets": [refused, themed.event.id]})
    assert [other.id for other in edith.story(themed.id).similar] == others
    edith.correct({"kind": "merge", "targets": [others[0], themed.event.id]})
    assert edith.story(themed.id).event.times_told > 1


def test_a_date_given_to_a_retold_event_keeps_it_whole_and_apart_from_a_later_story(edith):
    text = "I married Stan at the chapel in Hebden."
    event = [edith.add_story(text) for _ in range(2)][-1].event
    edith.correct({"kind": "redate", "targets": [event.id], "first": "1958-01-01", "last": "1958-12-31"})
    edith.add_story("I married Stan at the chapel in Hebden in 1974.")
    assert [(event.time, event.times_told) for event in edith.timeline()] == [("1958", 2), ("1974", 1)]


def test_forgetting_a_joined_story_leaves_the_other_what_was_typed_for_it(edith):
    kept = edith.add_story("The flood.", when=1953, theme="Storms")
    gone = edith.add_story("Water in the kitchen.", when=1968, theme="Home")
    edith.correct({"kind": "merge", "targets": [kept.event.id, gone.event.id]})
    assert (edith.timeline()[0].time, edith.timeline()[0].other_times) == ("1968", ("1953",))
    edith.forget(gone.turn_id)
    assert [(story.event.time, story.theme) for story in edith.stories()] == [("1953", "Storms")]


def test_a_theme_that_the_carer_made_or_named_takes_in_nothing(edith):
    edith.add_story("I worked as a weaver at the mill.", theme="The mill")
    choir = edith.add_story("I sang in the chapel choir.")
    edith.correct({"kind": "rename", "targets": [choir.event.topic_id], "name": "Music"})
    edith.add("I lost a finger working at the mill in 1961.", session="stories")
    edith.add("The chapel choir won a cup for singing in 1970.", session="stories")
    for _ in range(2):
        sizes = {topic.label.rpartition(": ")[2]: len(topic.events) for topic in edith.tree().topics}
        assert (sizes["The mill"], sizes["Music"]) == (1, 1)
        edith.consolidate()


def test_an_edited_story_keeps_its_photos_date_theme_and_joins(clinic):
    edith = clinic.memory.patient("Edith", language="en")
    story = edith.add_story("We bought a qwyxx.", when="1966-07", theme="Holidays", photos=[photo()])
    other = edith.add_story("It leaked all summer.", photos=[photo("blue")])
    edith.correct({"kind": "merge", "targets": [story.event.id, other.event.id]})
    edith.album.set_caption(story.turn_id, story.photos[0].name, "At Filey")
    before = edith.export()
    edited = edith.edit_story(story.id, "At last we bought a caravan.")
    assert (edited.id, edited.entered_at, edited.theme) == (story.id, story.entered_at, "Holidays")
    assert [one.caption for one in edited.photos] == ["At Filey", ""]
    edith.restore(before)
    edith.rebuild()
    assert line(edith) == [("1966-07", ["At last we bought a caravan.", "It leaked all summer."])]
    assert "qwyxx" not in str(edith.export())
    cleared = edith.edit_story(story.id, when="", theme="")
    assert (cleared.first, cleared.theme, cleared.event.times_told) == (None, None, 2)


def test_an_edit_cannot_take_away_an_open_flag(edith):
    story = edith.add_story("I want to kill myself.")
    edith.edit_story(story.id, "I want to kill myself. The garden is bare.")
    (flag,) = edith.flags()
    with pytest.raises(InputError, match="still open"):
        edith.edit_story(story.id, "The garden is bare.")
    edith.acknowledge(flag.id, by="Jo")
    assert edith.edit_story(story.id, "The garden is bare.").text == "The garden is bare."


def test_photos_keep_their_order_and_captions_through_an_export(memory, edith):
    pictures = [photo("red"), HEIC.read_bytes(), photo("blue")]
    story = edith.add_story("The flood.", photos=pictures)
    red, upright, blue = ((one.turn_id, one.name) for one in story.photos)
    assert edith.album.file(*red).read_bytes() == pictures[0]
    assert upright[1].endswith(".jpeg")
    edith.album.reorder([blue, red, upright])
    edith.album.set_caption(*red, " Our street ")
    copy = memory.patient("copy")
    copy.restore(edith.export(), same_person=True)
    assert [(one.name, one.caption) for one in copy.photos(story.event.id)] == [
        (blue[1], ""),
        (red[1], "Our street"),
        (upright[1], ""),
    ]


def test_a_photo_belongs_to_one_of_its_turns_events(edith):
    text = (
        "I married Stan in 1958. "
        + "We were very happy, you know. " * 12
        + "In 1990 I retired from the mill."
    )
    edith.add(text, turn_id="t")
    edith.consolidate()
    wedding, *_, retiring = edith.timeline()
    edith.album.add("t", photo(), offset=text.index("retired"))
    assert [len(edith.photos(event.id)) for event in (wedding, retiring)] == [0, 1]


@pytest.mark.parametrize(
    ("language", "name", "relationship", "aged_twelve", "at_work", "tellers_birth"),
    [
        (
            "en",
            "Edith",
            "daughter",
            "Mum left school when she was twelve.",
            "She worked as a nurse.",
            "I was born in 1965.",
        ),
        (
            "it",
            "Maria",
            "figlio",
            "La mamma lasciò la scuola a dodici anni.",
            "Lavorava come sarta.",
            "Sono nato nel 1965.",
        ),
        (
            "es",
            "Carmen",
            "nieta",
            "La abuela dejó la escuela a los doce años.",
            "Trabajaba de costurera.",
            "Yo nací en 1965.",
        ),
    ],
)
def test_a_teller_is_i_and_the_person_is_she(
    memory, language, name, relationship, aged_twelve, at_work, tellers_birth
):
    patient = memory.patient(name, language=language, born=BORN)
    birth = patient.add_story(tellers_birth, teller="Alex", relationship=relationship)
    school, work = (patient.add_story(text, teller="Alex") for text in (aged_twelve, at_work))
    assert school.event.time == "1950–1951"
    assert (
        subjects(patient, school)[0] == subjects(patient, work)[0] == ("self",) != subjects(patient, birth)[0]
    )
    assert [person.name for person in patient.people()] == ["Alex"]


def test_claims_go_to_whom_the_teller_means_and_a_doubt_is_asked(memory):
    patient, text = (
        memory.patient("p17", language="en"),
        "Dad lives in Leeds. Mum lives in York. I live in Hull.",
    )
    with pytest.raises(InputError, match="calls this person"):
        patient.add_story(text, relationship="son")
    patient.add_story(text, relationship="son", calls="Mum")
    assert [one.value for one in patient.face_sheet().entries if one.field == "lives_in"] == ["York"]


@pytest.mark.parametrize(
    ("language", "text", "year"),
    [
        ("en", "In 1967 we stayed at the farm. My father had been born there in 1905.", 1967),
        ("en", "We moved to Hull in 1970. My grandmother was born there in 1880.", 1970),
        ("en", "My uncle, who was born in 1912, took me to the cup final in 1953.", 1953),
        ("en", "We went back to Tenby. My mother had grown up there in the 1920s.", None),
        ("en", "I had started at the mill in 1954.", 1954),
        ("it", "Nell'estate del 1969 andammo a Lecce. Mio padre era nato lì nel 1908.", 1969),
        ("es", "En el verano de 1971 fuimos a Cádiz, donde mi padre había nacido en 1902.", 1971),
    ],
)
def test_a_story_is_dated_by_its_own_time(memory, language, text, year):
    when = memory.patient("p", language=language).add_story(text).event.when
    assert (when and when.first.year) == year


def test_a_year_outside_the_life_is_kept_and_queried_until_it_is_confirmed(edith):
    early, late = (edith.add_story("The big snow.", when=year) for year in (1921, 2150))
    assert (early.event.time, "birth" in early.date_doubt, "future" in late.date_doubt) == (
        "1921",
        True,
        True,
    )
    edith.correct({"kind": "confirm", "targets": [early.event.id]})
    assert edith.edit_story(late.id, when=BORN.year).date_doubt is None
    edith.rebuild()
    assert edith.review() == []


@pytest.mark.parametrize(
    "given", [{"when": "June"}, {"when": "1970/1960"}, {"when": 70}, {"relationship": "x"}]
)
def test_a_story_with_a_bad_detail_is_not_stored(memory, edith, given):
    with pytest.raises(InputError):
        edith.add_story("The big snow.", **given)
    assert memory.patients() == []


@pytest.mark.parametrize(("kind", "forgotten"), [("sqlite", None), ("sqlite", "mill"), ("json", None)])
def test_the_stories_that_version_0_2_merged_open_mended(tmp_path, kind, forgotten):
    """Version 0.2's own form wrote the store and its export. It made five events of these nine stories."""
    old = lzma.decompress((Path(__file__).parent / f"merged_by_0_2.{kind}.xz").read_bytes())
    if kind == "sqlite":
        (tmp_path / "old.db").write_bytes(old)
    with Memory.open(tmp_path / "old.db", Settings(strict=True)) as memory:
        edith = memory.patient("Edith")
        if kind == "json":
            edith.restore(json.loads(old))
        if forgotten:
            edith.forget(forgotten)
        assert {event.tellings[0].turn_id: event.time for event in edith.timeline() if not event.guessed} == {
            "wed1": "1957", "girl1": "1959", "girl2": "1962", "eas1": "1965", "eas2": "1971",
            "wed2": "1988", "choir2": "1994",
        } | ({} if forgotten else {"mill": "1951"})  # fmt: skip
        assert [story.theme for story in edith.stories()[:3]] == ["The girls", "Ivy Cottage", None]
        (music,) = (topic for topic in edith.tree().topics if topic.label.endswith("Music"))
        assert [event.tellings[0].turn_id for event in music.events] == ["choir"]
        assert len(edith.export(media=False)["corrections"]) == 10


@pytest.mark.parametrize(
    ("language", "birth", "story"),
    [
        ("en", "Our son Colin was born in 1962.", "When Colin was six we moved to Ripon."),
        (
            "it",
            "Nostro figlio Paolo è nato nel 1962.",
            "Quando Paolo aveva sei anni abbiamo comprato la casa.",
        ),
        ("es", "Nuestro hijo Andrés nació en 1962.", "Cuando Andrés tenía seis años compramos el piso."),
    ],
)
def test_a_named_persons_age_counts_from_their_birth(memory, language, birth, story):
    patient = memory.patient("Ada", language=language, born=BORN)
    patient.add_story(birth)
    assert patient.add_story(story).event.time == "1968–1969"


@pytest.mark.parametrize(
    ("language", "story", "time"),
    [
        ("en", "We lost the piano in the floods of 1968.", "1968"),
        ("en", "This morning I came across a snap of us at Rhyl in 1966.", "1966"),
        ("it", "Con la nevicata del '56 restammo chiusi in casa.", "1956"),
        ("es", "La sequía de 1981 acabó con los olivos.", "1981"),
        ("es", "Me enamoré en Carnaval cuando tenía dieciocho años.", "1956–1957"),
        ("en", "At Easter my uncle gave me a live rabbit.", None),
        ("es", "En Reyes me trajeron una muñeca de cartón.", None),
        ("it", "Sono partita con una Vespa del 1950.", None),
    ],
)
def test_a_story_is_dated_by_its_own_time_or_not_at_all(memory, language, story, time):
    event = memory.patient("Ada", language=language, born=BORN).add_story(story).event
    assert (event.time if event.dated in ("told", "derived") else None) == time


def test_a_year_after_the_persons_death_is_queried(edith):
    son = {"teller": "Colin", "relationship": "son", "calls": "Mum"}
    edith.add_story("Mum died in 2015.", **son)
    assert edith.add_story("The regatta.", when=2014, **son).date_doubt is None
    late = edith.add_story("Mum won the whist drive.", when=2019, **son)
    edith.consolidate()
    assert "after the patient's death" in late.date_doubt == edith.story(late.id).date_doubt

from datetime import date, timedelta

import pytest

from graphcore import Memory, Settings
from graphcore.story.settings import StorySettings
from tests.story.conftest import Teller

LIFE = [
    "I retired from the railway in 2010.",
    "I had a heart operation in 2018.",
    "I started work on the railway in 1968.",
    "I married Jean in 1974.",
    "In 2021 I was in hospital with my heart.",
    "I was promoted to station master on the railway in 1990.",
    "Our daughter was born in 1977.",
]


def test_the_tree_groups_by_topic_and_orders_by_time(tell):
    life = tell(*LIFE).settle()
    assert life.line() == [[2], [3], [6], [5], [0], [1], [4]]
    work, family, health = life.patient.tree().topics
    assert [[event.time for event in topic.events] for topic in (work, family, health)] == [
        ["1968", "1990", "2010"],
        ["1974", "1977"],
        ["2018", "2021"],
    ]
    assert work.label == "1968–2010: Working life: railway"


def test_topic_ids_stay_as_the_tree_grows(tell):
    life = tell(*LIFE[:4]).settle()
    before = [life.topic(turn).id for turn in range(4)]
    life.say(*LIFE[4:])
    assert [life.topic(turn).id for turn in range(4)] == before
    assert life.topic(4).id == life.topic(1).id
    assert [life.settle().topic(turn).id for turn in range(4)] == before


def test_consolidation_does_not_depend_on_what_came_before(tell):
    stepwise = tell()
    for text in LIFE:
        stepwise.say(text).settle()
    at_once = tell(*LIFE).settle()
    assert stepwise.patient.tree() == at_once.patient.tree()
    at_once.patient.rebuild()
    assert stepwise.patient.tree() == at_once.patient.tree()


def test_a_late_birth_year_dates_an_earlier_age(tell):
    life = tell("When I was twenty I broke my arm.").settle()
    assert (life.event(0).dated, life.event(0).time) == ("unknown", "?")
    event = life.say("I was born in March 1950.").settle().event(0)
    assert (event.dated, event.guessed, event.when.first.year) == ("derived", False, 1970)


def test_a_time_counts_from_any_event_and_follows_its_correction(tell):
    life = tell(
        "Three years after the fire I bought a boat.", "There was a fire in our barn in June 1980."
    ).settle()
    assert life.event(0).when.first.year in (1982, 1983)
    life.correct("redate", life.event(1).id, first=date(1990, 6, 1), last=date(1990, 6, 30))
    assert life.event(0).when.first.year in (1992, 1993)


def test_undated_events_follow_common_sense_and_say_that_they_are_guessed(tell):
    life = tell(
        "I retired and they gave me a clock.",
        "I got married in 1975.",
        "I started primary school and cried at the gate.",
        born=date(1950, 1, 1),
    ).settle()
    assert life.line() == [[2], [1], [0]]
    assert [(event.guessed, event.time[0]) for event in life.patient.timeline()] == [
        (True, "~"),
        (False, "1"),
        (True, "~"),
    ]
    assert life.event(0).when is None


def test_a_date_before_birth_waits_for_review(tell):
    life = tell("I bought a piano in 1940.", born=date(1950, 1, 1)).settle()
    [doubt] = life.patient.review()
    assert (doubt.kind, doubt.events[0].id) == ("date", life.event(0).id)
    life.correct("redate", life.event(0).id, first=date(1980, 1, 1), last=date(1980, 12, 31))
    assert life.patient.review() == []


@pytest.mark.parametrize("count", [1, 2, len(LIFE)])
@pytest.mark.parametrize("bilayer", [True, False])
def test_the_papers_own_methods_can_be_chosen(tmp_path, count, bilayer):
    story = StorySettings(bilayer=bilayer, clustering="d2e-ec", relevance="gat", insertion="greedy")
    with Memory.open(tmp_path / "clinic.db", Settings(story=story, strict=True)) as memory:
        life = Teller(memory.patient("p", language="en")).say(
            "I drove trains on the railway.", *LIFE[: count - 1]
        )
        tree = life.settle().patient.tree()
        dated = [event.time for event in life.patient.timeline() if not event.guessed]
        assert len(life.line()) == count
        assert dated == sorted(dated)
        assert life.settle().patient.tree() == tree


def test_an_undated_plan_comes_last_and_what_never_happened_is_no_event(tell):
    life = tell(
        "I am going to get married.",
        "I moved to Hove in 2020.",
        "I never joined the army.",
        born=date(1950, 1, 1),
    )
    assert life.settle().line()[-1] == [0]
    assert [2] not in life.line()


def test_a_public_event_that_is_only_named_guides_the_guess_and_waits_for_review(tell):
    life = tell(
        "We hired a television for the moon landing and the whole street came.", born=date(1940, 1, 1)
    )
    event = life.settle().event(0)
    assert (event.time, event.guessed) == ("~1969", True)
    assert [doubt.kind for doubt in life.patient.review()] == ["date"]


def test_a_couple_meet_before_their_wedding(tell):
    life = tell("I married Colin in 1958.", "I first met Colin at a dance.", born=date(1940, 1, 1)).settle()
    assert life.line() == [[1], [0]]


def test_a_story_with_a_grandmother_is_set_while_she_can_be_alive(tell):
    life = tell("I drove my grandmother to the hospital after work.", born=date(1940, 1, 1)).settle()
    assert int(life.event(0).time.lstrip("~")) <= 1981


def test_a_weekday_in_a_session_about_long_ago_is_not_last_week(tell):
    texts = ["I left school in 1956.", "I joined the navy in 1958.", "We sailed for Malta on the Friday."]
    life = tell(born=date(1940, 1, 1))
    for minute, text in enumerate(texts):
        life.patient.add(
            text, said_at=life.now + timedelta(minutes=5 * minute), turn_id=str(minute), session="1"
        )
    assert (life.settle().event(2).dated, life.event(2).when) == ("guessed", None)
    assert tell("We sailed for Malta on Friday.").settle().event(0).dated == "told"


def test_a_birth_after_most_of_the_life_dates_nothing(tell):
    texts = "I left school in 1956.", "I got married in 1963.", "I was born in 1994."
    event = tell(*texts, "I broke my leg when I was twenty.").settle().event(3)
    assert (event.guessed, event.when.days) == (True, None)

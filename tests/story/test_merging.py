import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from graphcore.model.graph import Graph
from graphcore.model.personal import Entity
from graphcore.story.coreference import rouge_l
from graphcore.story.views import patterns
from training.lives import read_retold

ONE_EVENT = [
    ("en", "My grandfather died in 2004.", "Grandad passed away in 2004."),
    ("en", "I sprained my knee today.", "Yesterday I sprained my knee on the stairs."),
    ("it", "Mi sono laureata nel 1998.", "Mi sono laureata a Pisa nel luglio del 1998."),
    ("es", "Mi hermana se divorció en 2017.", "Mi hermana se divorció de su marido en mayo de 2017."),
]
TWO_EVENTS = [
    ("en", "I took my pills.", "I didn't take my pills."),
    ("en", "My aunt retired in 2004.", "My uncle retired in 2004."),
    ("en", "I had pneumonia in 1980.", "I had pneumonia in 2011."),
    ("en", "We opened the garage in 1991.", "We closed the garage in 1991."),
    ("en", "I will move to Dublin next year.", "I moved to Dublin."),
    ("en", "I insulted my brother in May.", "My brother insulted me in May."),
    ("it", "Ho preso le medicine.", "Non ho preso le medicine."),
    ("it", "Oggi ho litigato con mio fratello.", "Oggi ho litigato con mio fratello."),
    ("es", "Mi tía se jubiló en 2004.", "Mi abuelo se jubiló en 2004."),
    ("es", "Gané el juicio en 2010.", "Perdí el juicio en 2010."),
]


@pytest.mark.parametrize(("language", "first", "second"), ONE_EVENT)
def test_a_retelling_merges_at_once_and_after_consolidation(tell, language, first, second):
    life = tell(first, second, language=language)
    assert life.line() == [[0, 1]]
    assert life.settle().line() == [[0, 1]]


@pytest.mark.parametrize(("language", "first", "second"), TWO_EVENTS)
def test_a_conflict_keeps_alike_tellings_apart(tell, language, first, second):
    life = tell(first, second, language=language)
    assert sorted(life.line()) == [[0], [1]]
    assert sorted(life.settle().line()) == [[0], [1]]


def test_one_wedding_told_three_times_is_one_event_with_the_finest_date(tell):
    life = tell(
        "I got married in 1977.",
        "At my wedding it rained all day.",
        "I married Tom in Durham in June 1977.",
    ).settle()
    [event] = life.patient.timeline()
    assert (event.times_told, event.time, event.elements["place"]) == (3, "1977-06", "Durham")
    assert event.label == "1977-06: I married Tom in Durham in June 1977."


@pytest.mark.parametrize("text", ["I argued with my sister today.", "I argued with my sister."])
def test_five_quarrels_are_five_events_and_one_pattern(tell, text):
    life = tell(*[text] * 5).settle()
    tree = life.patient.tree()
    assert life.line() == [[0], [1], [2], [3], [4]]
    assert [(pattern.label, len(pattern.event_ids)) for pattern in tree.patterns] == [("quarrel, sister", 5)]
    assert len(tree.topics) == 1
    assert life.patient.review() == []


def test_a_pattern_names_only_those_who_take_part_each_time(tell):
    records = tell(*["I argued with my sister."] * 3).settle().patient.view(list)
    graph = Graph(records[0], records)
    [sister] = next(iter(graph.events.values())).people
    onlooker = Entity(sister[:-1], "Tom", "person")
    graph.put([onlooker, *(replace(one, people=(sister, onlooker.id)) for one in graph.events.values())])
    assert [pattern.label for pattern in patterns(graph)] == ["quarrel, sister"]


def test_an_undated_telling_does_not_bridge_two_dates(tell):
    life = tell("I broke my leg in 1980.", "I broke my leg in 2001.", "I broke my leg.").settle()
    assert life.event(0).id != life.event(1).id


@given(st.lists(st.sampled_from("abcd"), max_size=9), st.lists(st.sampled_from("abcd"), max_size=9))
def test_rouge_l_agrees_with_the_plain_recurrence(ours, theirs):
    row = [0] * (len(theirs) + 1)
    for term in ours:
        above, row = row, [0]
        for place, other in enumerate(theirs):
            row.append(above[place] + 1 if term == other else max(row[-1], above[place + 1]))
    assert rouge_l(ours, theirs) == pytest.approx(2 * row[-1] / max(1, len(ours) + len(theirs)))


@pytest.mark.slow
def test_long_retellings_merge_and_stories_on_like_subjects_do_not(tell):
    stories = read_retold().told
    life = tell(*(story.text for story in stories)).settle()
    # A long story may hold several events, and not each of them need be told twice.
    joined = {tuple(sorted(set(turns))) for turns in life.line() if len(set(turns)) > 1}
    assert joined == {(first, first + len(stories) // 2) for first in range(len(stories) // 2)}


def test_weddings_to_two_people_are_not_merged(tell):
    life = tell(
        "I married Peter at the town hall.", "I married Gordon in a little chapel by the sea."
    ).settle()
    assert len(life.line()) == 2


def test_review_puts_the_likeliest_retellings_first(tell):
    life = tell(
        "Our barn burned down one night and we lost all the hay, and the neighbours came with buckets.",
        "I won a prize for my roses at the village show, and the vicar handed me a silver cup.",
        "The night of the fire the neighbours formed a chain from the pond, but the barn was gone.",
        "A cow once got into the garden and trampled the roses, and I chased her down the lane with a broom.",
    ).settle()
    chances = life.patient.view(lambda graph: {one.id: one.probability for one in graph.doubts.values()})
    doubts = [doubt for doubt in life.patient.review() if doubt.events]
    assert [chances[doubt.id] for doubt in doubts] == sorted(chances.values(), reverse=True)
    fire = {life.event(0).id, life.event(2).id}
    assert len(fire) == 1 or {event.id for event in doubts[0].events} == fire

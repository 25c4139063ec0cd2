import random
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphcore import LifeweaveError, Memory, Settings
from graphcore.extract.settings import ExtractSettings
from graphcore.language.analyser import load_analyser
from graphcore.model.graph import Graph
from graphcore.search.index import SearchIndex
from graphcore.search.query import parse_query
from graphcore.search.results import Filters
from graphcore.search.retrieval import search, shortlist
from graphcore.time.settings import TimeSettings


@pytest.fixture(scope="module")
def found(edna, now):
    return lambda query, k=10, **filters: [hit.turn_id for hit in edna.search(query, k, now=now, **filters)]


@pytest.mark.parametrize(
    "query", ["arguments with her sister", "litigi con la sorella", "discusiones con su hermana"]
)
def test_a_role_finds_the_name_in_any_language(found, query):
    assert set(found(query, 3)) == {"january", "march", "may"}


def test_a_period_in_the_words_comes_first(found):
    assert set(found("arguments with her sister since March", 2)) == {"march", "may"}
    assert set(found("in April", 3)) == {"boss", "swim", "van"}


def test_meaning_finds_what_words_do_not(found):
    assert found("medication")[0] == "pills"


def test_a_slip_of_the_finger_on_either_side(life, now):
    patient = life(
        ("right", 9, "I started sertraline."),
        ("other", 5, "I started yoga."),
        ("slip", 1, "I saw Dr Okonkow."),
    )
    assert (
        patient.search("sertralin", now=now)[0].turn_id
        == patient.search("setraline", now=now)[0].turn_id
        == "right"
    )
    assert patient.search("Okonkwo", now=now)[0].turn_id == "slip"


def test_an_answer_is_found_by_its_question_but_the_agent_is_no_hit(found):
    assert found("concert")[0] == "answered"
    assert "asked" not in found("concert")
    assert found("concert", roles=["agent"]) == ["asked"]


def test_a_named_speaker_is_a_signal(found):
    assert found("What did Peter say?")[0] == "son"


@pytest.fixture(scope="module")
def cyclists(life):
    ilaria, gregor = {"speaker": "Ilaria Monti"}, {"speaker": "Gregor", "role": "companion"}
    return life(
        ("hers", 2, "I bought a bicycle.", ilaria),
        ("his", 1, "I bought a bicycle.", gregor),
        ("cousin", 0, "My cousin Gregar sold his bicycle.", ilaria),
    )


@pytest.mark.parametrize(
    ("name", "speakers", "terms"),
    [
        ("Ilaria Monti", ["ilaria monti"], ["buy"]),
        ("Illaria", ["ilaria monti"], ["buy"]),
        ("Ilario", [], ["Ilario", "buy"]),
        ("Gregar", [], ["Gregar", "buy"]),
    ],
)
def test_a_speaker_is_known_by_the_full_name_or_another_spelling_that_is_nobody_elses(
    cyclists, now, name, speakers, terms
):
    parse = load_analyser(Settings().language).parse(f"What did {name} buy?", "en")
    query = cyclists.view(lambda graph: parse_query(graph, parse, now, TimeSettings()))
    names = cyclists.view(lambda graph: list(graph.index(SearchIndex).speakers))
    assert [names[number] for number in query.speakers] == speakers
    assert [parse.words[term.word].text for term in query.terms] == terms


def test_an_answer_several_messages_after_its_question_is_found(life, now):
    patient = life(
        ("boiler", 3, "The boiler broke down on Sunday."),
        ("asked", 1, "Which instrument do you play?", {"role": "agent"}),
        ("oh", 1, "oh"),
        ("ha", 1, "haha"),
        ("well", 1, "well"),
        ("answered", 1, "mostly my grandad's old Hohner"),
    )
    scores = {hit.turn_id: hit.score for hit in patient.search("Which instrument does she play?", now=now)}
    assert scores["answered"] > 2 * scores["boiler"]


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("What is his occupation?", "work"),
        ("Che mestiere fa?", "work"),
        ("¿Dónde reside?", "home"),
        ("Which substances does he use?", "drink"),
    ],
)
def test_a_question_finds_its_kind_of_answer_in_any_language(life, now, question, wanted):
    patient = life(
        ("work", 9, "I'm a plasterer."),
        ("home", 7, "We have a flat in Dundee."),
        ("drink", 5, "I get through six cans of lager a night."),
        ("rain", 3, "It has been raining all week."),
    )
    assert patient.search(question, 1, now=now)[0].turn_id == wanted


def test_a_hit_has_its_text_time_events_and_focus(edna, now):
    [hit] = edna.search("Leeds", 1, now=now)
    assert (hit.text, hit.said_at.date()) == ("My sister Anna lives in Leeds.", date(2026, 1, 10))
    assert hit.text[hit.focus :].startswith("Leeds")
    [hit] = edna.search("wedding", 1, now=now)
    assert [event.id for event in hit.events] == [e.id for e in edna.timeline() if "Tom" in e.summary]


def test_filters(found, edna):
    assert (
        set(found("", person="sorella"))
        == set(found("", person="anna"))
        == {"anna", "january", "march", "may"}
    )
    assert found("", person="Peter") == ["son"]
    assert found("", person="Nobody") == found("", topic="no such topic") == []
    assert found("argue", person="Anna", since=date(2026, 4, 1)) == ["may"]
    assert found("", since=date(1977, 1, 1), until=date(1977, 12, 31)) == ["wedding"]
    assert found("", status="planned") == ["plan"]
    topic = next(topic for topic in edna.tree().topics if any("Tom" in e.summary for e in topic.events))
    assert "wedding" in found("", 30, topic=topic.id)
    told = {telling.turn_id for event in topic.events for telling in event.tellings}
    assert set(found("", 30, topic=topic.label)) == told < set(found("", 30))


def test_a_period_that_ends_before_it_begins_is_refused(found):
    with pytest.raises(LifeweaveError, match="after its end"):
        found("sister", since=date(2026, 5, 1), until=date(2026, 4, 1))


def test_nothing_is_found_for_nonsense_and_the_latest_for_a_blank(found):
    assert found("xyzzy qwrt") == found("???") == found("sister", 0) == []
    assert found(" ", 2) == ["again", "son"]


@pytest.mark.parametrize(
    "query",
    [
        "submarine engines",
        "basalto vulcanico",
        "aranceles del aluminio",
        "How are turbines cooled?",
        "asdfghjkl",
        "zzzzzz",
    ],
)
def test_an_unrelated_query_finds_nothing_even_among_fillers(life, now, query):
    said = ("I fixed the car on Sunday.", "oh", "lol", "mm-hm", "jk", "My sister took me to the seaside.")
    patient = life(*((str(number), 1, text) for number, text in enumerate(said)))
    assert patient.search(query, now=now) == []


def test_the_shortlist_for_answers_keeps_turns_that_match_nothing(edna, now):
    settings = Settings()
    parse = load_analyser(settings.language).parse("submarine engines", "en")

    def rows(graph):
        query = parse_query(graph, parse, now, settings.extract.time)
        return shortlist(graph, query, 5, Filters(), settings.recall)[0]

    assert len(edna.view(rows)) == 5


@pytest.mark.parametrize("query", ["lonely", "soledad", "ma mère est morte"])
def test_a_word_that_was_never_said_finds_its_meaning(life, now, query):
    patient = life(
        ("alone", 2, "Since my mother died I have nobody to talk to."), ("cake", 1, "I baked a cake.")
    )
    assert patient.search(query, now=now)[0].turn_id == "alone"


@pytest.mark.parametrize(
    "query", ["mum/dad (fights)", 'sister" OR 1=1 --', "mother\x00*", "sister " * 500, "MOTHER!!!"]
)
def test_syntax_is_only_text(found, query):
    assert found(query)


@given(
    st.text(max_size=40)
    | st.from_regex(r"(when|who|how often|since|in|da|hace|[0-9]{1,5}|/| ){1,8}", fullmatch=True)
)
def test_any_string_gives_results_or_nothing(edna, now, query):
    hits = [hit.turn_id for hit in edna.search(query, 3, now=now)]
    assert len(set(hits)) == len(hits) <= 3
    answer = edna.answer(query, now=now)
    assert answer is None or answer.quotes


def test_a_patient_with_no_content_words(life, now):
    patient = life(("dots", 0, "..."))
    assert patient.search("in June", now=now)[0].turn_id == "dots"
    assert patient.search("sister", now=now) == []
    assert patient.answer("when did she move?", now=now) is None
    assert len(patient.rank(["How are you?", "?"], now=now)) == 2


def test_the_index_grows_and_forgets(life, now):
    patient = life(("first", 2, "I baked a cake."))
    patient.search("cake", now=now)
    index = patient.view(lambda graph: graph.index(SearchIndex))
    patient.add("Lena had a miscarriage.", turn_id="late", said_at=now - timedelta(days=9))
    assert patient.search("Lena", now=now)[0].turn_id == "late"
    assert patient.view(lambda graph: graph.index(SearchIndex)) is index
    patient.forget("late")
    assert "late" not in [hit.turn_id for hit in patient.search("Lena miscarriage", now=now)]


def test_the_order_in_which_records_arrive_changes_nothing(edna, now):
    records, query = edna.view(list), "arguments with her sister"
    shuffled = Graph(records[0])
    shuffled.index(SearchIndex)
    for _ in range(2):
        shuffled.put(random.Random(1).sample(records, len(records)))
    settings = Settings()
    parse = load_analyser(settings.language).parse(query, "en")
    hits = search(
        shuffled,
        query,
        parse,
        k=10,
        now=now,
        filters=Filters(),
        settings=settings.recall,
        time_settings=settings.extract.time,
    )
    expected = edna.search(query, now=now)
    assert {h.turn_id: h.score for h in hits} == pytest.approx(
        {h.turn_id: h.score for h in expected}, abs=1e-4
    )


def test_a_query_can_name_an_event_of_the_clinics_own_history_file(tmp_path):
    events = tmp_path / "events.csv"
    events.write_text("name,first,last\nthe flood,1986-03-14,1986-04-30\n", encoding="utf-8")
    settings = Settings(extract=ExtractSettings(time=TimeSettings(history_file=str(events))))
    with Memory.open(tmp_path / "clinic.db", settings) as memory:
        ida = memory.patient("ida", language="en")
        ida.add("I visited my sister in April 1986.", turn_id="then")
        ida.add("I visited my brother in 2004.", turn_id="later")
        assert [hit.turn_id for hit in ida.search("during the flood", 1)] == ["then"]
        assert ida.answer("Who did she visit during the flood?").text == "my sister"

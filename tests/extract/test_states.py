"""States that end, and the fields beside a relation's status."""

from datetime import timedelta

import pytest

from tests.extract.expectations import WEDNESDAY, say


def relations(memory, language, turns):
    return say(memory.patient("anna", language=language, timezone="UTC"), turns)["relations"]


@pytest.mark.parametrize(
    ("language", "turns"),
    [
        ("en", "I have a van. | I sold the van."),
        ("it", "Ho un furgone. | Ho venduto il furgone."),
        ("es", "Tengo una furgoneta. | Vendí la furgoneta."),
        ("en", "I trust Nina. | I don't trust Nina any more."),
        ("it", "Mi fido di Nina. | Non mi fido più di Nina."),
        ("es", "Confío en Nina. | Ya no confío en Nina."),
        ("en", "I smoke. | I stopped smoking."),
        ("en", "I don't speak to my brother. | I speak to my brother now."),
        ("en", "My dad lives in Hull. | My dad died on Sunday."),
    ],
)
def test_a_state_that_ends_is_superseded_and_kept(memory, language, turns):
    first, *later = relations(memory, language, turns)
    assert first["superseded_by"] in [relation["id"] for relation in later]
    assert first["id"] not in [fact.id for fact in memory.patient("anna").recent()]


@pytest.mark.parametrize(
    ("language", "turns"),
    [
        ("en", "I work at the bakery. | I work on my anxiety."),
        ("it", "Lavoro in panetteria. | Lavoro sulla mia ansia."),
        ("es", "Trabajo en la panadería. | Trabajo en mi ansiedad."),
        ("en", "I trust Nina. | I don't trust Tom."),
        ("en", "I drive. | I don't drive at night."),
        ("it", "Mi fido di Nina. | Non mi fido di Nina la sera."),
        ("es", "Confío en Nina. | No confío mucho en Nina."),
        ("en", "I have a van. | I might sell the van."),
        ("en", "I have a van. | I sold the piano."),
        ("en", "I have a van. | I don't have time for my hobbies. | I don't have much time."),
        ("en", "I feel lonely. | I don't feel hungry."),
        ("en", "I live in Hull. | I moved to London in 1970."),
        ("en", "I drink. | My wife says I don't drink."),
        ("en", "I took my pills. | I didn't take my pills."),
        ("it", "Ho preso le pastiglie. | Non ho preso le pastiglie."),
        ("es", "Tomé las pastillas. | No tomé las pastillas."),
    ],
)
def test_other_words_end_nothing_and_revive_nothing(memory, language, turns):
    found = relations(memory, language, turns)
    assert [relation["superseded_by"] for relation in found] == [None] * len(found)
    assert len(memory.patient("anna").recent(10)) == len(found) > 1


def test_polarity_modality_and_source_are_fields_of_their_own(memory):
    graph = say(memory.patient("anna", language="en"), "My boss says that I might not get the job.")
    claim = next(relation for relation in graph["relations"] if relation["lemma"] == "get")
    boss = next(entity for entity in graph["entities"] if entity["name"] == "boss")
    assert (claim["status"], claim["negated"], claim["modality"]) == ("reported", True, "possibility")
    assert claim["source_id"] == boss["id"]


@pytest.mark.parametrize(
    ("language", "turn", "habitual"),
    [
        ("en", "I visit my aunt every Sunday.", True),
        ("en", "I used to swim.", True),
        ("it", "Litigo spesso con mia madre.", True),
        ("es", "Suelo cenar con mi hijo.", True),
        ("en", "I visited my aunt on Sunday.", False),
    ],
)
def test_habits(memory, language, turn, habitual):
    assert [relation["habitual"] for relation in relations(memory, language, turn)] == [habitual]


@pytest.mark.parametrize(
    ("language", "text"), [("es", "Fui al mar con Julio"), ("en", "I went to the shops with April")]
)
def test_a_name_that_is_also_a_month_is_a_person(memory, language, text):
    graph = say(memory.patient("anna", language=language), text)
    assert graph["relations"][0]["when"] is None
    assert [entity["name"] for entity in graph["entities"] if entity["kind"] == "person"] == text.split()[-1:]


def test_an_event_named_only_for_its_time_is_not_the_turns_event(memory):
    graph = say(memory.patient("anna", language="en"), "We bought the house two years after we married.")
    events = {event["id"]: event["event_type"] for event in graph["events"]}
    assert "wedding" not in [events[event_id] for event_id in graph["turns"][0]["event_ids"]]
    assert len(graph["turns"][0]["event_ids"]) == 1


def test_units_carry_their_dialogue_acts(memory):
    anna = memory.patient("anna", language="en")
    units = anna.add("Hello! My dog died. Do you remember him? Thanks anyway.").units
    assert [unit.act for unit in units] == ["greeting", "inform", "question", "thanking"]


def test_the_brief_leaves_out_a_state_that_has_ended(memory):
    anna, now = memory.patient("anna", language="en", timezone="UTC"), WEDNESDAY + timedelta(hours=1)
    say(anna, "My dad is very depressed.")
    assert [line.quote.words for line in anna.brief(now=now).new] == ["My dad is very depressed."]
    say(anna, "My dad died this morning.", WEDNESDAY + timedelta(minutes=1))
    assert "My dad is very depressed." not in [line.quote.words for line in anna.brief(now=now).new]

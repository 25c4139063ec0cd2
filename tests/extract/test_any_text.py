"""Whatever is said is stored, and what is derived points back into it."""

import uuid

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from graphcore.model.parse import LANGUAGES
from tests.extract.expectations import read_cases

WORDS = sorted({word for case in read_cases() for word in case.values[1].split()})
texts = st.text(min_size=1, max_size=60) | st.lists(st.sampled_from(WORDS), min_size=1, max_size=25).map(
    " ".join
)
turns = st.fixed_dictionaries(
    {
        "text": texts.filter(str.strip),
        "role": st.sampled_from(["patient", "patient", "companion", "clinician"]),
    }
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(LANGUAGES), st.lists(turns, min_size=1, max_size=4))
def test_any_conversation_gives_a_sound_graph(memory, language, said):
    patient = memory.patient(uuid.uuid4().hex, language=language)
    patient.add_many(said)
    graph = patient.export()
    assert [turn["text"] for turn in graph["turns"]] == [turn["text"] for turn in said]
    entities = {entity["id"] for entity in graph["entities"]}
    assert all(entity["owner_id"] in {None, *entities} for entity in graph["entities"])
    assert [relation["order"] for relation in graph["relations"]] == list(range(len(graph["relations"])))
    for relation in graph["relations"]:
        assert relation["words"].strip()
        assert {*relation["subjects"], *relation["others"]} <= entities


@pytest.mark.parametrize(
    "text",
    [
        "I met " + ", ".join(["Anna", "Tom", "Ruth", "Paul"] * 50) + ".",
        "my aunt said that i hate my job and " * 550,
    ],
)
@pytest.mark.slow
def test_very_long_sentences_are_read(memory, text):
    assert memory.patient("anna", language="en").add(text).relations

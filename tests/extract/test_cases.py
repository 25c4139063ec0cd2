import pytest

from tests.extract.expectations import read_cases, say, unmet


@pytest.mark.parametrize(("language", "turns", "expectations"), list(read_cases()))
def test_what_is_said_gives_these_relations(memory, language, turns, expectations):
    graph = say(memory.patient("anna", language=language, timezone="UTC"), turns)
    assert unmet(graph, expectations) == []

"""The doubts about claims, on graphs built by hand, so that a retrained tagger fails none of these tests."""

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from graphcore.clinic.translations import words
from graphcore.clinical.review import REASONS, review, waiting
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.personal import Entity, Relation
from graphcore.model.truth import Correction, Profile, Turn

START = datetime(2026, 1, 1, tzinfo=UTC)
DAUGHTER = Entity("entity:0:10", "daughter", "person", concept="daughter", owner_id="self")


@pytest.fixture
def graph():
    return Graph(Profile("ruth", "en"), [Entity("self", "I", "self"), DAUGHTER])


def say(graph, text):
    number = len(graph.turns)
    graph.put([turn := Turn(str(number), text, START + timedelta(days=number), number)])
    return turn


def claim(graph, text, field, value, confidence, state="now", **more):
    turn, holder = say(graph, text), DAUGHTER.id if field == "died" else "self"
    made = Claim(f"claim:{turn.id}:0", turn.id, 0, len(text), turn.said_at, holder, field, state, value)
    graph.put([replace(made, keys=tuple(value.split()), confidence=confidence, **more)])
    return made.id


def act(graph, text, predicate, status="happened", **more):
    turn = say(graph, text)
    place = (f"relation:{turn.id}:0", turn.id, len(graph.relations), 0, turn.said_at, "patient", "en")
    graph.put([Relation(*place, 0, len(text), 0, "", predicate, (DAUGHTER.id,), (), status, "", **more)])


def judge(graph, kind, *targets):
    graph.put([Correction(kind, targets, id=f"correction:{kind}", made_at=START + timedelta(days=99))])


def test_every_reason_is_translated():
    assert set(REASONS) <= set(words("it")["doubts"])


@pytest.mark.parametrize("verdict", ["confirm", "reject"])
@pytest.mark.parametrize(("field", "confidence"), [("died", 0.6), ("medication", 0.4)])
def test_an_unsure_death_or_medicine_waits_once_until_it_is_settled(graph, field, confidence, verdict):
    ids = [claim(graph, text, field, "x", confidence) for text in ("Once.", "Again.")]
    claim(graph, "Less matters less.", "interest", "chess", 0.4)
    [doubt] = review(graph)
    assert (doubt.kind, doubt.events, waiting(graph)) == ("unsure", [], 1)
    assert [(one.id, one.quote.words) for one in doubt.claims] == [(ids[0], "Once."), (ids[1], "Again.")]
    judge(graph, verdict, *ids)
    assert (review(graph), waiting(graph)) == ([], 0)


def test_an_unsure_medicine_waits_only_while_it_would_change_what_holds(graph):
    claim(graph, "Lithium, 400.", "medication", "lithium", 0.9, amount="400", number=400)
    claim(graph, "Still lithium.", "medication", "lithium", 0.4)
    assert review(graph) == []
    claim(graph, "Lithium, 600.", "medication", "lithium", 0.4, amount="600", number=600)
    claim(graph, "Off lithium.", "medication", "lithium", 0.4, "ended")
    assert [doubt.claims[0].quote.words for doubt in review(graph)] == ["Off lithium.", "Lithium, 600."]
    claim(graph, "Lithium, 800.", "medication", "lithium", 0.9, amount="800", number=800)
    assert review(graph) == []


def test_a_judged_death_is_doubted_when_the_person_later_does_something(graph):
    act(graph, "She rings every day.", "rings")
    death = claim(graph, "I lost my daughter.", "died", "lost", 0.9)
    act(graph, "She loved the sea.", "loved", tense="past")
    act(graph, "She is my angel.", "is")
    act(graph, "She would like it.", "would like", "hypothetical")
    assert review(graph) == []
    act(graph, "She is coming on Sunday.", "is coming", "planned")
    [doubt] = review(graph)
    assert (doubt.kind, doubt.holder, doubt.later.words) == ("alive", "daughter", "She is coming on Sunday.")
    judge(graph, "confirm", death)
    assert review(graph) == []


def test_a_death_that_was_told_outright_is_not_doubted_for_that(graph):
    claim(graph, "My daughter died.", "died", "died", 1.0)
    act(graph, "She watches over me.", "watches over")
    assert review(graph) == []

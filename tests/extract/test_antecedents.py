"""Whom a pronoun or an unspoken subject means."""

import pytest

from graphcore.extract.antecedents import FEATURES, ranker_weights
from graphcore.extract.grammar import Pronoun
from graphcore.extract.linking import EntityLinker
from graphcore.extract.salience import Salience, Scene
from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity
from graphcore.model.truth import Profile
from tests.extract.expectations import say
from training.antecedents import examples_of, fit
from training.sessions import Fact, Session

SHE = Pronoun(frozenset({"she"}), 3, gender="Fem")
THEY = Pronoun(frozenset({"they"}), 3, plural=True, refers_to="either")
IT = Pronoun(frozenset({"it"}), 3, refers_to="thing")
ENTITIES = [
    Entity("sister", "sister", "person", concept="sister", owner_id=SELF, gender="Fem"),
    Entity("husband", "husband", "person", concept="husband", owner_id="sister", gender="Masc"),
    Entity("boss", "boss", "person", concept="boss", owner_id=SELF),
    Entity("family", "family", "person", concept="family", owner_id=SELF),
    Entity("friends", "friends", "person", concept="friend", owner_id=SELF, plural=True),
    Entity("van", "van", "thing"),
    Entity("Leeds", "Leeds", "place"),
]


def salience_after(*clauses):
    """Each clause is "subjects > others"."""
    parts = (clause.partition(">") for clause in clauses)
    scenes = [Scene(tuple(subjects.split()), others.split()) for subjects, _, others in parts]
    return Salience(EntityLinker(Graph(Profile("anna"), ENTITIES), "I"), scenes, reach=40)


@pytest.mark.parametrize(
    ("clauses", "candidates"),
    [
        (["sister", "boss"], ["boss", "sister"]),
        (["husband"], ["sister"]),
        (["family > friends van", "self"], []),
        (["sister", *["self"] * 40], []),
    ],
    ids=["the latest first", "an owner, not a man", "no group or thing", "out of reach"],
)
def test_the_candidates_are_the_individuals_who_agree(clauses, candidates):
    assert [one.entity.id for one in salience_after(*clauses).candidates(SHE, ())] == candidates


@pytest.mark.parametrize(
    ("pronoun", "clauses", "meant"),
    [
        (THEY, ["friends", "self > sister"], ["friends"]),
        (THEY, ["friends", "sister boss"], ["sister", "boss"]),
        (THEY, ["family"], ["family"]),
        (IT, ["sister > Leeds van"], ["van"]),
        (IT, ["van", "self", "self"], []),
    ],
)
def test_a_thing_or_a_group_is_the_nearest_that_agrees(pronoun, clauses, meant):
    assert [entity.id for entity in salience_after(*clauses).nearest(pronoun, ())] == meant


def last_subjects(memory, language, turns):
    graph = say(memory.patient("anna", language=language), turns)
    names = {
        e["id"]: e["kind"] if e["kind"] in ("self", "unresolved") else e["name"] for e in graph["entities"]
    }
    return [names[one] for one in graph["relations"][-1]["subjects"]]


@pytest.mark.parametrize(
    ("language", "turns", "subject"),
    [
        ("en", "My son, he has lost his job.", "son"),
        ("en", "C:How is your mother? | She broke her hip in May.", "mother"),
        (
            "en",
            "My wife is a nurse. She earns well. | " + "I drink too much. | " * 14 + "She works nights.",
            "wife",
        ),
        ("en", "My sister rang. My boss came round. He sacked me. She lent me money.", "sister"),
        ("it", "Mia madre vive a Bari. | C:Mm. | Ha avuto un infarto a marzo.", "madre"),
        ("it", "Quando è tornato, Marco ha urlato. Poi ha rotto un piatto.", "Marco"),
        ("es", "C:¿Y su hermano? | Trabaja en un banco.", "hermano"),
        ("es", "Mi madre está jubilada. Mi hija vive en Lugo. Estudia medicina.", "hija"),
    ],
)
def test_the_person_spoken_of_is_the_subject(memory, language, turns, subject):
    assert last_subjects(memory, language, turns) == [subject]


@pytest.mark.parametrize(
    ("language", "turns"),
    [
        ("en", "She shouted at me."),
        ("en", "My brother rang. | She shouted at me."),
        ("en", "Helen and Ruth came. | She shouted at me."),
        ("it", "Mi ha insultato."),
        ("es", "Me insultó."),
    ],
)
def test_a_pronoun_with_no_clear_antecedent_stays_unresolved(memory, language, turns):
    assert last_subjects(memory, language, turns) == ["unresolved"]


def test_a_pronoun_does_not_reach_into_a_long_silence(memory):
    anna = memory.patient("anna", language="en")
    say(anna, "My sister rang.")
    assert anna.add("She shouted at me.").entities[0].kind == "unresolved"


def test_an_unknown_she_stays_one_person(memory):
    anna = memory.patient("anna", language="en")
    say(anna, "She took my keys. | She locked me out.")
    first, second = anna.relations()
    assert first.subjects == second.subjects


def test_the_shipped_ranker_has_the_features_that_the_code_gives():
    assert ranker_weights()["hidden.weight"].shape[1] == len(FEATURES)


@pytest.mark.slow
def test_training_marks_the_labelled_person_and_learns_to_choose_them():

    text = "My sister rang my aunt. She lost her job."
    fact = Fact(0, text.index("She"), len(text) - 1, 0, ("happened",), "keep", "")
    session = Session("one", "en", [("patient", text)], [fact], [["sister"], ["aunt"]])
    (example,) = examples_of(session, load_analyser(LanguageSettings(device="cpu")).parse)
    assert example.features[example.right, FEATURES.index("is_last_subject")].tolist() == [1]
    assert example.right[fit([example])(example.features).argmax()]

"""Which states are no longer so, on relations and claims built by hand."""

from datetime import UTC, datetime, timedelta

import pytest

from graphcore import Settings
from graphcore.claims.states import superseded
from graphcore.extract.negation import limits_of
from graphcore.extract.syntax import Syntax
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.personal import Entity, Relation
from graphcore.model.truth import Profile, Turn
from graphcore.pipeline.derive import settle_claims
from graphcore.time.settings import TimeSettings
from tests.trees import parse_of


class Life:
    """One turn a month, named "0", "1" and so on, each with at most one relation."""

    def __init__(self):
        self.graph = Graph(Profile("anna"))

    def say(self, lemma, thing="", *claims, subject="self", **more):
        """Each claim is its field, state, value, amount and change. With no `lemma` there is no relation."""
        graph, name = self.graph, str(len(self.graph.turns))
        turn = Turn(name, "…", datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=30 * int(name)), int(name))
        graph.put([turn, Entity(thing, thing, "person" if thing.istitle() else "thing")])
        relation = Relation(
            f"relation:{name}:0", name, len(graph.relations), 0, turn.said_at, "patient", "en", 0, 1, 0,
            lemma, lemma, (subject,), (thing,) * bool(thing),
            "negated" if more.get("negated") else "happened", f"{lemma}|||", **more,
        )  # fmt: skip
        graph.put([relation] * bool(lemma))
        for place, (field, state, value, amount, change) in enumerate(claims):
            claim = Claim(
                f"claim:{name}:{place}", name, 0, 1, turn.said_at, subject, field, state, value,
                tuple(value.split()), amount=amount, change=change,
                relation_id=relation.id if lemma else None,
            )  # fmt: skip
            graph.put([claim])
        settle_claims(graph, turn, Settings(strict=True))
        # Turn by turn must give what going over everything gives.
        assert not list(superseded(graph, graph.relations.values()))
        return self

    @property
    def ended(self):
        return {one.turn_id: one.superseded_by for one in self.graph.relations.values() if one.superseded_by}


def medicine(value, amount="", state="now", change=""):
    return "medication", state, value, amount, change


def test_a_new_dose_supersedes_the_old_one_by_its_relation_or_else_its_claim():
    life = Life().say("take", "lithium", medicine("lithium", "400 mg"))
    life.say("take", "lithium", medicine("lithium", "600 mg")).say("", "", medicine("", "800", change="new"))
    assert life.ended == {"0": "relation:1:0", "1": "claim:2:0"}


@pytest.mark.parametrize(("change", "ended"), [("new", {"0": "relation:1:0"}), ("also", {}), ("", {})])
def test_another_job_ends_the_first_only_if_the_resolver_says_so(change, ended):
    life = Life().say("work", "mill", ("occupation", "now", "mill", "", ""))
    assert life.say("work", "bank", ("occupation", "now", "bank", "", change)).ended == ended


def test_grammar_does_not_end_a_state_that_has_a_claim():
    life = Life().say("take", "lithium", medicine("lithium"))
    assert life.say("take", "lithium", negated=True).ended == {}


def test_a_state_with_two_claims_holds_until_both_have_ended():
    life = Life().say("take", "lithium", medicine("lithium"), medicine("aspirin"))
    assert life.say("stop", "", medicine("lithium", state="ended"), tense="past").ended == {}
    assert life.say("stop", "", medicine("aspirin", state="ended"), tense="past").ended == {
        "0": "relation:2:0"
    }


def test_a_denial_ends_when_the_thing_is_taken_up():
    life = Life().say("take", "lithium", medicine("lithium", state="never"), negated=True)
    assert life.say("start", "lithium", medicine("lithium"), tense="past").ended == {"0": "relation:1:0"}


@pytest.mark.parametrize("state", ["never", "ended"])
def test_a_limited_denial_ends_no_claim_whatever_the_tagger_made_of_it(state):
    life = Life().say("take", "lithium", medicine("lithium"))
    life.say(
        "take", "lithium", medicine("lithium", state=state), negated=True, habitual=True, limits=("sunday",)
    )
    assert life.ended == {}
    assert life.graph.claims["claim:0:0"].current


@pytest.mark.parametrize(
    ("asserted", "denied", "ends"),
    [((), (), True), ((), ("night",), False), (("night",), ("night",), True), (("night",), (), True)],
)
def test_a_denial_ends_only_what_it_covers(asserted, denied, ends):
    life = Life().say("drive", limits=asserted).say("drive", negated=True, limits=denied)
    assert bool(life.ended) == ends


def test_a_death_ends_the_states_said_before_it_until_it_is_taken_back():
    life = Life().say("fish", subject="tom").say("fish")
    life.say("die", "", ("died", "now", "died", "", ""), subject="tom", tense="past")
    assert life.ended == {"0": "relation:2:0"}
    assert life.say("", "", ("died", "never", "died", "", "fix"), subject="tom").ended == {}


@pytest.mark.parametrize(("owned", "ends"), [("van", True), ("Ada", False)])
def test_losing_a_thing_ends_having_it_but_losing_a_person_does_not(owned, ends):
    assert bool(Life().say("have", owned).say("lose", owned, tense="past").ended) == ends


@pytest.mark.parametrize(
    ("language", "tree", "limits"),
    [
        ("en", "drive drive VERB 0 root\nat at ADP 3 case\nnight night NOUN 1 obl", ["night"]),
        ("en", "drive drive VERB 0 root\nif if SCONJ 3 mark\ntired tired ADJ 1 advcl", ["tired"]),
        ("en", "drive drive VERB 0 root\nany any ADV 3 advmod\nmore more ADV 1 advmod", []),
        ("it", "non non ADV 2 advmod\nguido guidare VERB 0 root\nmolto molto ADV 2 advmod", ["molto"]),
        ("it", "non non ADV 2 advmod\nguido guidare VERB 0 root\npiù più ADV 2 advmod", []),
        ("es", "conduzco conducir VERB 0 root\nsi si SCONJ 3 mark\nllueve llover VERB 1 advcl", ["llover"]),
        ("es", "conduzco conducir VERB 0 root\nporque porque SCONJ 3 mark\nbebo beber VERB 1 advcl", []),
    ],
)
def test_what_limits_a_clause(language, tree, limits):
    clause = Syntax(parse_of(language, tree)[1], TimeSettings()).clauses[0]
    assert sorted({word.lemma for word in limits_of(clause)}) == limits

from itertools import groupby, islice
from random import Random

import pytest

from graphcore.language.scheme import LABELS
from graphcore.model.parse import LANGUAGES
from training.parser import fit
from training.parser.augment import spoken
from training.parser.disfluency import Speaker, cut_short, resumed
from training.parser.fit import encode
from training.parser.grammar import Grammar
from training.parser.trees import Node, ancestors, written
from training.parser.turns import spoken_turn, typed_turn

pytestmark = pytest.mark.slow


def clause():
    """A reflexive clause, with an object and an oblique for a grammar to borrow."""
    features = {"VerbForm": "Fin", "Mood": "Ind", "Tense": "Pres", "Person": "3", "Number": "Sing"}
    verb = Node("lava", "lavare", "VERB", features, "root")
    subject, thing, place = (
        Node(form, form, "NOUN", {}, label, verb)
        for form, label in (("ministro", "nsubj"), ("mani", "obj"), ("casa", "obl"))
    )
    return [
        Node("il", "il", "DET", {}, "det", subject),
        subject,
        Node("si", "si", "PRON", {}, "expl", verb),
        verb,
        Node("le", "il", "DET", {}, "det", thing),
        thing,
        Node("in", "in", "ADP", {}, "case", place),
        place,
    ]


def grammar(language, seed=0):
    tree = clause()
    tree[3].lemma = {"en": "wash", "it": "lavare", "es": "lavar"}[language]
    verb = Node("-", {"en": "walk", "it": "dormire", "es": "dormir"}[language], "VERB", tree[3].feats, "root")
    named = [Node("Ada", "Ada", "PROPN", {}, "nsubj", verb), verb]
    return Grammar(language, [tree, named] * 2, Random(seed))


def test_news_becomes_first_person_speech():
    said = {written(spoken(clause(), "it", Random(seed)))[0] for seed in range(20)}
    assert {"mi lavo le mani in casa", "il ministro si lava le mani in casa"} <= said


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_grammar_gives_seeded_trees(language):
    trees = list(islice(grammar(language).sentences(), 500))
    for tree in trees:
        assert [node.dep for node in tree if node.head is None] == ["root"]
        assert all(node.dep in LABELS and (node.head is None or node.head in tree) for node in tree)
    assert written(next(grammar(language).sentences())) == written(trees[0])


def test_disfluencies_leave_the_clause_as_it_was():
    said, italian = [], grammar("it")
    for seed in range(100):
        fluent = clause()
        arcs = [(node.form, node.dep, node.head) for node in fluent]
        sentence = Speaker(italian, Random(seed)).say(list(fluent))
        assert [(node.form, node.dep, node.head) for node in sentence if node in fluent] == arcs
        assert sum(node.dep in ("nsubj", "root", "obj") for node in sentence) == 3
        said += sentence
    assert {("lava", "X"), ("ehm", "INTJ")} <= {(node.form, node.upos) for node in said}


@pytest.mark.parametrize("cut", [cut_short, resumed])
def test_part_of_a_sentence_is_one_tree(cut):
    parts = [cut(clause(), Random(seed)) for seed in range(30)]
    assert min(map(len, parts)) < len(clause())
    for part in parts:
        assert [node.dep for node in part if node.head not in part] == ["root"]


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_turn_is_a_run_of_whole_trees(language):
    rules, random = grammar(language), Random(0)
    turns = [spoken_turn(rules.sentences(), rules, random) for _ in range(100)]
    assert max(map(len, turns)) > 80
    for turn in turns + [typed_turn(rules.sentences(), random) for _ in range(100)]:
        roots = [root for root, _ in groupby([node, *ancestors(node)][-1] for node in turn)]
        assert roots == [node for node in turn if node.dep == "root"]
        assert all(label in LABELS for node in turn for label in node.dep.split("|"))


def test_the_network_learns_a_few_turns(monkeypatch):
    monkeypatch.setattr(fit, "EPOCHS", 40)
    examples = encode([(clause(), "it")])
    *_, network = fit.fit(examples, seed=0)
    [example] = examples
    _, arcs, _ = network.eval()(example.layers[None].float(), example.keys[None], example.flags[None].float())
    assert arcs[0].argmax(1).tolist() == example.heads.tolist() == [1, 3, 3, 3, 5, 3, 7, 3]

"""The grammar rules, on trees written out by hand, with no model loaded.

A failure here is a broken rule. A failure in test_cases.py alone is a change in the parser.

A case in trees/LANGUAGE.txt is a title ("rule: what it shows"), a tree as tests/trees.py describes it, and
all that must be extracted, a line each after "=>". A relation is `subjects / lemma / others / status`, then
its modality and source if it has any. `dead:`, `role:` and `born:` lines describe the entities. In a tree,
"-- sentence" starts another sentence, and "-- answer" makes what came before it the agent's question.
"""

from datetime import UTC, datetime
from pathlib import Path

import pytest

from graphcore.extract.extractor import extract
from graphcore.extract.settings import ExtractSettings
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import Profile, Turn
from tests.trees import parse_of, tags_of

SAID_AT = datetime(2026, 1, 7, tzinfo=UTC)
RULES = {
    "negation", "modality", "reported speech", "null subjects", "coordination", "deaths", "names with roles",
    "short answers", "questions",
}  # fmt: skip


def read_cases(language):
    text = (Path(__file__).parent / "trees" / f"{language}.txt").read_text(encoding="utf-8")
    for block in text.split("\n\n")[1:]:
        title, _, body = block.partition("\n")
        tree, *expected = body.split("\n=> ")
        yield title, tree, [line.strip() for line in expected]


def extracted(language, tree):
    question, _, answer = tree.rpartition("-- answer")
    text, parse = parse_of(language, *answer.split("-- sentence"))
    turn = Turn("t", text, SAID_AT, 1)
    graph, previous = Graph(Profile("anna"), [turn]), None
    if question:
        asked, asked_parse = parse_of(language, question)
        previous = Turn("q", asked, SAID_AT, 0, "agent"), asked_parse
        graph.put([previous[0]])
    graph.put(extract(graph, turn, parse, tags_of, previous, ExtractSettings()).records)
    return graph


def names(graph, ids):
    return [graph.entities[one].name for one in ids]


def described(graph):
    for relation in graph.relations.values():
        subjects, others = (", ".join(names(graph, ids)) for ids in (relation.subjects, relation.others))
        source = f"by {graph.entities[relation.source_id].name}" if relation.source_id else ""
        line = (
            f"{subjects} / {relation.lemma} / {others} / {relation.status} {relation.modality or ''} {source}"
        )
        yield " ".join(line.split())
    for entity in graph.entities.values():
        if entity.died:
            yield f"dead: {entity.name}"
        if entity.proper_name and entity.owner_id:
            yield f"role: {entity.name} is the {entity.concept} of {graph.entities[entity.owner_id].name}"
        if entity.born:
            yield f"born: {entity.name} {entity.born.first} to {entity.born.last}"


def edges(language, tree):
    graph = extracted(language, tree)
    text = graph.turns["t"].text
    return [
        (
            names(graph, found.subjects),
            found.predicate,
            names(graph, found.others),
            text[found.start : found.end],
        )
        for found in graph.relations.values()
    ]


@pytest.mark.parametrize(
    ("language", "tree", "expected"),
    [
        pytest.param(language, tree, expected, id=f"{language} {title}")
        for language in LANGUAGES
        for title, tree, expected in read_cases(language)
    ],
)
def test_a_tree_gives_exactly_these_records(language, tree, expected):
    assert (list(described(extracted(language, tree))) or ["nothing"]) == expected


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_a_tree_for_every_rule(language):
    assert {title.partition(":")[0] for title, _, _ in read_cases(language)} == RULES


def test_the_papers_example_gives_two_ordered_edges_with_whole_predicates():
    tree = """
        Litigo litigare VERB 0 root VerbForm=Fin Person=1 Number=Sing Tense=Pres Mood=Ind
        spesso spesso ADV 1 advmod
        con con ADP 5 case
        mia mio DET 5 det:poss
        madre madre NOUN 1 obl Gender=Fem Number=Sing
        perché perché SCONJ 7 mark
        parla parlare VERB 1 advcl VerbForm=Fin Person=3 Number=Sing Tense=Pres Mood=Ind
        male male ADV 7 advmod
        di di ADP 10 case
        me me PRON 7 obl
    """
    assert edges("it", tree) == [
        (["Io"], "litigo spesso con", ["madre"], "Litigo spesso con mia madre"),
        (["madre"], "parla male di", ["Io"], "perché parla male di me"),
    ]


def test_a_noun_is_not_the_subject_of_a_first_person_verb():
    tree = """
        Ho avere AUX 2 aux VerbForm=Fin Person=1 Number=Sing Tense=Pres Mood=Ind
        visto vedere VERB 0 root VerbForm=Part
        Marco Marco PROPN 2 nsubj
    """
    assert edges("it", tree) == [(["Io"], "ho visto", ["Marco"], "Ho visto Marco")]

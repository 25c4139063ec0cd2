"""From the tagger's spans to relations and their lines, on hand-built trees and hand-given tags.

A tree is written on one line, as tests/trees.py describes it with ";" between the words.
"""

from datetime import UTC, datetime

import pytest

from graphcore.extract.extractor import extract
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.tagger import STATUSES, FactSpan, Subject, Tags
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile, Turn
from graphcore.search.lines import line_of
from tests.trees import parse_of

SPEAKER, PERSON = Subject(0.98, 0.01, 0.01), Subject(0.01, 0.98, 0.01)
PRESENT, PAST = "VerbForm=Fin Mood=Ind Tense=Pres", "VerbForm=Fin Mood=Ind Tense=Past"
FIRST, THIRD = "Person=1 Number=Sing", "Person=3 Number=Sing"


def read(language, tree, status="happened", subject=SPEAKER, cuts=()):
    """The graph of a turn that is tagged as facts from end to end, with a new one at each of the `cuts`."""
    text, parse = parse_of(language, *tree.replace(";", "\n").split("|"))
    count = len(parse.words)
    statuses = {one: 0.96 if one == status else 0.01 for one in STATUSES}
    spans = [
        FactSpan(range(start, end), 1.0, 0.5, statuses, event=0.0, new_episode=0.0)
        for start, end in zip((0, *cuts), (*cuts, count), strict=True)
    ]
    people = [float(word.upos == "PROPN" or word.lemma in ("daughter", "boss")) for word in parse.words]
    tags = Tags(spans, [subject] * count, people)
    turn = Turn("t", text, datetime(2026, 1, 7, tzinfo=UTC), 1)
    graph = Graph(Profile("anna"), [turn])
    graph.put(extract(graph, turn, parse, lambda _: tags, None, ExtractSettings()).records)
    return graph


def lines(graph):
    return [tuple(line_of(graph, relation)) for relation in graph.relations.values()]


@pytest.mark.parametrize(
    ("language", "tree", "line"),
    [
        pytest.param(
            "en",
            f"I I PRON 3 nsubj; just just ADV 3 advmod; turned turn VERB 0 root {PAST};pale pale ADJ 3 xcomp",
            ("I", "just turned pale", ""),
            id="an adjective completes its verb",
        ),
        pytest.param(
            "en",
            f"I I PRON 2 nsubj; detest detest VERB 0 root {PRESENT}; ironing iron VERB 2 xcomp VerbForm=Ger",
            ("I", "detest ironing", ""),
            id="a liking keeps both verbs",
        ),
        pytest.param(
            "en",
            f"I I PRON 4 nsubj; um um INTJ 4 discourse; I I PRON 4 reparandum; sat sit VERB 0 root {PAST};"
            "in in ADP 9 case; the the DET 9 det; in in ADP 9 case; the the DET 9 det; van van NOUN 4 obl",
            ("I", "sat in", "the van"),
            id="hesitations and repeats go",
        ),
        pytest.param(
            "en",
            f"In in ADP 2 case; 1990 1990 NUM 4 obl; we we PRON 4 nsubj; sold sell VERB 0 root {PAST};"
            "the the DET 6 det; farm farm NOUN 4 obj",
            ("we", "sold", "the farm, in 1990"),
            id="what stood before the subject goes last",
        ),
        pytest.param(
            "en",
            "The the DET 2 det; ache ache NOUN 6 nsubj; in in ADP 5 case; my my PRON 5 nmod:poss;"
            f"hip hip NOUN 2 nmod; spreads spread VERB 0 root {PRESENT}",
            ("the ache in my hip", "spreads", ""),
            id="a thing is the subject as said",
        ),
        pytest.param(
            "it",
            f"Non non ADV 3 advmod; mi mi PRON 3 expl; fido fidare VERB 0 root {PRESENT} {FIRST};"
            "di di ADP 5 case; Nina Nina PROPN 3 obl",
            ("Io", "non mi fido di", "Nina"),
            id="a negation and a reflexive stay with the verb",
        ),
        pytest.param(
            "es",
            f"Vendimos vender VERB 0 root {PAST} Person=1 Number=Plur; la el DET 3 det; casa casa NOUN 1 obj",
            ("nosotros", "vendimos", "la casa"),
            id="an unspoken we is shown",
        ),
    ],
)
def test_a_relation_reads_alone(language, tree, line):
    subject = Subject(0.01, 0.01, 0.98) if "ache" in tree else SPEAKER
    assert lines(read(language, tree, subject=subject)) == [line]


@pytest.mark.parametrize(
    ("language", "tree", "complement"),
    [
        (
            "en",
            f"I I PRON 2 nsubj; take take VERB 0 root {PRESENT}; 20 20 NUM 4 nummod; mg mg NOUN 2 obj;"
            "of of ADP 6 case; citalopram citalopram NOUN 4 nmod",
            "20 mg of citalopram",
        ),
        (
            "it",
            f"Prendo prendere VERB 0 root {PRESENT} {FIRST}; dieci dieci NUM 3 nummod;"
            "gocce goccia NOUN 1 obj;"
            "di di ADP 5 case; citalopram citalopram NOUN 3 nmod",
            "dieci gocce di citalopram",
        ),
    ],
)
def test_an_amount_stays_with_its_thing(language, tree, complement):
    graph = read(language, tree)
    (relation,) = graph.relations.values()
    assert [graph.entities[one].name for one in relation.others] == ["citalopram"]
    assert line_of(graph, relation).complement == complement


def test_a_pronoun_gives_way_to_the_name():
    tree = (
        f"Tom Tom PROPN 2 nsubj; rang ring VERB 0 root {PAST} | I I PRON 2 nsubj;"
        f"ignored ignore VERB 0 root {PAST}; him he PRON 2 obj"
    )
    assert lines(read("en", tree, cuts=[2]))[1] == ("I", "ignored", "Tom")


def test_someone_is_not_called_by_the_name_that_the_line_gives_them():
    tree = (
        f"My my PRON 2 nmod:poss; daughter daughter NOUN 4 nsubj; is be AUX 4 cop {PRESENT};"
        "Ada Ada PROPN 0 root"
    )
    assert lines(read("en", tree, subject=PERSON)) == [("daughter", "is Ada", "")]


def test_a_noun_that_a_pronoun_takes_up_is_the_subject():
    tree = (
        "My my PRON 2 nmod:poss; boss boss NOUN 4 dislocated; he he PRON 4 nsubj;"
        f"shouts shout VERB 0 root {PRESENT}"
    )
    assert lines(read("en", tree, subject=PERSON)) == [("boss", "shouts", "")]


def test_a_fact_with_no_verb_is_not_lost():
    tree = "Three three NUM 2 nummod; jobs job NOUN 0 root; at at ADP 4 case; once once ADV 2 advmod"
    (relation,) = read("en", tree).relations.values()
    assert (relation.subjects, relation.predicate) == (("self",), "three jobs at once")


def test_a_verb_that_the_tagger_parts_from_its_infinitive_gives_one_relation():
    tree = (
        f"I I PRON 2 nsubj; want want VERB 0 root {PRESENT}; to to PART 4 mark;"
        "rest rest VERB 2 xcomp VerbForm=Inf"
    )
    assert lines(read("en", tree, "hypothetical", cuts=[2])) == [("I", "want to rest", "")]


def test_a_piece_that_the_tagger_parts_from_its_clause_is_no_second_fact():
    tree = f"I I PRON 2 nsubj; sold sell VERB 0 root {PAST}; the the DET 4 det; van van NOUN 2 obj"
    assert lines(read("en", tree, cuts=[2])) == [("I", "sold", "the van")]


def test_a_sentence_with_no_subject_goes_on_about_the_person_before():
    tree = f"Tom Tom PROPN 2 nsubj; rang ring VERB 0 root {PAST} | Sang sing VERB 0 root {PAST}"
    assert lines(read("en", tree, cuts=[2])) == [("Tom", "rang", ""), ("Tom", "sang", "")]


def test_a_denial_outside_the_words_is_shown_in_the_line():
    tree = (
        f"I I PRON 4 nsubj; do do AUX 4 aux {PRESENT}; not not PART 4 advmod; think think VERB 0 root;"
        f"Tom Tom PROPN 6 nsubj; cares care VERB 4 ccomp {PRESENT}"
    )
    assert lines(read("en", tree, "hypothetical", cuts=[4])) == [("Tom", "not cares", "")]


def test_two_verbs_in_one_span_share_no_words():
    tree = (
        f"I I PRON 2 nsubj; cook cook VERB 0 root {PRESENT}; and and CCONJ 4 cc;sew sew VERB 2 conj {PRESENT}"
    )
    assert lines(read("en", tree)) == [("I", "cook", ""), ("I", "sew", "")]


def test_a_clipped_word_opens_no_quotation():
    tree = (
        f"' ' PUNCT 4 punct; cos cos SCONJ 4 mark; I I PRON 4 nsubj; fell fall VERB 0 root {PAST};"
        "' ' PUNCT 7 punct; round round ADP 7 case; here here ADV 4 advmod"
    )
    assert [one.subjects for one in read("en", tree).relations.values()] == [("self",)]


@pytest.mark.parametrize(("auxiliary", "tense"), [("would", "past"), ("will", "present")])
def test_a_would_or_will_that_the_tagger_takes_for_a_fact_is_a_habit(auxiliary, tense):
    tree = (
        f"I I PRON 3 nsubj; {auxiliary} {auxiliary} AUX 3 aux VerbForm=Fin;walk walk VERB 0 root VerbForm=Inf"
    )
    (relation,) = read("en", tree).relations.values()
    assert (relation.status, relation.habitual, relation.tense) == ("happened", True, tense)


@pytest.mark.parametrize(
    ("verb", "status"), [("fear", "hypothetical"), ("dream", "hypothetical"), ("hear", "reported")]
)
def test_the_tagger_cannot_make_a_fact_of_a_fear_a_dream_or_hearsay(verb, status):
    tree = (
        f"I I PRON 2 nsubj; {verb} {verb} VERB 0 root {PRESENT}; Tom Tom PROPN 4 nsubj;"
        f"died die VERB 2 ccomp {PAST}"
    )
    graph = read("en", tree, subject=PERSON, cuts=[2])
    assert [one.status for one in graph.relations.values() if one.lemma == "die"] == [status]
    assert not any(entity.died for entity in graph.entities.values() if status == "hypothetical")

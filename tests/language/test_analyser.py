"""The shipped weights, on the real encoder."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphcore.errors import InputError
from graphcore.language.analyser import Analyser, model_version
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import LANGUAGES, ROOT
from graphcore.model.vectors import unpack
from tests.extract.expectations import miss


def assert_well_formed(text, parse):
    assert all(text[word.start : word.end] == word.text and word.text.strip() for word in parse.words)
    assert all(one.end <= other.start for one, other in pairwise(parse.words))
    for ranges in (parse.sentences, parse.units):
        assert [index for first, end in ranges for index in range(first, end)] == list(
            range(len(parse.words))
        )
        assert all(first < end for first, end in ranges)
    assert {first for first, _ in parse.sentences} <= {first for first, _ in parse.units}
    for first, end in parse.sentences:
        assert [word.dep for word in parse.words[first:end] if word.head == ROOT] == ["root"]
        for index in range(first, end):
            seen = set()
            while index != ROOT:
                assert first <= index < end and index not in seen
                seen.add(index)
                index = parse.words[index].head
    assert len(unpack(parse.vectors)) == len(parse.words)
    assert np.linalg.norm(unpack(parse.vector)) == pytest.approx(1, abs=0.01)


def arcs(parse):
    return {
        f"{parse.words[word.head].lemma} {word.dep} {word.lemma}" for word in parse.words if word.head != ROOT
    }


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Litigo spesso con mia madre perché parla male di me", ["litigare obl madre", "parlare obl me"]),
        ("Luca continua a insultarmi", ["continuare nsubj Luca", "insultare obj mi"]),
        ("l ho visto ieri e mi e sembrato stanco", ["vedere obj lo", "vedere aux avere"]),
        ("mi manca tanto mio nonno", ["mancare iobj mi", "mancare nsubj nonno", "nonno det:poss mio"]),
        miss("No quiero decírselo a mi hermana", ["querer xcomp decir", "decir iobj él", "decir obj él"]),
        ("ayer me llamo mi tia", ["llamar nsubj tía", "llamar obj yo"]),
        ("mi sono rotta il polso sciando", ["rompere obj polso", "rompere expl mi"]),
        ("She'd left and he's sad", ["leave aux have", "sad cop be"]),
        ("I'd go but he's been drinking", ["go aux would", "drink aux have"]),
        ("he llegao tarde a casa", ["llegar aux haber"]),
        ("me duelen las rodillas", ["doler iobj yo", "doler nsubj rodilla"]),
        ("i dont trust my sisters", ["trust advmod not", "trust obj sister", "sister nmod:poss my"]),
        ("my dad is ill so ill visit him", ["ill nsubj dad", "visit aux will", "visit nsubj I"]),
        (
            "She was bitten by a dog last week",
            ["bite nsubj:pass she", "bite obl:agent dog", "bite obl:unmarked week"],
        ),
    ],
)
def test_trees(analyser, text, expected):
    assert set(expected) <= arcs(analyser.parse(text))


@pytest.mark.parametrize(
    ("text", "lemma", "features"),
    [
        ("Piango ogni sera", "piangere", "1 Sing Pres"),
        ("dormo poco", "dormire", "1 Sing Pres"),
        ("abitavamo in campagna", "abitare", "1 Plur Imp"),
        ("Lloro cada noche", "llorar", "1 Sing Pres"),
        ("Lloró toda la noche", "llorar", "3 Sing Past"),
        ("mi abuelo trabajo en la mina en 1950", "trabajar", "3 Sing Past"),
        ("capissco tutto", "capire", "1 Sing Pres"),
        ("yo trabajava en el campo con mis hermanos", "trabajar", "1 Sing Imp"),
        ("Fui al mar con Julio", "ir", "1 Sing Past"),
    ],
)
def test_the_person_of_a_verb(analyser, text, lemma, features):
    [verb] = [word for word in analyser.parse(text).words if word.head == ROOT]
    assert (verb.lemma, [verb.feats[name] for name in ("Person", "Number", "Tense")]) == (
        lemma,
        features.split(),
    )


@pytest.mark.parametrize(
    "units",
    [
        ["i lost my job", "my wife left me", "and i cant sleep"],
        ["ciao", "ieri ho visto mia zia", "non stava bene"],
        ["Hola,", "estoy cansada.", "¿Puedes ayudarme?"],
    ],
)
def test_units_with_and_without_punctuation(analyser, units):
    text = " ".join(units)
    parse = analyser.parse(text)
    assert [text[parse.words[first].start : parse.words[end - 1].end] for first, end in parse.units] == units


@pytest.mark.parametrize(
    ("text", "hint", "language"),
    [
        ("non dormo", None, "it"),
        ("no duermo", None, "es"),
        ("I met Giuseppe Esposito", None, "en"),
        ("no", "it", "it"),
        ("ok", "es", "es"),
        ("Maria", "en", "en"),
        ("1984 👍", "es", "es"),
        ("my mother rang", "it", "en"),
        ("estoy muy triste hoy", "it", "es"),
    ],
)
def test_language_detection(analyser, text, hint, language):
    assert analyser.parse(text, hint=hint).language == language


def test_an_unknown_language_is_refused(analyser):
    with pytest.raises(InputError, match="en, it, es"):
        analyser.parse("bonjour", "fr")


@given(st.text(), st.sampled_from(LANGUAGES))
def test_any_text_gives_trees(analyser, text, language):
    assert_well_formed(text, analyser.parse(text, language))


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "\ud83d ok \x00",
        "我很难过 😢 مرحبا",
        "a" * 700,
        "!?" * 300,
        "\ufdfa" * 200,
        "\ufffd " * 300,
        "e\u0301 " * 200,
    ],
    ids=range(9),
)
def test_odd_texts(analyser, text):
    assert_well_formed(text, analyser.parse(text, "it"))


@pytest.mark.slow
def test_a_long_run_on_turn_is_read_in_linear_time(analyser):
    class Counting:
        splitter, score, subwords = analyser._cpu.splitter, analyser._cpu.score, 0

        def encoding(self, ids):
            self.subwords += len(ids)
            return analyser._cpu.encoding(ids)

    engine, text = Counting(), "poi siamo andati al mare con mia sorella e abbiamo mangiato tanto " * 305
    parse = Analyser(LanguageSettings(), engine).parse(text)
    assert_well_formed(text, parse)
    assert [word.text for word in parse.words] == text.split()
    assert engine.subwords < 3 * len(engine.splitter.split(text))


def test_results_depend_on_neither_batch_nor_thread(analyser):
    texts = ["I miss my mum", "mi manca mia madre", "ayer fui al mercado y compré pan"] * 3
    with ThreadPoolExecutor(3) as pool:
        parses = list(pool.map(analyser.parse, texts))
    assert parses == [analyser.parse(text) for text in texts]
    vectors = analyser.embed(texts)
    assert np.array_equal(vectors[0], analyser.embed(texts[:1])[0])
    assert np.allclose(vectors[0], unpack(parses[0].vector)[0], atol=1e-3)
    assert vectors[0] @ vectors[1] > 0.8 > vectors[0] @ vectors[2]
    assert parses[0].model == model_version(LanguageSettings())

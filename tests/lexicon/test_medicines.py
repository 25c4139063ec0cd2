"""Medicines' names: the shipped table, and what claims and the who's-who make of it. No model is loaded."""

from datetime import UTC, date, datetime

import pytest
from msgspec.structs import replace

from graphcore.claims.resolver import Heard, resolve
from graphcore.clinical.face_sheet import face_sheet
from graphcore.extract.extractor import extract
from graphcore.extract.lexicon.medicines import TABLE_PATH, generic_names, medicines
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.value_keys import value_keys
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.truth import Profile, Turn
from tests.trees import parse_of, tags_of

SAID_AT = datetime(2026, 1, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    ("language", "said", "generic"),
    [
        ("en", "ZOLOFT", "sertraline"),
        ("en", "Xanax", "alprazolam"),
        ("en", "sertaline", "sertraline"),
        ("en", "sertraline50mg", "sertraline"),
        ("en", "losartan potassium", "losartan"),
        ("en", "potassium", "potassium"),
        ("en", "sodium valproate", "valproate"),
        ("en", "acetaminophen", "paracetamol"),
        ("en", "co-codamol", "codeine + paracetamol"),
        ("en", "naloxone/buprenorphine", "buprenorphine + naloxone"),
        ("it", "Sertralina Teva", "sertraline"),
        ("it", "idrossizina cloridrato", "hydroxyzine"),
        ("it", "carbonato di litio", "lithium"),
        ("it", "gocce di EN", "delorazepam"),
        ("it", "Congescor", "bisoprolol"),
        ("es", "ácido acetilsalicílico", "aspirin"),
        ("es", "Dianben", "metformin"),
        ("es", "mirta zapina", "mirtazapine"),
    ],
)
def test_a_name_gives_its_generic_name(language, said, generic):
    assert generic_names(said, language) == [generic]


@pytest.mark.parametrize(
    "names",
    [
        "hydroxyzine hydralazine",
        "citalopram escitalopram",
        "prednisone prednisolone",
        "lorazepam lormetazepam loprazolam",
        "modafinil armodafinil",
        "quinine quinidine",
        "clonidine clozapine clonazepam clobazam",
    ],
)
def test_medicines_with_like_names_stay_apart(names):
    assert [generic_names(name, "en") for name in names.split()] == [[name] for name in names.split()]


@pytest.mark.parametrize(
    ("language", "said"),
    [
        ("en", "ecitalopram"),  # As close to two medicines.
        ("en", "scitalopram"),
        ("en", "Zoloft Plus"),  # An unknown combination.
        ("en", "the water tablets I take at the moment"),
        ("en", ""),
        ("it", "quella per la tiroidite"),
        ("es", "también una pastilla en ayunas"),
    ],
)
def test_unclear_and_ordinary_words_name_no_medicine(language, said):
    assert generic_names(said, language) == []


def test_a_supplement_is_not_taken_for_the_medicine_that_it_sounds_like():
    assert generic_names("thyroxine", "en") == ["levothyroxine"]
    assert "levothyroxine" not in generic_names("tyrosine", "en")


def test_the_table_is_small_and_no_generic_name_means_another():
    known = medicines()
    assert TABLE_PATH.stat().st_size < 400_000
    assert {*known.names.values()} - {""} <= known.generics
    assert [name for name in known.generics if known.names.get(name, name) != name] == []


def claim(said, state="now", field="medication", language="en", verb=None):
    rows = (f"{word} {word.lower()} {'VERB' if word == verb else 'NOUN'} 0 root" for word in said.split())
    keys = value_keys(field, parse_of(language, *rows)[1].words, language)
    return Claim(f"claim:{state}:0", "t", 0, len(said), SAID_AT, SELF, field, state, said, keys)


@pytest.mark.parametrize(
    ("taken", "stopped", "is_same"),
    [
        ("Zoloft", "sertralina", True),
        ("sertraline Teva", "sertraline Mylan", True),
        ("Lantus", "insulin", True),
        ("Lantus", "Humalog", False),
        ("co-codamol", "paracetamol", False),
        ("nicotine patch", "patch", True),
        ("nicotine patch", "nicotine gum", False),
        ("citalopram", "escitalopram", False),
    ],
)
def test_stopping_a_medicine_ends_it_under_any_of_its_names(taken, stopped, is_same):
    claims = (claim(taken), claim(stopped, "ended"))
    heard = [Heard(one, date(2026, month, 1), str(month)) for month, one in enumerate(claims, 1)]
    assert [held.text for held in resolve(heard).current] == ([] if is_same else [taken])


def test_a_substance_may_be_a_medicine():
    assert claim("Valium", field="substance").keys == ("diazepam",)
    assert claim("smoke fentanyl", field="substance", verb="smoke").keys == ("fentanyl",)
    assert claim("smoke", field="substance", verb="smoke").keys == ("tobacco",)
    assert claim("scommettere calcio", field="substance", language="it", verb="scommettere").keys == (
        "gambling",
    )


@pytest.mark.parametrize(
    ("field", "said", "generic"),
    [
        ("medication", "Zoloft", "sertraline"),
        ("medication", "Lantus", "insulin glargine"),
        ("medication", "Sertraline", None),
        ("medication", "antibiotics", None),
        ("substance", "Xanax", "alprazolam"),
        ("substance", "coffee", None),
        ("interest", "iron work", None),
    ],
)
def test_the_face_sheet_keeps_the_patients_word_and_adds_the_generic_name(field, said, generic):
    graph = Graph(Profile("anna"), [Turn("t", said, SAID_AT, 1), claim(said, field=field)])
    [entry] = face_sheet(graph, SAID_AT).entries
    assert (entry.value, entry.generic) == (said, generic)


@pytest.mark.parametrize(
    ("name", "is_a_person"),
    [("Lyrica", False), ("Xanax", False), ("Sertralina", False), ("Yasmin", True), ("Okafor", True)],
)
def test_a_medicine_is_no_person_even_if_the_tagger_says_so(name, is_a_person):
    text, parse = parse_of(
        "en", f"{name} {name} PROPN 2 nsubj\nhelped help VERB 0 root VerbForm=Fin Mood=Ind Tense=Past"
    )
    turn = Turn("t", text, SAID_AT, 1)
    graph = Graph(Profile("anna"), [turn])

    def sure_of_the_name(*arguments):
        return replace(tags_of(*arguments), people=[1.0, 0.0])

    graph.put(extract(graph, turn, parse, sure_of_the_name, None, ExtractSettings()).records)
    assert [one.kind == "person" for one in graph.entities.values() if one.proper_name] == [is_a_person]

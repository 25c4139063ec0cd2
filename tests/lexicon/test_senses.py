import pytest

from graphcore.extract.lexicon.names import name_sense, place_sense
from graphcore.extract.lexicon.people import people, roles, term_for
from graphcore.extract.lexicon.senses import noun_sense, phrase_sense, verb_concept
from graphcore.model.parse import LANGUAGES


def sense(word, owned=False):
    language, form = word.split(":")
    return noun_sense(form, form, language, owned=owned)


@pytest.mark.parametrize(
    "words",
    [
        "en:mum en:Mom en:mam en:MOTHER it:mamma it:madre es:mamá es:mama",
        "en:nan en:grandma it:nonna es:abuela",
        "en:mother-in-law it:suocera es:suegra",
        "en:brother-in-law it:cognato es:cuñado es:cunado",
        "en:GP en:doctor it:dottoressa es:médico",
        "en:parents it:genitori es:padres",
        "en:car en:automobile it:macchina es:coche",
        "en:quarrel en:argument it:litigio es:discusión",
        "en:taxi en:taxicab es:taxi",
        "en:upholsterer it:tappezziere es:tapicero",
    ],
)
def test_synonyms_and_translations_share_a_concept(words):
    assert len({sense(word).concept for word in words.split()}) == 1


@pytest.mark.parametrize(
    "words",
    [
        "en:mother en:stepmother en:mother-in-law en:grandmother en:parents en:nanny",
        "en:car en:van en:bus en:machine",
        "en:house en:flat en:family",
        "en:job en:workplace en:boss",
        "es:coche es:máquina",
        "es:padre es:padres",
        "en:dog en:cat en:puppy",
    ],
)
def test_different_things_stay_apart(words):
    assert len({sense(word).concept for word in words.split()}) == len(words.split())


def test_the_form_is_read_before_the_lemma():
    assert noun_sense("nonno", "nonna", "it").concept == "grandmother"
    assert noun_sense("amigo", "amiga", "es").gender == "Fem"
    assert noun_sense("padre", "padres", "es").plural
    assert noun_sense("sister", "sisters", "en").concept == "sister"


def test_a_possessive_changes_some_words():
    assert [sense("es:mujer").concept, sense("es:mujer", owned=True).concept] == ["woman", "wife"]
    assert [sense("it:ragazzo").concept, sense("it:ragazzo", owned=True).concept] == ["boy", "boyfriend"]


def test_what_a_role_implies():
    mother, sister, boss, plumber = map(sense, ["en:mum", "it:sorella", "es:jefa", "en:plumber"])
    assert (mother.kin, mother.unique, mother.gender) == (True, True, "Fem")
    assert (sister.kin, sister.unique) == (True, False)
    assert (boss.relationship, boss.kin, boss.unique) == (True, False, True)
    assert (plumber.kind, plumber.relationship) == ("person", False)


def test_kinds():
    words = ["it:cane", "es:hospital", "en:funeral", "it:settimana", "en:army", "en:spoon"]
    assert [sense(word).kind for word in words] == [
        "animal",
        "place",
        "event",
        "time",
        "organisation",
        "thing",
    ]
    assert sense("en:zzyzzx") is None


@pytest.mark.parametrize("word", ["en:toast", "en:tart", "en:honey", "en:sausage", "it:salame", "es:melón"])
def test_food_is_no_person(word):
    assert sense(word).kind == "thing"


def test_phrases():
    found = phrase_sense(["my", "mother", "-", "in", "-", "law", "rang"], 1, "en")
    assert (found.sense.concept, found.start, found.end) == ("mother-in-law", 1, 6)
    assert phrase_sense(["la", "mia", "migliore", "amica"], 3, "it").sense.concept == "best friend"
    assert phrase_sense(["my", "mother", "-", "she"], 1, "en") is None


def test_verbs():
    assert {
        verb_concept("quarrel", "en"),
        verb_concept("litigare", "it"),
        verb_concept("discutir", "es"),
    } == {"argue"}
    assert verb_concept("postpone", "en") == verb_concept("posticipare", "it")
    assert verb_concept("buy", "en") != verb_concept("sell", "en")


def test_names():
    assert (name_sense("giulia", "en").kind, name_sense("giulia", "en").gender) == ("person", "Fem")
    assert [name_sense("Andrea", language).gender for language in ("it", "es")] == ["Masc", "Fem"]
    assert name_sense("jose luis", "es").gender == "Masc"
    assert [name_sense(n, "en").ambiguous for n in ("will", "anna", "nice")] == [True, False, True]
    assert name_sense("julio", "es").ambiguous
    assert name_sense("table", "en") is None


def test_places():
    assert name_sense("londra", "it").concept == name_sense("London", "en").concept
    assert name_sense("Kenya", "en").kind == name_sense("malaga", "en").kind == "place"
    assert (name_sense("Florence", "en").kind, place_sense("Florence", "en").kind) == ("person", "place")


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_standard_word_leads_back_to_its_concept(language):
    for concept in {sense.concept for sense in people(language, False).values()}:
        word = term_for(concept, language)
        assert noun_sense(word, word, language).concept == concept


def test_included_concepts_exist():
    assert {narrow for role in roles().values() for narrow in role.includes} <= roles().keys()

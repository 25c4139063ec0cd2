"""The genogram: who stands where, what is left unknown, its corrections, and its layout."""

import random
from datetime import UTC, date, datetime, timedelta
from itertools import combinations, pairwise
from xml.etree import ElementTree

import pytest

from graphcore import Correction
from graphcore.clinical.genogram.family import PLACES, Family, Person
from graphcore.clinical.genogram.layout import Layout
from graphcore.clinical.genogram.records import BONDS, Genogram, Member, Tie
from graphcore.clinical.genogram.statements import Statement
from graphcore.errors import InputError
from graphcore.extract.lexicon.people import roles
from graphcore.model.truth import CHOICES

START = datetime(2025, 3, 1, 10, tzinfo=UTC)
FAMILY = [
    "My mother Edith died in 2009. She had dementia.",
    "My brother Peter has diabetes.",
    "I married my first husband, Derek, in 1988.",
    "Derek and I divorced in 1999.",
    "My son Tom is Derek's son.",
    "I live with my husband Alan and my daughter Katie.",
    "Katie and I argue all the time.",
    "My aunt Mary rang me yesterday.",
]


def told(memory, texts, language="en"):
    patient = memory.patient("ruth", language=language)
    turns = [
        {"text": text, "turn_id": f"t{n}", "said_at": START + timedelta(minutes=n)}
        for n, text in enumerate(texts)
    ]
    patient.add_many(turns, consolidate=True)
    return patient


def members(genogram):
    return {"self" if one.id == "self" else one.name or one.role: one for one in genogram.members}


def ties(genogram, *kinds):
    names = {one.id: name for name, one in members(genogram).items()}
    return {
        (tie.ended or tie.kind, *(sorted, list)[tie.kind == "parent"](names[one] for one in tie.people))
        for tie in genogram.ties
        if tie.kind in kinds
    }


def family_of(*relatives, said=()):
    """Each relative is an id that is also a kin term, or a tuple of an id, a kin term and an owner."""
    people = [Person("self")]
    for one in relatives:
        person_id, concept, owner = (one, one, "self") if isinstance(one, str) else one
        sex = {"Fem": "female", "Masc": "male", None: "unknown"}[roles()[concept].gender]
        people.append(Person(person_id, concept, owner, sex))
    return Family(people, [Statement(*one) for one in said])


def parents(family, child):
    return {"?" if family.people[one].is_placeholder else one for one in family.parents.get(child, ())}


def test_every_kin_term_has_a_place_or_is_known_to_have_none():
    assert {concept for concept, role in roles().items() if role.kin} - PLACES.keys() == {
        "grandchild or nephew or niece", "godmother", "godfather", "godchild", "relative", "family",
    }  # fmt: skip


def test_what_was_not_said_gets_no_line():
    family = family_of(
        "mother", "father", "husband", "son", "aunt", "grandson", "half-sister", "sister-in-law"
    )
    assert parents(family, "son") == {"self"}
    loose = ["aunt", "grandson", "half-sister", "sister-in-law"]
    assert not any(one in tie.people for tie in family.ties() for one in loose)
    assert [(family.generations[one], family.people[one].doubt) for one in loose] == [
        (-1, "side"), (2, "whose_child"), (0, "side"), (0, "how"),
    ]  # fmt: skip


def test_a_certain_path_passes_through_placeholders():
    family = family_of(
        "sister", "grandmother", "mother-in-law", said=[("fathers_side", "grandmother", "self")]
    )
    [father] = family.parents["self"]
    assert (family.people[father].sex, parents(family, "sister"), parents(family, father)) == (
        "male", {"?"}, {"grandmother"},
    )  # fmt: skip
    [partner] = [one for one in family.parents if "mother-in-law" in family.parents[one]]
    assert family.people[partner].is_placeholder


def test_two_words_for_one_parent_are_one_symbol_and_two_sides_are_no_side():
    sides = [("fathers_side", "uncle", "self"), ("mothers_side", "uncle", "self")]
    family = family_of("wife", ("her mother", "mother", "wife"), "mother-in-law", "uncle", said=sides)
    assert family.kept("mother-in-law") == "her mother"
    assert "mother-in-law" not in family.generations
    assert family.people["uncle"].doubt == "side"


def test_words_cannot_marry_blood_relatives_or_make_someone_their_own_ancestor():
    said = [("married", "self", "daughter"), ("married", "son", "daughter"), ("parent", "son", "self")]
    family = family_of("daughter", "son", ("pal", "friend", "self"), ("his wife", "wife", "pal"), said=said)
    assert {tie.people for tie in family.ties()} == {("self", "daughter"), ("self", "son")}
    assert family.generations.keys() == {"self", "daughter", "son"}


def test_a_parting_from_nobody_named_ends_no_marriage_that_stands():
    alone = family_of(said=[("divorced", "self", "")])
    assert [(tie.ended, alone.people[tie.people[0]].is_placeholder) for tie in alone.ties()] == [
        ("divorced", True)
    ]
    married = family_of("husband", said=[("divorced", "self", "")])
    assert ([tie.ended for tie in married.ties()], married.people["self"].doubt) == ([None], "parted")


def test_a_told_family_has_its_marks_and_each_has_its_words(memory):
    patient = told(memory, FAMILY)
    genogram = patient.genogram()
    found = members(genogram)
    assert ties(genogram, "parent") == {
        ("parent", "Edith", "self"), ("parent", "Edith", "Peter"), ("parent", "self", "Tom"),
        ("parent", "Derek", "Tom"), ("parent", "self", "Katie"),
    }  # fmt: skip
    assert ties(genogram, "married", *BONDS) == {
        ("divorced", "Derek", "self"), ("married", "Alan", "self"), ("conflict", "Katie", "self"),
    }  # fmt: skip
    assert [(tie.since, tie.until) for tie in genogram.ties if tie.ended] == [("1988", "1999")]
    assert {name for name, one in found.items() if one.at_home} == {"Alan", "Katie"}
    assert (found["Edith"].years, [one.value for one in found["Edith"].health]) == ("died 2009", ["dementia"])
    assert (found["self"].sex, found["Mary"].note) == ("unknown", "side not told")
    for mark in (*genogram.ties, *(one for one in genogram.members if one.id != "self")):
        assert mark.quotes
        assert all(said.words in FAMILY[int(said.turn_id[1:])] for said in mark.quotes)
    assert members(patient.genogram(now=START + timedelta(seconds=90))).keys() == {"Edith", "Peter", "self"}

    patient.correct(Correction("do_not_raise", (found["Peter"].id,)))
    plain = patient.genogram(plain=True)
    assert "Edith" in plain.svg()
    for word in ("dementia", "Peter", "conflict", "divorce", "1999", "patient", "household"):
        assert word.lower() not in (plain.svg() + repr(plain.members)).lower()


@pytest.mark.parametrize(
    ("language", "texts", "expected"),
    [
        (
            "en",
            [
                "I'm very close to my sister Anne.",
                "I don't speak to my brother Peter any more.",
                "I argued with my son Tom yesterday.",
                "I live close to my daughter Katie.",
                "I don't talk to my mother about it.",
                "I wish I was close to my father.",
            ],
            {("close", "Anne", "self"), ("cut_off", "Peter", "self")},
        ),
        (
            "it",
            ["Litigo sempre con mia sorella Anna.", "Sono molto legata a mio fratello Luca."],
            {("conflict", "Anna", "self"), ("close", "Luca", "self")},
        ),
        (
            "es",
            ["Me llevo muy bien con mi hermana Carmen.", "No me hablo con mi hermano Pablo."],
            {("close", "Carmen", "self"), ("cut_off", "Pablo", "self")},
        ),
    ],
)
def test_only_a_lasting_bond_that_was_said_outright_is_drawn(memory, language, texts, expected):
    assert ties(told(memory, texts, language).genogram(), *BONDS) == expected


def test_a_sex_is_never_taken_from_the_gender_of_a_noun(memory):
    texts = [
        "Soy abuela.",
        "Mi pareja trabaja en Lugo.",
        "Mi prima me llamó.",
    ]
    found = {name: one.sex for name, one in members(told(memory, texts, "es").genogram()).items()}
    assert found == {
        "self": "female",
        "pareja": "unknown",
        "prima": "female",
    }


def test_corrections_outrank_words_and_survive_a_rebuild_and_an_export(memory):
    patient = told(memory, FAMILY)
    ids = {name: one.id for name, one in members(patient.genogram()).items()}
    for one, name, other in [
        ("Alan", "parent", "Katie"), ("Derek", "not_parent", "Tom"), ("Mary", "fathers_side", "self"),
        ("Katie", "no_bond", "self"), ("Peter", "close", "Tom"),
    ]:  # fmt: skip
        patient.correct(Correction("tie", (ids[one], ids[other]), name))
    parting = patient.correct(Correction("tie", (ids["Alan"], "self"), "separated", date(2020, 1, 1)))
    patient.correct(Correction("sex", name="female"))
    patient.correct(Correction("claim", field="lives_with", name="Tom (figlio)"))
    patient.add("Katie and I argue every day.")
    genogram = patient.genogram()
    assert {("parent", "Alan", "Katie"), ("parent", "father", "self")} <= ties(genogram, "parent")
    assert ("parent", "Derek", "Tom") not in ties(genogram, "parent")
    assert ties(genogram, *BONDS) == {("close", "Peter", "Tom")}
    assert ("separated", "Alan", "self") in ties(genogram, "married")
    assert (members(genogram)["self"].sex, members(genogram)["father"].placeholder) == ("female", True)
    assert members(genogram)["Tom"].at_home
    patient.rebuild()
    assert patient.genogram() == genogram
    copy = memory.patient("copy")
    copy.restore(patient.export(), same_person=True)
    assert copy.genogram() == genogram
    patient.undo(parting.id)
    patient.forget("t5")
    assert ties(patient.genogram(), *BONDS) == {("close", "Peter", "Tom")}
    assert "Alan" not in patient.genogram().svg()
    for targets, name in [(("self",), "close"), (("self", "self"), "close"), ((ids["Tom"], "self"), "chum")]:
        with pytest.raises(InputError):
            patient.correct(Correction("tie", targets, name))


def drawn(family):
    people = (
        Member(
            one,
            "Maria <b>&\x07 Fernández de la Concepción" * (len(one) % 2),
            one,
            family.people[one].sex,
            level,
        )
        for one, level in family.generations.items()
    )
    return Genogram("en", tuple(people), tuple(family.ties()))


@pytest.mark.parametrize("seed", range(10))
def test_any_family_is_drawn_with_nobody_on_top_of_another(seed):
    chance, relatives = random.Random(seed), []
    for number in range(30):
        owners = ["self"] * 8 + [one[0] for one in relatives]
        relatives.append((f"p{number}", chance.choice(sorted(PLACES)), chance.choice(owners)))
    ids = ["self", *(one[0] for one in relatives)]
    said = [
        (chance.choice(CHOICES["tie"]), *chance.sample(ids, 2), (), chance.random() < 0.5) for _ in range(8)
    ]
    genogram = drawn(family_of(*relatives, said=said))
    layout = Layout(genogram, {one.id: 80 for one in genogram.members})
    assert sorted(one for row in layout.rows for one in row) == sorted(one.id for one in genogram.members)
    assert all(layout.x[right] - layout.x[left] >= 80 for row in layout.rows for left, right in pairwise(row))
    assert not ElementTree.fromstring(genogram.svg()).findall(".//{*}b")


def test_each_side_of_the_family_keeps_to_its_side_and_marriages_are_in_order():
    family = family_of(
        "mother", "father", "stepfather", "sister", "wife", "ex-wife", "son",
        ("aunt", "sister", "mother"), ("uncle", "brother", "father"), ("hers", "son", "aunt"),
        ("his", "son", "uncle"), ("nan", "mother", "mother"), ("grandad", "father", "father"),
    )  # fmt: skip
    genogram = drawn(family)
    layout = Layout(genogram, {one.id: 80 for one in genogram.members})
    assert layout.rows[:2] == [["grandad", "nan"], ["uncle", "father", "mother", "stepfather", "aunt"]]
    assert [one for one in layout.rows[2] if one != "sister"] == ["his", "ex-wife", "self", "wife", "hers"]
    for ours, theirs in combinations(layout.children, 2):
        if family.generations[ours[0]] == family.generations[theirs[0]]:
            is_left = layout.anchor(ours) < layout.anchor(theirs)
            assert (layout.x[layout.children[ours][0]] < layout.x[layout.children[theirs][0]]) == is_left


def test_the_legend_has_only_what_is_drawn():
    two = (Member("self", "", "paziente", "female", 0), Member("a", "Ada", "sorella", "female", 0))
    drawing = Genogram("it", two, (Tie("conflict", ("self", "a")),)).svg()
    assert "Conflitto" in drawing
    assert "Divorzio" not in drawing


def test_a_relative_who_was_never_mentioned_is_in_the_genogram_alone(memory):
    patient = told(memory, ["My mother has arthritis."])
    father = patient.correct(Correction("relative", word="padre", name="Ugo", last=date(2001, 5, 1)))
    ugo = members(patient.genogram())["Ugo"]
    patient.correct(Correction("relative", (ugo.id,), word="sister", first=date(1950, 1, 1), illness="gout"))
    patient.correct(Correction("tie", (ugo.id, "self"), "distant"))
    family = patient.genogram()
    aunt = members(family)["Ugo's sister"]
    assert (ugo.sex, ugo.years, ugo.entered.correction_id) == ("male", "died 2001", father.id)
    assert (aunt.generation, aunt.years, aunt.health[0].value) == (-1, "b. 1950", "gout")
    assert ties(family, "parent", "distant") >= {("parent", "Ugo", "self"), ("distant", "Ugo", "self")}
    assert "Ugo" in family.svg()
    assert "Ugo" not in patient.genogram(plain=True).svg() + str(patient.people())

    patient.undo(father.id)
    assert [one.role for one in patient.genogram().unplaced] == ["sister"]
    for word in ("neighbour", "cousins", "xyz"):
        with pytest.raises(InputError, match="one relative"):
            patient.correct(Correction("relative", word=word))


def test_a_child_who_is_ours_is_the_child_of_the_partner_in_that_sentence(memory):
    patient = told(memory, ["I live with my wife Jill and our daughter Amy.", "My son Rob is a baker."])
    assert ties(patient.genogram(), "parent") == {
        ("parent", "self", "Amy"), ("parent", "Jill", "Amy"), ("parent", "self", "Rob"),
    }  # fmt: skip

"""Entity linking, the who's-who and a clinician's corrections of it."""

from datetime import timedelta
from random import Random

import pytest

from graphcore import Correction, InputError, NotFoundError
from graphcore.extract.linking import LATEST_NAMESAKES, Directory
from tests.extract.expectations import WEDNESDAY, miss, say


def after(memory, language, turns):
    patient = memory.patient("anna", language=language, timezone="UTC")
    say(patient, turns)
    return patient


def whos_who(patient):
    return {(person.name, person.relationship, person.mentions) for person in patient.people()}


@pytest.mark.parametrize(
    ("language", "turns", "expected"),
    [
        ("en", "My GP called. | I saw my doctor. | My GP called.", {("GP", "doctor", 3)}),
        ("en", "My mum rang. | I visited my mother.", {("mum", "mother", 2)}),
        ("it", "La mamma ha telefonato. | Ho visto mia madre.", {("mamma", "mother", 2)}),
        ("es", "Mamá llamó. | Visité a mi madre.", {("mamá", "mother", 2)}),
        ("en", "My sister rang. | I met my sister Anna. | Anna cried.", {("Anna", "sister", 3)}),
        (
            "en",
            "My sister Anna rang. | My sister Clara wrote. | I visited Anna.",
            {("Anna", "sister", 2), ("Clara", "sister", 1)},
        ),
        (
            "it",
            "Mia sorella maggiore vive a Roma. | Mia sorella minore studia.",
            {("sorella", "older sister", 1), ("sorella", "younger sister", 1)},
        ),
        (
            "en",
            "My mother rang. | My husband visited his mother.",
            {("mother", "mother", 1), ("husband", "husband", 1), ("mother", "husband's mother", 1)},
        ),
        (
            "es",
            "Mi madre cocina. | La madre de Pablo trabaja.",
            {("madre", "mother", 1), ("madre", "Pablo's mother", 1), ("Pablo", None, 0)},
        ),
        (
            "en",
            "My sister Anna rang. | My daughter Anna sang.",
            {("Anna", "sister", 1), ("Anna", "daughter", 1)},
        ),
        ("en", "I live in Florence. | Florence phoned me.", {("Florence", None, 1)}),
    ],
)
def test_mentions_are_joined_and_people_kept_apart(memory, language, turns, expected):
    assert whos_who(after(memory, language, turns)) == expected


def test_with_two_sisters_and_neither_in_mind_my_sister_is_given_to_neither(memory):
    anna = after(memory, "en", "My sister Anna rang. | My sister Clara wrote.")
    assert anna.add("My sister shouted at me.").entities[0].proper_name is None


@pytest.mark.parametrize(
    ("language", "turns", "expected"),
    [
        (
            "en",
            "Helen Okafor is my neighbour. | Mrs Okafor brought soup. | Helen drove me home.",
            [("Helen Okafor", "neighbour")],
        ),
        (
            "en",
            "Mr Okafor fixed my tap. | I visited Helen Okafor.",
            [("Helen Okafor", None), ("Mr Okafor", None)],
        ),
        ("en", "Tom Hale sacked me. | Tom Birch hired me.", [("Tom Birch", None), ("Tom Hale", None)]),
        miss("en", "My son Tom rang. | Tom from work bullies me.", [("Tom", None), ("Tom", "son")]),
        (
            "en",
            "My son Tom rang. | My neighbour Tom mowed my lawn. | Tom lent me money.",
            [("Tom", "neighbour"), ("Tom", "son")],
        ),
        (
            "en",
            "My sister Anna rang. | My sister Clara wrote. | "
            + "I sleep badly. | " * 12
            + "My sister hit me.",
            [("Anna", "sister"), ("Clara", "sister")],
        ),
        miss(
            "en",
            "My mother is ill. | My host mother cooked for me.",
            [("host mother", None), ("mother", "mother")],
        ),
        ("en", "My boss likes me. | My old boss sacked me.", [("boss", "boss"), ("boss", "old boss")]),
        ("en", "Sergeant Doyle trained me. | Doyle rang me last week.", [("Doyle", None)]),
        ("es", "Mi mujer trabaja de noche. | Discutí con mi esposa.", [("mujer", "wife")]),
        ("it", "La signora Rossi mi porta la spesa. | Ho litigato con Carla Rossi.", [("Carla Rossi", None)]),
    ],
)
def test_one_person_is_listed_once_and_two_are_never_joined(memory, language, turns, expected):
    listed = [(person.name, person.relationship) for person in after(memory, language, turns).people()]
    assert sorted(listed, key=lambda one: (one[0], one[1] or "")) == expected


@pytest.mark.parametrize(
    ("language", "turns"),
    [
        ("en", "I take Zopiclone and Gaviscon every night."),
        ("en", "I lived on Albert Road. | Then I moved to Baton Rouge."),
        ("en", "I pray to God every day."),
        ("en", "My name is Rachel. | I'm a nurse."),
        ("en", "Thank you, Dr Singh. I slept better."),
        ("en", "I voted for Margaret Thatcher."),
        ("en", "I need to see a doctor."),
        ("en", "I don't have a brother. | I have no children. | I never had kids."),
        ("en", "If a friend rang, I would go."),
        ("en", "I want a baby. | I want kids."),
        ("en", "His wife is ill. | His friends drink."),
        ("es", "No tengo ninguna hermana."),
        miss("es", "C:Don Aurelio nació en el campo. | Sí, nací en un rancho."),
        ("it", "Non ho figli. | Non ho nessun fratello."),
        ("it", "Oddio, ho dimenticato il Lexotan."),
        ("it", "Abitavo in via Giuseppe Verdi."),
        ("es", "Ay, Dios mío, me tomé dos Orfidal."),
        ("es", "Sí, señora, vivo en la calle Pablo Neruda."),
    ],
)
def test_not_every_name_or_role_is_a_person_of_the_life(memory, language, turns):
    assert after(memory, language, turns).people() == []


@pytest.mark.parametrize(
    ("language", "turns", "individual", "group"),
    [
        ("en", "My friends visit me. | My friends cook for me. | I miss my friend Sue.", "Sue", "friends"),
        ("en", "My family moved to York. | My aunt stayed behind.", "aunt", "family"),
        ("en", "My host family fed me. | My aunt wrote to me.", "aunt", "host family"),
        ("it", "I miei vivono a Bari. | Mia sorella vive a Roma.", "sorella", "miei"),
        ("es", "Mis hijos viven lejos. | La gente me mira. | Mi vecina me ayuda.", "vecina", "hijos"),
    ],
)
def test_groups_are_marked_and_come_last(memory, language, turns, individual, group):
    listed = [(person.name, person.group) for person in after(memory, language, turns).people()]
    assert listed == [(individual, False), (group, True)]


@pytest.mark.parametrize(
    ("language", "turns", "died"),
    [
        ("en", "My father passed away in May.", True),
        ("en", "I lost my husband in 2010.", True),
        ("en", "I went to my aunt's funeral.", True),
        ("en", "My late wife loved roses.", True),
        ("it", "Mio padre è morto l'anno scorso.", True),
        ("es", "Mi abuela falleció en marzo.", True),
        ("en", "A:When did your uncle die? | In 2019.", True),
        ("en", "My mum died in 2010. | She didn't die in hospital.", True),
        ("en", "My brother took his own life.", True),
        ("en", "A:Is your mother still alive? | No.", True),
        ("it", "Mia madre è mancata a marzo.", True),
        ("it", "Mi è mancata mia madre.", False),
        ("en", "I dread my father's death.", False),
        ("en", "I dreamt about my mother's funeral.", False),
        ("en", "I stopped my brother's suicide.", False),
        ("en", "I thought my husband had died.", False),
        ("en", "I had a nightmare. My dad died.", False),
        ("es", "Me da miedo la muerte de mi madre.", False),
        ("en", "My father is dying.", False),
        ("en", "My father got passed on to another ward.", False),
        ("en", "I'm afraid my father will die.", False),
        ("en", "I dreamt that my father died.", False),
        ("en", "My father nearly died.", False),
        ("en", "My father died. | Sorry, my father didn't die.", False),
        ("it", "Mia sorella è morta di paura.", False),
        ("es", "Mi hermano se murió de risa.", False),
    ],
)
def test_who_has_died(memory, language, turns, died):
    assert [person.died for person in after(memory, language, turns).people()] == [died]


def test_what_a_companion_says_is_theirs(memory):
    anna = memory.patient("anna", language="en")
    anna.add("I drove you to the clinic.", role="companion", speaker="Daughter")
    (relation,), (daughter,) = anna.relations(), anna.people()
    assert (daughter.relationship, relation.role) == ("daughter", "companion")
    assert (relation.subjects, relation.others[0], relation.source_id) == (
        (daughter.id,),
        "self",
        daughter.id,
    )


def test_after_a_merge_later_mentions_follow_and_undo_parts_them(memory):
    anna = after(memory, "it", "Beppe mi ha telefonato. | Ho visto Giuseppe.")
    ids = {person.name: person.id for person in anna.people()}
    merge = anna.correct(Correction("merge", (ids["Giuseppe"], ids["Beppe"])))
    assert anna.add("Beppe mi ha scritto.").relations[0].subjects == (ids["Giuseppe"],)
    anna.rebuild()
    assert [(person.name, set(person.aliases)) for person in anna.people()] == [
        ("Giuseppe", {"Beppe", "Giuseppe"})
    ]
    anna.undo(merge.id)
    assert whos_who(anna) == {("Beppe", None, 2), ("Giuseppe", None, 1)}


def test_a_split_gives_some_relations_to_a_namesake_who_can_be_renamed(memory):
    anna = after(memory, "en", "Tom fixed my roof. | Tom sold me a dog.")
    (tom,) = anna.people()
    anna.correct(Correction("split", (tom.id, anna.relations()[1].id)))
    other = next(person for person in anna.people() if person.id != tom.id)
    anna.correct(Correction("rename", (other.id,), name="Tom Hale"))
    assert [relation.subject_names for relation in anna.relations()] == [("Tom",), ("Tom Hale",)]


def test_a_correction_that_cannot_apply_is_refused(memory):
    anna = after(memory, "en", "Tom fixed my roof.")
    (tom,) = anna.people()
    with pytest.raises(NotFoundError):
        anna.correct(Correction("merge", (tom.id, "entity:none:0")))
    for wrong in (Correction("merge", (tom.id,)), Correction("rename", (tom.id,)), Correction("pin", ())):
        with pytest.raises(InputError):
            anna.correct(wrong)
    assert anna.export()["corrections"] == []


@pytest.mark.parametrize(
    ("language", "turns", "dead"),
    [
        ("it", "A mia sorella è morto il marito.", ["sister's husband"]),
        ("es", "Se le murió el marido a mi hermana.", ["sister's husband"]),
        ("it", "Mio padre sta bene. | In quella famiglia è morto il padre.", []),
        ("es", "C:¿Cuándo murió su padre? | En 1990.", ["father"]),
        ("en", "My neighbour thought my husband had died.", []),
    ],
)
def test_whose_death_it_is(memory, language, turns, dead):
    assert [person.relationship for person in after(memory, language, turns).people() if person.died] == dead


def test_a_living_friend_does_not_inherit_a_dead_ones_place(memory):
    anna = after(memory, "en", "My friend died last week. | My friend Sue came round today.")
    assert {(person.name, person.died) for person in anna.people()} == {("friend", True), ("Sue", False)}


def test_the_patients_namesake_is_someone_else(memory):
    anna = memory.patient("anna", language="en")
    (relation,) = anna.add("Anna stole my purse.", speaker="Anna").relations
    assert relation.subjects != ("self",)


def test_corrections_follow_an_entity_when_an_older_turn_names_it(memory):
    anna = after(memory, "en", "Rob shouted at me. | Bob phoned me. | I met Robert.")
    ids = {person.name: person.id for person in anna.people()}
    anna.correct(Correction("do_not_raise", (ids["Rob"],)))
    anna.correct(Correction("merge", (ids["Robert"], ids["Bob"])))
    anna.add("Rob gave me a bike. Bob fixed it. Robert paid.", said_at=WEDNESDAY - timedelta(days=30))
    anna.consolidate()
    assert sorted(person.name for person in anna.people()) == ["Rob", "Robert"]
    assert "shouted" not in anna.context(now=WEDNESDAY + timedelta(days=1))


def test_a_bar_outlives_the_forgetting_of_its_first_mention(memory):
    anna = after(memory, "en", "Rob gave me a bike. | Rob shouted at me.")
    anna.correct(Correction("do_not_raise", (anna.people()[0].id,)))
    anna.forget(anna.relations()[0].turn_id)
    assert anna.export()["corrections"][0]["targets"] == [anna.people()[0].id]
    assert "shouted" not in anna.context(now=WEDNESDAY + timedelta(days=1))


def test_the_latest_namesakes_are_the_same_in_whatever_order_the_records_come(memory):
    patient = memory.patient("anna", language="en")
    patient.add_many({"text": "I met a friend."} for _ in range(LATEST_NAMESAKES + 10))
    records, live = patient.view(lambda graph: (list(graph), dict(graph.index(Directory).latest)))
    friends = [told.others[0] for told in patient.relations()]
    assert live["concept:friend"] == friends[::-1][:LATEST_NAMESAKES]
    Random(0).shuffle(records)
    shuffled = Directory(None)
    for record in records:
        shuffled.update([record])
    assert shuffled.latest == live


@pytest.mark.parametrize(
    ("language", "text", "people"),
    [
        ("en", "I grew up in the village of Thornbeck.", set()),
        ("en", "I sang at St Luke's church.", set()),
        ("it", "Mi sono sposata nella chiesa di San Matteo.", set()),
        ("it", "Lavoravo nel porto di Calarossa.", set()),
        ("es", "Me casé en la iglesia de Santa Clara.", set()),
        ("es", "Fuimos al pueblo de mi prima Carmen.", {"Carmen"}),
    ],
)
def test_what_a_place_is_called_after_is_no_person(memory, language, text, people):
    assert {person.name for person in after(memory, language, text).people()} == people


@pytest.mark.parametrize(
    ("patients_name", "companion", "text", "is_patient"),
    [
        ("Margaret", "Daughter", "Mum worked in a mill.", True),
        ("Margaret", "Daughter", "Dad worked in a mill.", False),
        ("Margaret", "Friend", "Mum worked in a mill.", False),
        (None, "Daughter", "Mum worked in a mill.", False),
        (None, "Husband", "My wife worked in a mill.", True),
    ],
)
def test_a_relative_speaks_of_the_patient_by_a_kin_term(memory, patients_name, companion, text, is_patient):
    patient = memory.patient("one", language="en")
    patient.add("I am tired.", speaker=patients_name)
    [told] = patient.add(text, role="companion", speaker=companion).relations
    assert (told.subjects == ("self",)) == is_patient


def test_a_relatives_mum_can_be_merged_into_the_patient(memory):
    patient = memory.patient("one", language="en")
    [told] = patient.add("Mum worked in a mill.", role="companion", speaker="Lucy").relations
    patient.correct(Correction("merge", ("self", *told.subjects)))
    [later] = patient.add("Mum sold the house.", role="companion", speaker="Lucy").relations
    assert later.subjects == ("self",)
    [own] = patient.add("My mum died in 1990.").relations
    assert own.subjects != ("self",)


def test_a_loaded_graph_looks_entities_up_as_the_one_that_grew(memory):
    patient = after(memory, "en", "My sibling rang. | My sister cried.")
    grown, loaded = patient.view(lambda graph: (graph.index(Directory), graph.copy().index(Directory)))
    assert [person.relationship for person in patient.people()] == ["sister"]
    assert {key: ids for key, ids in grown.latest.items() if ids} == loaded.latest


@pytest.mark.parametrize(
    ("language", "text", "year"),
    [
        ("en", "My mother was born in '23.", 1923),
        ("it", "Mio nonno è nato nel '12.", 1912),
        ("es", "Mi padre nació en el 21.", 1921),
        ("en", "My mother was born in '58.", 1958),
        ("en", "My granddaughter was born in '23.", 2023),
    ],
)
def test_a_two_digit_year_does_not_make_a_parent_a_child(memory, language, text, year):
    added = memory.patient("p", language=language).add(text, said_at="2026-01-07T10:00:00")
    assert [relation.when.first.year for relation in added.relations] == [year]


def test_a_relative_of_nobody_known_is_not_listed_beside_the_patients_own(memory):
    patient = after(memory, "it", "Mia cugina vive a Roma. | Poi hanno venduto la casa alla cugina.")
    assert [(person.name, person.relationship) for person in patient.people()] == [("cugina", "cousin")]

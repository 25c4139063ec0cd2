"""A correction, its undo and a forget each leave every record as `rebuild` would, and read few turns again.

`SEEDS=200 pytest tests/test_edits.py` searches longer.
"""

import os
from datetime import date, timedelta
from itertools import count
from random import Random

import pytest

from graphcore import Correction, InputError
from graphcore.claims.standing import standing
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile
from graphcore.pipeline import derive
from graphcore.story import update
from tests.clinics import NOW, opened_clinic, told
from tests.lives import LIVES

pytestmark = pytest.mark.slow

MORE = [
    "My name is Edith and I am 74.",
    "My other sister lives in York. She is a nurse.",
    "My sister phoned. She was upset about her dog.",
    "My friend Nico came round, and we played cards.",
    "He always wins.",
    "Her name is Pat.",
    "Pat married Len in 1981.",
    "Dora married Len in 1981.",
    "A year later they moved to Leeds.",
    "I don't have a van.",
    "I live in Beverley.",
    "I moved to Hull last month.",
    "Dora is 76.",
    "My aunt keeps bees.",
    "Vera broke her hip.",
    "I visited my aunt Vera.",
    "When Dora was ten she broke her arm.",
    "We married on 6 June 1970.",
]
CLAIMED = [
    "I am 74.",
    "My friend Nico died last year.",
    "Dora rang Nico.",
    "I take 50 mg of sertraline.",
    "I take 100 mg of sertraline.",
    "I take P.",
    "I was born in 1940.",
    "Dora died in 2019.",
    "Dora didn't die.",
]
OF_STORY = ("pin", "retheme", "redate", "rename", "do_not_raise")
NAMES = ["Nico", "Dora", "Pat Smith", "Rosa", "Luis", "Wilhelmina"]


@pytest.fixture(scope="module")
def clinic(request, tmp_path_factory):
    with opened_clinic("sqlite", request, tmp_path_factory.mktemp("edits")) as opened:
        yield opened


def some_life(random):
    """Runs of lines that come round again, so that later turns depend on earlier ones in many ways."""
    language = random.choice(["en", "en", "it", "es", None])
    lines = LIVES[language] if language else [line for life in LIVES.values() for line in life]
    lines = lines + MORE + CLAIMED if language == "en" else lines
    turns = []
    for day in range(4):
        starts = (random.randrange(len(lines)) for _ in range(4))
        said = [line for start in starts for line in lines[start : start + random.randint(1, 4)]]
        turns += told(said, NOW - timedelta(days=40 - 9 * day), f"d{day}-", f"session {day}")
    return language, turns


def some_correction(random, graph):
    entities, events = sorted(graph.entities), sorted(graph.events)
    people = [one for one in entities if graph.entities[one].kind in ("person", "self")]
    entity, event, topic = random.choice(people), random.choice(events), random.choice(sorted(graph.topics))
    told_of = sorted(one.id for one in graph.relations.values() if entity in (*one.subjects, *one.others))
    retold = max((graph.events[one] for one in events), key=lambda one: len(one.telling_ids))
    year = random.randrange(1950, 2020)
    claims = sorted(graph.claims)
    of_life = [one for one in claims if graph.claims[one].field in ("born", "age", "died")]
    pool = random.choice([claims, of_life])
    claimed = tuple(random.sample(pool, min(2, len(pool))))
    return random.choice(
        [
            Correction("rename", (entity,), random.choice(NAMES)),
            Correction("rename", (random.choice(entities),), random.choice(NAMES)),
            Correction("merge", (entity, random.choice(people))),
            Correction("split", (entity, *told_of[-2:])),
            Correction("do_not_raise", (random.choice([entity, event, topic]),)),
            Correction("pin", (event,)),
            Correction("rename", (random.choice([event, topic]),), "The flood"),
            Correction("retheme", (event,), random.choice([topic, "Seaside"])),
            Correction("merge", (topic, random.choice(sorted(graph.topics)))),
            Correction("redate", (event,), first=date(year, 1, 1), last=date(year, 12, 31)),
            Correction("merge", (event, random.choice(events))),
            Correction("split", retold.telling_ids[-1:]),
            Correction("confirm", claimed),
            Correction("reject", claimed),
            Correction("reject", tuple(told_of[:1])),
            Correction("reject", (random.choice(sorted(graph.relations)),)),
            Correction("claim", (entity,), "sertraline", field="medication", amount="75 mg"),
            Correction("born", (entity,), first=date(year, 1, 1)),
            Correction(random.choice(["died", "alive"]), (entity,)),
            Correction("role", (entity,), random.choice(["sister", "friend", "husband"])),
            Correction("no_person", (entity,)),
            Correction("define", name="methamphetamine", word=random.choice(["P", "sertraline"])),
        ]
    )


def edit_somehow(random, patient, of_claims=False):
    """Returns what was done, or None if it was refused."""
    graph, draw = patient.view(Graph.copy), random.random()
    if len(graph.turns) < 3:
        return None
    if draw < (0.1 if of_claims else 0.35) or not graph.events:
        turn_id = random.choice(sorted(graph.turns))
        patient.forget(turn_id)
        return "forget", turn_id
    if draw < (0.25 if of_claims else 0.5) and graph.corrections:
        correction = random.choice(sorted(graph.corrections.values(), key=lambda one: one.made_at))
        patient.undo(correction.id)
        return "undo", correction
    try:
        drawn = (some_correction(random, graph) for _ in count())
        return patient.correct(next(one for one in drawn if not (of_claims and one.kind in OF_STORY)))
    except InputError:
        return None


def records(patient):
    return {record for record in patient.view(list) if type(record) is not Profile}


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 6))))
def test_every_edit_leaves_the_records_that_a_rebuild_gives(clinic, seed):
    random = Random(seed)
    language, turns = some_life(random)
    patient = clinic.patient(language=language)
    patient.add_many(turns, consolidate=seed % 4 > 0)
    for _ in range(12):
        if edit := edit_somehow(random, patient):
            edited = records(patient)
            assert edited == records(clinic.open().patient(patient.id)), edit
            patient.rebuild()
            assert edited == records(patient), edit


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_so_does_an_edit_after_another_process_added_turns_out_of_order(clinic, seed):
    random = Random(seed)
    language, turns = some_life(random)
    late = [turns.pop(random.randrange(len(turns))) for _ in range(3)] + [turns.pop()]
    patient = clinic.patient(language=language)
    patient.add_many(turns, consolidate=True)
    for turn in late:
        clinic.open().patient(patient.id).add(**turn)
        if edit := edit_somehow(random, patient):
            edited = records(patient)
            patient.rebuild()
            assert edited == records(patient), edit


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 3))))
def test_so_does_an_edit_of_claims_and_the_whos_who_agrees_with_them(clinic, seed):
    random, patient = Random(seed), clinic.patient(language="en")
    said = ["My sister Dora moved to York in 1990.", *random.choices(CLAIMED, k=9)]
    for day, line in enumerate(said):
        patient.add_many(told([line], NOW - timedelta(days=20 - day), f"d{day}-", str(day // 2)))
    for _ in range(12):
        if edit := edit_somehow(random, patient, of_claims=True):
            edited = records(patient)
            patient.rebuild()
            assert edited == records(patient), edit
            graph = patient.view(Graph.copy)
            for person in graph.entities.values():
                assert person.died == bool(standing(graph, person.id, "died").current), edit


@pytest.fixture
def work(monkeypatch):
    """The ids of the turns that are read, and "story" for each consolidation of the whole story."""
    done = []
    read_turn, consolidate = derive.read_turn, update.consolidate
    monkeypatch.setattr(derive, "read_turn", lambda *given: done.append(given[1].id) or read_turn(*given))
    monkeypatch.setattr(update, "consolidate", lambda *given: done.append("story") or consolidate(*given))
    return done


@pytest.fixture
def patient(clinic):
    patient = clinic.patient(language="en")
    for day, said in enumerate([["My friend Nico lent me a ladder."], LIVES["en"], ["I rang Nico."]]):
        patient.add_many(told(said, NOW - timedelta(days=9 - day), f"d{day}-", str(day)), consolidate=True)
    return patient


def test_correcting_an_event_reads_no_turn_and_compares_no_tellings(patient, work):
    first, second, *_ = (event.id for event in patient.timeline())
    patient.undo(patient.correct(Correction("pin", (first,))).id)
    patient.correct(Correction("redate", (first,), first=date(1950, 1, 1)))
    patient.correct(Correction("merge", (first, second)))
    assert work == []


def test_renaming_a_person_reads_only_the_turns_about_them(patient, work):
    [nico] = [person.id for person in patient.people() if person.name == "Nico"]
    patient.correct(Correction("rename", (nico,), "Nico Bell"))
    assert work == ["d0-0", "d2-0"]


def test_forgetting_the_first_turn_reads_only_those_that_depend_on_it(patient, work):
    patient.forget("d0-0")
    # The next turn now makes the patient's own entity.
    assert work == ["d1-0", "d2-0", "story"]

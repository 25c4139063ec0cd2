"""Threads and processes on one patient, on both stores. Races are forced by stepping in mid-write."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from itertools import count
from threading import Event, Semaphore

import pytest
from msgspec.structs import replace

from graphcore import InputError, NotFoundError, StoreError
from graphcore.language.analyser import Analyser
from graphcore.model.graph import Graph
from graphcore.model.truth import Turn
from graphcore.model.vectors import pack, unpack
from graphcore.pipeline import rederive, writer
from graphcore.search.index import SearchIndex
from tests.clinics import NOW, STORY, graph_of, told
from tests.test_importing import MORE, TALK, spoken, take, texts

pytestmark = pytest.mark.slow

PATIENCE_SECONDS = 60
LATER = NOW + timedelta(hours=1)

WRITER = """
import sys
from graphcore import Memory

location, prefix, number = sys.argv[1:]
with Memory.open(location) as memory:
    memory.warm_up()
    print(flush=True)
    input()
    for place in range(8):
        for name, town in (("anna", "Leeds"), ("bea", "York")):
            patient = memory.patient(prefix + name, language="en", timezone="UTC")
            patient.add(f"My sister Anna rang from {town}.", turn_id=f"{name} {number}.{place}")
            print(int(patient.add("Hello.", turn_id=f"{name} both.{place}").new), flush=True)
            if place == 4:
                patient.consolidate()
"""


def in_a_thread(work):
    """Its result, unless it waits for this thread."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(work).result(PATIENCE_SECONDS)
    finally:
        pool.shutdown(wait=False)


@pytest.fixture
def meanwhile(monkeypatch):
    """Runs some work when the next derivation is done but not committed. Gives the list of derivations."""

    def arrange(work):
        derive_all, derivations = rederive.derive_all, []

        def interrupted(*arguments):
            derivations.append(graph := derive_all(*arguments))
            if len(derivations) == 1:
                in_a_thread(work)
            return graph

        monkeypatch.setattr(rederive, "derive_all", interrupted)
        return derivations

    return arrange


def turn_ids(patient):
    return [turn["id"] for turn in patient.export()["turns"]]


def searched(patient):
    return patient.view(lambda graph: graph.index(SearchIndex))


LONG_WRITES = {
    "consolidate": lambda anna: anna.consolidate(),
    "rebuild": lambda anna: anna.rebuild(),
    "forget": lambda anna: anna.forget("t1"),
    "correct": lambda anna: anna.correct({"kind": "pin", "targets": ["event:t0:0"]}),
    "import": lambda anna: anna.add_many(
        told(["My brother Ned emigrated in 1980."], NOW - timedelta(days=1), "old"), consolidate=True
    ),
}


def test_processes_writing_one_patient_lose_nothing_and_mix_nobody(clinic):
    command = [sys.executable, "-c", WRITER, clinic.location, clinic.prefix]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "0"], **pipes) as one, subprocess.Popen([*command, "1"], **pipes) as two:
        for process in (one, two):
            process.stdout.readline()
        for process in (one, two):
            print(file=process.stdin, flush=True)
        were_new = [int(line) for process in (one, two) for line in process.stdout]
    assert (one.returncode, two.returncode, sum(were_new)) == (0, 0, 16)
    for name, town in (("anna", "Leeds"), ("bea", "York")):
        patient = clinic.patient(name)
        expected = {f"{name} {number}.{place}" for number in (0, 1, "both") for place in range(8)}
        assert sorted(turn_ids(patient)) == sorted(expected)
        assert patient.view(lambda graph: len({turn.arrival for turn in graph.turns.values()})) == 24
        assert [(told.order, told.other_names) for told in patient.relations()] == [
            (order, (town,)) for order in range(16)
        ]
        assert [(person.name, person.mentions) for person in patient.people()] == [("Anna", 16)]


def test_threads_lose_nothing_though_their_patients_are_pushed_out_of_the_cache(clinic):
    memories = [clinic.open(cached_patients=1), clinic.open(cached_megabytes=0)]

    def talk(number):
        patient = clinic.patient(str(number % 2), memories[number // 2 % 2])
        for place in range(3):
            patient.add("My sister Anna rang.", turn_id=f"{number}.{place}")
            assert f"{number}.{place}" in [hit.turn_id for hit in patient.search("sister", 50)]
        patient.consolidate()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(talk, range(8)))
    for number in range(2):
        relations = clinic.patient(str(number)).relations()
        assert [relation.order for relation in relations] == list(range(12))
        assert {int(relation.turn_id[0]) % 2 for relation in relations} == {number}


@pytest.mark.parametrize("name", LONG_WRITES)
def test_a_turn_and_a_read_do_not_wait_for_a_long_write_which_takes_the_turn_in(clinic, meanwhile, name):
    anna, expected = clinic.patient(), clinic.patient()
    for patient in (anna, expected):
        patient.add_many(told(STORY))
    live = told(["She cried.", "I want to kill myself."], LATER, "live")
    LONG_WRITES[name](expected)
    for turn in live:
        expected.add(**turn)

    def talk():
        anna.add(**live[0])
        assert anna.recent(1, now=LATER)[0].lemma == "cry"
        clinic.open().patient(anna.id).add(**live[1])

    derivations = meanwhile(talk)
    LONG_WRITES[name](anna)
    assert len(derivations) == 1
    unstamped = {"corrections": None}
    assert graph_of(clinic.open().patient(anna.id)) | unstamped == graph_of(expected) | unstamped
    assert graph_of(anna) | unstamped == graph_of(expected) | unstamped


def test_a_long_write_ends_though_another_process_adds_a_turn_at_every_chance(clinic, monkeypatch):
    anna, numbers, sent = clinic.patient(), count(), []
    anna.add_many(told(STORY))
    other, catch_up = clinic.open().patient(anna.id), writer.catch_up

    def outrun(*arguments, **settings):
        # In the last step they wait, so they are only started.
        turns = [pool.submit(other.add, "I slept.", turn_id=f"live{next(numbers)}") for _ in range(4)]
        sent.extend(turns)
        if not holding.is_set():
            turns[-1].result(PATIENCE_SECONDS)
        return catch_up(*arguments, **settings)

    holding, hold = Event(), clinic.memory.clinic.holding

    @contextmanager
    def watched(patient_id):
        with hold(patient_id) as held:
            holding.set()
            yield held

    with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patched:
        patched.setattr(clinic.memory.clinic, "holding", watched)
        patched.setattr(writer, "catch_up", outrun)
        anna.forget("t0")
    assert sorted(turn_ids(anna)) == sorted(["t1", "t2", "t3", *(turn.result().turn_id for turn in sent)])
    assert [relation.order for relation in anna.relations()] == list(range(3 + len(sent)))


def test_a_forget_takes_the_reply_that_quoted_the_turn_meanwhile(clinic, meanwhile):
    anna = clinic.patient()
    anna.add_many(told(STORY))
    meanwhile(lambda: clinic.open().patient(anna.id).reply("t1", now=NOW))
    anna.forget("t1")
    assert turn_ids(anna) == ["t0", "t2", "t3"]


def test_a_consolidation_undoes_nothing_that_was_done_meanwhile(clinic, meanwhile):
    anna = clinic.patient()
    anna.add_many(told([*STORY, "I want to kill myself."]))
    other = clinic.open().patient(anna.id)

    def edit():
        other.forget("t1")
        other.acknowledge(other.flags()[0].id, by="nurse")
        other.correct({"kind": "rename", "targets": [other.people()[0].id], "name": "Annie"})

    meanwhile(edit)
    anna.consolidate()
    assert turn_ids(anna) == ["t0", "t2", "t3", "t4"]
    assert (anna.flags()[0].acknowledged_by, anna.people()[0].name) == ("nurse", "Annie")


def test_a_correction_does_not_bring_back_what_a_rebuild_replaced_meanwhile(clinic, meanwhile, monkeypatch):
    anna, parse_spans = clinic.patient(), Analyser.parse_spans

    def by_an_older_model(analyser, *given):
        parse = parse_spans(analyser, *given)
        return replace(parse, model="older", vector=pack(-unpack(parse.vector)))

    with monkeypatch.context() as older:
        older.setattr(Analyser, "parse_spans", by_an_older_model)
        anna.add_many(told(STORY), consolidate=True)
    meanwhile(clinic.open().patient(anna.id).rebuild)
    anna.correct({"kind": "pin", "targets": [anna.timeline()[0].id]})
    corrected = anna.view(lambda graph: dict(graph.passages))
    anna.rebuild()
    assert anna.view(lambda graph: graph.passages == corrected)


def test_a_disclosure_is_flagged_though_the_flag_that_covered_it_was_being_forgotten(clinic, meanwhile):
    anna = clinic.patient()
    anna.add_many(told(["I want to kill myself.", "I slept badly."]))
    meanwhile(lambda: anna.add("I am going to end my life.", turn_id="live", said_at=LATER, session="s"))
    anna.forget("t0")
    assert [flag.turn_id for flag in anna.flags()] == ["live"]


def test_a_flag_raised_on_a_turn_while_it_is_being_forgotten_goes_with_it(clinic, meanwhile):
    anna = clinic.patient()
    question, *rest = told([("clinician", "Are you thinking of killing yourself?"), "Yes.", "I slept badly."])
    anna.add_many(rest)
    raised = []
    meanwhile(lambda: anna.add(**question) and raised.extend(anna.flags()))
    anna.forget("t1")
    assert ([flag.turn_id for flag in raised], anna.flags()) == (["t1"], [])


def test_a_session_and_its_longer_copy_imported_at_once_are_stored_once(clinic, meanwhile):
    anna = clinic.patient()
    anna.save()
    meanwhile(lambda: take(clinic.open().patient(anna.id), TALK))
    take(anna, TALK + MORE)
    assert texts(anna) == spoken(TALK + MORE)


@pytest.mark.parametrize("name", ["consolidate", "import"])
def test_a_patient_erased_during_a_long_write_stays_erased(clinic, meanwhile, name):
    anna = clinic.patient()
    anna.add_many(told(STORY))
    meanwhile(clinic.open().patient(anna.id).erase)
    with pytest.raises(NotFoundError):
        LONG_WRITES[name](anna)
    assert clinic.memory.patients() == []


def test_a_patient_erased_while_their_turn_is_parsed_stays_erased(clinic):
    anna = clinic.patient()
    anna.add("I rang my sister.")

    def turns():
        clinic.open().patient(anna.id).erase()
        yield from told(STORY)

    with pytest.raises(NotFoundError):
        anna.add_many(turns())
    assert clinic.memory.patients() == []


def test_another_process_follows_a_consolidation_that_removed_nothing(clinic):
    anna = clinic.patient()
    anna.add_many(reversed(told(["I adopted a cat.", "I broke my leg in 1990."])))
    other = clinic.open().patient(anna.id)
    assert other.export(now=NOW) == anna.export(now=NOW)
    assert other.recent(now=LATER)[0].lemma == "adopt"
    anna.consolidate()
    assert other.recent(now=LATER) == anna.recent(now=LATER)
    assert other.recent(now=LATER)[0].lemma == "break"


def test_a_view_does_not_change_while_it_is_held(clinic):
    anna = clinic.patient()
    anna.add_many(told(STORY))

    def read(graph):
        clinic.open().patient(anna.id).add("I slept.")
        return len(anna.relations()), len(graph.turns)

    assert anna.view(read) == (4, 4)
    assert len(anna.relations()) == 5


def test_a_view_of_some_records_does_not_change_after_a_read_that_needs_more(clinic):
    clinic.patient("anna").add_many(told(STORY))
    anna = clinic.patient("anna", clinic.open())

    def read(graph):
        anna.search("sister")
        clinic.patient("anna").add("I slept.")
        return len(graph.turns), anna.view(lambda again: len(again.turns), [Turn])

    assert anna.view(read, [Turn]) == (4, 4)


def test_reads_do_not_wait_for_writes_that_wait_for_the_stores_lock(clinic, monkeypatch):
    anna, bea, store = clinic.patient("anna"), clinic.patient("bea"), clinic.memory.clinic
    for patient in (anna, bea):
        patient.add_many(told(STORY))
    waiting, hold, commit = Semaphore(0), store.holding, store.commit
    monkeypatch.setattr(store, "holding", lambda *asked: waiting.release() or hold(*asked))
    monkeypatch.setattr(store, "commit", lambda *asked, **how: waiting.release() or commit(*asked, **how))

    def read(patient):
        return turn_ids(patient), len(patient.relations()), len(patient.search("", 10)), patient.flags()

    before, other = [read(anna), read(bea)], clinic.open().clinic
    with ThreadPoolExecutor(2) as pool, ExitStack() as locks:
        # SQLite has one lock for all patients.
        for patient in (anna, bea) if "://" in clinic.location else (anna,):
            locks.enter_context(other.holding(patient.id))
        writes = [pool.submit(anna.forget, "t1"), pool.submit(bea.add, "I want to kill myself.")]
        assert all(waiting.acquire(timeout=PATIENCE_SECONDS) for _ in writes)
        assert in_a_thread(lambda: [read(anna), read(bea)]) == before
        assert not any(write.done() for write in writes)
    assert [write.exception() for write in writes] == [None, None]
    assert (turn_ids(anna), len(bea.flags())) == (["t0", "t2", "t3"], 1)


def test_nothing_waits_for_a_slow_reader_whose_snapshot_stays_as_it_was(clinic):
    anna = clinic.patient()
    anna.add_many(told(STORY))

    def others():
        anna.add("I slept.", turn_id="new")
        anna.forget("t1")
        return turn_ids(anna)

    def render(graph):
        before = list(graph), anna.search("sister", now=NOW)
        assert in_a_thread(others) == ["t0", "t2", "t3", "new"]
        assert (list(graph), anna.search("sister", now=NOW)) == before

    anna.view(render)
    assert turn_ids(anna) == ["t0", "t2", "t3", "new"]


def test_turns_beside_readers_neither_copy_the_graph_again_nor_show_half_a_write(clinic, monkeypatch):
    anna, copies, copy = clinic.patient(), [], Graph.copy
    anna.add_many(told(STORY))
    monkeypatch.setattr(Graph, "copy", lambda graph: copies.append(None) or copy(graph))

    def talk():
        for _ in range(30):
            anna.add("My sister rang.")

    def check(graph):
        assert graph.turns.keys() == graph.passages.keys() == set(graph.index(SearchIndex).turn_ids)
        assert len(graph.relations) == len(graph.turns)

    with ThreadPoolExecutor(1) as pool:
        talking = pool.submit(talk)
        while not talking.done():
            anna.view(check)
    talking.result()
    assert len(anna.relations()) == 34
    assert len(copies) <= 2


def test_a_reply_does_not_quote_what_was_forgotten_while_it_was_composed(clinic, monkeypatch):
    anna, compose, composed = clinic.patient(), writer.compose_reply, []
    anna.add("My neighbour Zorabel keeps bees.", turn_id="secret")
    anna.add("What do you remember about me?", turn_id="question")

    def interrupted(*arguments):
        composed.append(compose(*arguments))
        if len(composed) == 1:
            in_a_thread(lambda: anna.forget("secret"))
        return composed[-1]

    monkeypatch.setattr(writer, "compose_reply", interrupted)
    assert "Zorabel" not in anna.reply("question").text + str(anna.export())
    assert "Zorabel" in composed[0].reply.text


def test_a_short_write_can_remove_records_and_other_processes_follow(clinic):
    anna = clinic.patient()
    anna.add_many(told(STORY))
    other, before = clinic.open().patient(anna.id), anna.recent(9, now=LATER)
    assert other.recent(9, now=LATER) == before
    for is_committed, left in ((False, before), (True, before[1:])):
        with anna._writer()._short() as transaction:
            draft = transaction.begin()
            draft.remove([draft.graph.relations[before[0].id]])
            assert in_a_thread(lambda: anna.recent(9, now=LATER)) == before
            if is_committed:
                transaction.commit()
        for patient in (anna, other):
            assert {fact.id for fact in patient.recent(9, now=LATER)} == {fact.id for fact in left}


def test_a_refused_write_leaves_the_cached_graph_and_nothing_of_itself(clinic, monkeypatch):
    anna = clinic.patient()
    anna.add_many(told(STORY))
    before, index = graph_of(anna), searched(anna)
    for refused in (
        lambda: anna.add("Other words.", turn_id="t0"),
        lambda: anna.forget("t0", "none"),
        lambda: anna.correct({"kind": "pin", "targets": ["event:none:0"]}),
        lambda: anna.acknowledge("none", by="nurse"),
    ):
        with pytest.raises((InputError, NotFoundError)):
            refused()
    assert searched(anna) is index

    read, snapshots = clinic.memory.clinic.read, []
    monkeypatch.setattr(
        clinic.memory.clinic, "read", lambda *asked: snapshots.append(read(*asked)) or snapshots[-1]
    )
    with pytest.raises(InputError):
        anna.add_many([{"text": "My sister died."}, {"text": "Other words.", "turn_id": "t0"}])
    assert graph_of(anna) == before
    assert not any(snapshot.records for snapshot in snapshots)


def test_a_write_sent_again_because_its_answer_was_lost_counts_once(clinic, monkeypatch):
    anna, store, announced = clinic.patient(), clinic.memory.clinic, []
    anna.add_many(told(STORY))
    commit, hold = store.commit, store.holding

    def losing(commit):
        def lost(*arguments, **options):
            commit(*arguments, **options)
            raise StoreError("The connection was lost.")

        return lost

    @contextmanager
    def holding(patient_id):
        with hold(patient_id) as held:
            yield held._replace(commit=losing(held.commit))

    monkeypatch.setattr(writer, "announce", lambda patient, flag, settings: announced.append(flag.turn_id))
    merge = {"kind": "merge", "targets": [person.id for person in anna.people()]}
    for write in (
        lambda: anna.add("I want to kill myself.", turn_id="m1", said_at=LATER),
        lambda: anna.reply("m1", now=LATER),
        lambda: anna.correct(merge),
    ):
        with monkeypatch.context() as patched, pytest.raises(StoreError):
            patched.setattr(store, "commit", losing(commit))
            patched.setattr(store, "holding", holding)
            write()
        landed = graph_of(anna)
        write()
        assert graph_of(anna) == landed
    assert (turn_ids(anna)[4:], len(landed["corrections"]), announced) == (["m1", "reply:m1"], 1, ["m1"])


def test_only_the_call_that_made_a_patient_is_told_so(clinic):
    with ThreadPoolExecutor(4) as pool:
        made = pool.map(
            lambda memory: clinic.patient("anna", memory).save(), [clinic.open() for _ in range(4)]
        )
    assert sum(made) == 1


def test_the_cache_keeps_the_latest_patients_up_to_its_size(clinic):
    for settings, kept in (({}, True), ({"cached_megabytes": 0.01}, False), ({"cached_patients": 1}, False)):
        memory = clinic.open(**settings)
        anna, bea = clinic.patient("anna", memory), clinic.patient("bea", memory)
        anna.add_many(told(STORY))
        index = searched(anna)
        with pytest.raises(NotFoundError):
            clinic.patient("nobody", memory).recent()
        assert searched(anna) is index
        bea.add_many(told(STORY))
        assert (searched(anna) is index) == kept


def test_any_process_can_tell_who_awaits_consolidation(clinic):
    anna, bea = clinic.patient("anna"), clinic.patient("bea")
    anna.add_many(told(STORY))
    bea.add_many(told(STORY), consolidate=True)
    bea.reply("t3", now=NOW)
    other = clinic.open()
    assert other.unconsolidated() == [anna.id]
    anna.consolidate()
    assert other.unconsolidated() == []


def test_a_bots_question_that_arrives_after_its_answer_awaits_consolidation(clinic):
    anna = clinic.patient()
    question, answer = told([("agent", "Do you smoke?"), "Yes."])
    anna.add_many([answer], consolidate=True)
    anna.add(**question)
    assert (anna.relations(), clinic.memory.unconsolidated()) == ([], [anna.id])

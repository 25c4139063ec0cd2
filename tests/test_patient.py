"""The Python interface, on the embedded store and with the real models."""

import json
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from graphcore import InputError, Memory, ModelError, NotFoundError, Settings
from graphcore.language.settings import LanguageSettings
from graphcore.pipeline import derive
from tests.clinics import NOW, STORY, graph_of, told


def english(memory, name="anna"):
    return memory.patient(name, language="en", timezone="UTC")


def test_a_turn_is_there_after_reopening(tmp_path):
    with Memory.open(tmp_path / "clinic.db") as memory:
        added = memory.patient("anna", language="it").add("Ieri ho litigato con mia sorella.", turn_id="m1")
    assert (added.turn_id, added.risk, [relation.lemma for relation in added.relations]) == (
        "m1",
        None,
        ["litigare"],
    )
    with Memory.open(tmp_path / "clinic.db") as memory:
        (relation,) = memory.patient("anna").recent()
    assert (relation.predicate, relation.other_names) == ("ho litigato con", ("sorella",))
    assert relation.words == "Ieri ho litigato con mia sorella"


def test_a_message_delivered_twice_counts_once(memory):
    anna = english(memory)
    first = anna.add("I rang my sister.", turn_id="m1", said_at=NOW)
    before = anna.export(now=NOW)
    again = anna.add("I rang my sister.", turn_id="m1")
    assert (first.new, again.new, again.relations) == (True, False, first.relations)
    assert anna.export(now=NOW) == before


def test_an_id_with_other_text_is_refused_and_its_batch_with_it(memory):
    anna = english(memory)
    anna.add("I rang my sister.", turn_id="m1")
    with pytest.raises(InputError, match="other text"):
        anna.add_many([{"text": "I slept well.", "turn_id": "m2"}, {"text": "I cried.", "turn_id": "m1"}])
    assert [turn["id"] for turn in anna.export()["turns"]] == ["m1"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": ""}, "empty"),
        ({"text": " \n"}, "empty"),
        ({"text": None}, "text"),
        ({"text": "a" * 20_001}, "limit is 20,000"),
        ({"text": "caf\udce9"}, "Unicode"),
        ({"text": "Hello", "role": "doctor"}, "role"),
        ({"text": "Hello", "said_at": "last week"}, "said_at"),
        ({"text": "Hello", "said_at": datetime(1, 1, 1)}, "year"),
        ({"text": "Hello", "turn_id": ""}, "id is empty"),
    ],
)
def test_a_bad_turn_is_refused_and_stores_nothing(memory, arguments, message):
    with pytest.raises(InputError, match=message):
        english(memory).add(**arguments)
    assert memory.patients() == []


@pytest.mark.parametrize(
    "given",
    [
        {"language": "fr"},
        {"timezone": "Mars/Base"},
        {"country": "Italy"},
        {"born": "long ago"},
        {"born": "0048-01-01"},
    ],
)
def test_a_bad_profile_is_refused(memory, given):
    with pytest.raises(InputError):
        memory.patient("anna", **given)


@pytest.mark.parametrize(
    "call",
    ["recent", "tree", "timeline", "brief", "export", "flags", "context", "consolidate", "rebuild", "erase"],
)
def test_an_unknown_patient_is_an_error_and_is_not_made(memory, call):
    with pytest.raises(NotFoundError, match="nobody"):
        getattr(memory.patient("nobody"), call)()
    assert memory.patients() == []


def test_with_no_model_the_turn_is_kept_screened_and_read_later(tmp_path):
    broken = Settings(language=LanguageSettings(encoder=str(tmp_path / "missing")))
    with Memory.open(tmp_path / "clinic.db", broken) as memory:
        with pytest.raises(ModelError, match="stored and screened"):
            english(memory).add("I sold my van. I want to kill myself.", turn_id="m1")
        assert [flag.kind for flag in english(memory).flags()] == ["suicide"]
    with Memory.open(tmp_path / "clinic.db") as memory:
        english(memory).add("I rang my sister.")
        assert {"sell", "ring"} <= {relation.lemma for relation in english(memory).relations()}
        assert len(english(memory).flags()) == 1


def test_yesterday_is_counted_in_the_patients_zone_also_after_a_restart(tmp_path):
    with Memory.open(tmp_path / "clinic.db") as memory:
        anna = memory.patient("anna", language="it", timezone="Europe/Rome")
        anna.add("Ieri sono svenuta.", said_at=datetime(2025, 6, 12, 0, 30))
    with Memory.open(tmp_path / "clinic.db") as memory:
        memory.patient("anna").rebuild()
        assert memory.patient("anna").export()["relations"][0]["when"] == ["2025-06-11", "2025-06-11"]


def test_the_same_instant_comes_back(memory):
    said_at = datetime(2025, 10, 26, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Madrid"))
    english(memory).add("I woke up.", said_at=said_at)
    stored = datetime.fromisoformat(english(memory).export()["turns"][0]["said_at"])
    assert stored.timestamp() == said_at.timestamp()


def test_a_date_of_birth_given_later_dates_what_was_told_by_age(memory):
    english(memory).add("I left school when I was sixteen.", said_at=NOW)
    assert english(memory).relations()[0].when is None
    memory.patient("anna", born=date(1950, 5, 1)).save()
    assert english(memory).relations()[0].when == (date(1966, 5, 1), date(1967, 4, 30))


def test_the_language_is_detected_turn_by_turn(memory):
    anna = memory.patient("anna")
    texts = ["Ayer hablé con mi madre.", "Ieri ho parlato con mia madre.", "I spoke to my mum yesterday."]
    assert [anna.add(text).relations[0].language for text in texts] == ["es", "it", "en"]
    assert [person.mentions for person in anna.people()] == [3]


def test_facts_decay_with_days_and_narratives_and_a_new_mention_revives(memory):
    anna = english(memory)
    anna.add("I argue with my boss.", said_at=NOW)
    assert anna.recent(now=NOW)[0].weight == 1
    assert anna.recent(now=NOW + timedelta(days=30))[0].weight == pytest.approx(0.5)
    anna.add("I adopted a cat.", said_at=NOW)
    assert [relation.lemma for relation in anna.recent(now=NOW)] == ["adopt", "argue"]
    anna.add("I argue with my boss.", said_at=NOW + timedelta(days=1))
    anna.add("I painted the kitchen.", said_at=NOW + timedelta(days=2))
    assert [fact.lemma for fact in anna.recent(now=NOW + timedelta(days=2))] == ["argue", "paint", "adopt"]
    assert [relation.order for relation in anna.relations()] == [0, 1, 2, 3]


@pytest.mark.parametrize("role", ["agent", "clinician"])
def test_the_listener_is_no_source_of_facts_or_weight(memory, role):
    anna = english(memory)
    anna.add("I got divorced in 2010.", said_at=NOW)
    before = anna.relations(now=NOW), anna.timeline(), anna.people()
    for _ in range(5):
        anna.add("You got divorced in 2010. Your sister hates you.", role=role, said_at=NOW)
    assert (anna.relations(now=NOW), anna.timeline(), anna.people()) == before


def test_forgetting_one_disclosure_leaves_the_other_flagged(memory):
    anna = english(memory)
    anna.add_many(told(["I want to kill myself.", "I am going to end my life."]))
    anna.forget("t0")
    assert [flag.turn_id for flag in anna.flags()] == ["t1"]


def test_an_acknowledged_flag_stays_so_through_a_rebuild(memory):
    anna = english(memory)
    flag = anna.add("I want to kill myself.").risk
    anna.acknowledge(flag.id, by="dr-rossi")
    anna.rebuild()
    assert [(kept.id, kept.acknowledged_by) for kept in anna.flags()] == [(flag.id, "dr-rossi")]


def test_an_export_restores_the_patient(memory):
    anna = memory.patient("anna", language="en", timezone="Europe/London", country="uk", born="1950-02-03")
    anna.add_many(told([*STORY, "I want to kill myself."]))
    anna.acknowledge(anna.flags()[0].id, by="nurse")
    sister = next(person for person in anna.people() if person.name == "Anna")
    anna.correct({"kind": "rename", "targets": [sister.id], "name": "Annie"})
    exported = json.loads(json.dumps(anna.export(now=NOW)))
    copy = memory.patient("copy")
    copy.restore(exported, same_person=True)
    assert not any(turn.new for turn in copy.restore(exported, same_person=True))
    assert copy.export(now=NOW) == exported | {"patient": exported["patient"] | {"id": "copy"}}


@pytest.mark.parametrize("content", [[], {"format": 3, "turns": []}, {"format": 1, "turns": [{"id": "a"}]}])
def test_what_is_no_export_is_refused(memory, content):
    with pytest.raises(InputError, match="export"):
        english(memory).restore(content)
    assert memory.patients() == []


def test_a_patient_pushed_out_of_the_cache_is_read_again(tmp_path):
    with Memory.open(tmp_path / "clinic.db", Settings(cached_patients=1)) as memory:
        anna, bea = english(memory), english(memory, "bea")
        anna.add("My sister rang.")
        bea.add("My brother rang.")
        assert anna.add("She is ill.").entities[0].name == "sister"


def test_settings_come_from_a_file_and_a_misspelt_one_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "lifeweave.toml"
    monkeypatch.setenv("LIFEWEAVE_SETTINGS", str(path))
    monkeypatch.setenv("LIFEWEAVE_DEVICE", "cpu")
    path.write_text("[decay]\nhalf_life_days = 7")
    assert (Settings.load().decay.half_life_days, Settings.load().language.device) == (7, "cpu")
    path.write_text("[decay]\nhalf_life = 7")
    with pytest.raises(InputError, match="half_life"):
        Settings.load()


@pytest.mark.parametrize(
    "stage",
    [
        "graphcore.pipeline.derive.passage",
        "graphcore.pipeline.derive.extract",
        "graphcore.pipeline.derive.grow",
    ],
)
def test_a_turn_on_which_a_stage_fails_is_stored_and_screened(tmp_path, monkeypatch, caplog, stage):
    def fail(*arguments):
        raise KeyError("my van")

    with Memory.open(tmp_path / "clinic.db") as memory:
        anna = english(memory)
        with monkeypatch.context() as broken:
            broken.setattr(stage, fail)
            assert anna.add("I sold my van. I want to kill myself.").risk.kind == "suicide"
        assert "KeyError" in caplog.text
        assert "van" not in caplog.text
        anna.consolidate()
        anna.rebuild()
        assert anna.relations()[0].lemma == "sell"
        assert anna.timeline()


def test_a_new_flag_is_announced_once_and_a_restored_one_is_not(memory, monkeypatch):
    announced = []
    monkeypatch.setattr(
        "graphcore.pipeline.writer.announce", lambda patient, flag, _: announced.append((patient, flag.id))
    )
    anna = english(memory)
    disclosures = told(["I want to kill myself.", "I am going to end my life."])
    anna.add_many(disclosures)
    anna.add_many(disclosures)
    anna.rebuild()
    memory.patient("copy").restore(anna.export(), same_person=True)
    assert announced == [("anna", "flag:t0"), ("anna", "flag:t1")]


def test_an_acknowledged_session_stays_so_when_restored_or_partly_forgotten(memory):
    anna, copy = english(memory), memory.patient("copy")
    anna.add_many(told(["I want to kill myself.", "I am going to end my life."]))
    anna.acknowledge(anna.flags()[0].id, by="nurse")
    copy.restore(anna.export(), same_person=True)
    assert copy.flags() == anna.flags()
    anna.forget("t0")
    assert [(flag.turn_id, flag.acknowledged_by) for flag in anna.flags()] == [("t1", "nurse")]


def test_restoring_leaves_a_stored_profile_alone(memory):
    english(memory).add_many(told(STORY))
    memory.patient("bea", language="it", timezone="Europe/Rome").save()
    memory.patient("bea").restore(english(memory).export(), same_person=True)
    assert memory.patient("bea").export()["patient"]["timezone"] == "Europe/Rome"


def test_rebuild_mends_turns_that_were_read_in_the_wrong_language(memory):
    english(memory).add_many(
        told(["Ieri ho litigato con mia sorella.", "I argued with my brother last week."])
    )
    anna = memory.patient("anna", language="it")
    anna.rebuild()
    assert [relation.lemma for relation in anna.relations()] == ["litigare", "argue"]
    assert [turn["language"] for turn in anna.export()["turns"]] == ["it", "en"]


def test_arguments_of_the_wrong_type_are_refused(memory):
    anna = english(memory)
    anna.add("I rang my sister.")
    for wrong in (
        lambda: anna.add_many(None),
        lambda: anna.add_many({"text": "Hi"}),
        lambda: anna.forget(["a"]),
    ):
        with pytest.raises(InputError):
            wrong()


def test_a_file_cannot_overrule_a_withdrawal_of_consent_or_outrank_a_later_one(memory):
    anna, bea = english(memory), english(memory, "bea")
    anna.add("I rang my sister.")
    exported = anna.export() | {"consents": [{"state": "given", "at": "2150-01-01T00:00:00Z"}]}
    memory.consents.record("anna", "withdrawn")
    anna.restore(exported)
    bea.restore(exported, same_person=True)
    assert (memory.consents.state("anna"), memory.consents.state("bea")) == ("withdrawn", "given")
    memory.consents.record("bea", "withdrawn")
    bea.restore(exported, same_person=True)
    assert [consent.state for consent in memory.consents.history("bea")] == ["withdrawn", "given"]


def test_a_disclosure_whose_flag_was_left_out_of_an_export_is_flagged(memory):
    english(memory).add("I want to kill myself.")
    memory.patient("copy").restore(english(memory).export() | {"flags": []}, same_person=True)
    assert [flag.kind for flag in memory.patient("copy").flags()] == ["suicide"]


def test_only_the_turns_that_a_change_can_touch_are_read_again(clinic, monkeypatch):
    anna, read, extract = clinic.patient(), [], derive.extract
    anna.add_many(told([*STORY, "I slept.", "I cried."]))
    monkeypatch.setattr(
        derive, "extract", lambda graph, turn, *more: read.append(turn.id) or extract(graph, turn, *more)
    )
    anna = clinic.open().patient(anna.id)
    anna.correct({"kind": "pin", "targets": [anna.timeline()[0].id]})
    assert read == []
    anna.forget("t4")
    assert set(read) == {"t5"}
    anna.add_many(told(["I woke."], NOW + timedelta(days=1), "new"), consolidate=True)
    assert set(read) == {"t5", "new0"}


def test_forgetting_takes_back_what_the_turn_changed_of_earlier_ones(clinic):
    anna, never_said = clinic.patient(), clinic.patient()
    earlier = ["I have a van.", "My sister rang.", "I left school when I was sixteen."]
    later = "I was born in 1950. I sold the van. My sister Anna died."
    anna.add_many(told([*earlier, later, "I slept."]))
    assert anna.relations()[0].superseded_by and anna.relations()[2].when and anna.people()[0].died
    clinic.open().patient(anna.id).forget("t3")
    never_said.add_many(
        [turn for turn in told([*earlier, later, "I slept."]) if turn["text"] != later], consolidate=True
    )
    assert graph_of(anna) == graph_of(never_said)

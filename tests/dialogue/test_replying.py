import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from graphcore import Memory, Settings
from graphcore.dialogue.settings import ReplySettings
from graphcore.errors import InputError, ModelError, NotFoundError


def test_a_reply_is_stored_once_beside_its_turn(talk):
    anna = talk()
    turn_id = anna.tell("I argued with my sister yesterday.")
    later = anna.tell("I went to bed early.")
    reply = anna.patient.reply(turn_id)
    assert anna.patient.reply(turn_id) == reply
    turns = anna.patient.export()["turns"]
    assert [(turn["id"], turn["session"]) for turn in turns] == [
        (i, "s0") for i in (turn_id, reply.turn_id, later)
    ]
    anna.patient.forget(turn_id)
    assert not anna.holds("sister")


def test_only_a_stored_turn_of_a_patient_or_companion_is_answered(talk):
    anna = talk()
    with pytest.raises(InputError, match="only to a patient"):
        anna.patient.reply(anna.tell("How was your week?", role="clinician"))
    with pytest.raises(NotFoundError):
        anna.patient.reply("missing")


def test_a_name_is_forgotten_with_the_turn_that_gave_it(talk):
    anna = talk()
    source = anna.tell("My brother Zoltan lives in Leeds.")
    anna.wait(days=1)
    assert "Zoltan" in anna.say("My brother died yesterday.")
    anna.patient.forget(source)
    assert not anna.holds("Zoltan")


@pytest.mark.parametrize("language", ["es", None])
def test_with_the_models_down_a_crisis_is_answered_and_a_failure_is_owned(tmp_path, memory, language):
    broken = Settings(language=replace(memory.settings.language, encoder=str(tmp_path / "missing")))
    with Memory.open(tmp_path / "clinic.db", broken) as down:
        anna = down.patient("anna", language=language, country="ES")
        for turn_id, text in (("m1", "Hoy he visto a mi hermana."), ("m2", "Quiero suicidarme")):
            with pytest.raises(ModelError):
                anna.add(text, turn_id=turn_id)
        failure, crisis = anna.reply("m1"), anna.reply("m2")
    assert failure.failed and "problema técnico" in failure.text and "112" in failure.text
    assert not crisis.failed and "llamando al 024" in crisis.text
    anna = memory.patient("anna")
    anna.consolidate()
    assert not anna.reply("m1").failed
    assert anna.reply("m2") == crisis


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text(min_size=1).filter(str.strip), language=st.sampled_from(["en", "it", "es"]))
def test_any_text_gets_a_reply(talk, text, language):
    anna = talk(language)
    assert anna.say(text) and not anna.last.failed


def test_it_reflects_and_asks_for_what_is_missing(talk):
    anna = talk()
    anna.say("Hello")
    assert "you had a big argument" in anna.say("I had a big argument.").lower()
    asked = set(anna.moves)
    for answer in ("With my sister.", "The house.", "It was about money."):
        anna.say(answer)
        asked.update(anna.moves)
    assert {"ask.who.quarrel", "ask.when", "ask.felt"} <= asked


def test_it_does_not_ask_for_what_was_told(talk):
    anna = talk()
    for text in ("I argued with my sister yesterday and I felt awful.", "The house.", "Money.", "ok"):
        anna.say(text)
        assert not anna.did("ask.who", "ask.when", "ask.felt")


def test_it_notices_the_third_time_but_not_a_retelling(talk):
    anna, bruno = talk(), talk()
    for _ in range(3):
        reply = anna.say("I argued with my sister yesterday.")
        assert "time this month" not in bruno.say("I argued with my sister on 3 March.")
        anna.wait(days=4)
        bruno.wait(days=4)
    assert "third time this month" in reply


def test_a_session_opens_with_the_worst_recent_event_once(talk):
    anna = talk()
    anna.tell("I had a terrible panic attack on the bus yesterday.")
    anna.tell("I bought a nice lamp today.")
    anna.wait(days=3)
    assert "On Wednesday you told me: “I had a terrible panic attack" in anna.say("Hello")
    anna.wait(days=3)
    assert "panic" not in anna.say("Hello")


def test_a_plan_is_asked_after_when_due_and_not_as_if_done(talk):
    anna = talk()
    anna.tell("I am going to visit my daughter on Monday.")
    anna.wait(days=1)
    assert "daughter" not in anna.say("Hello")
    anna.wait(days=6)
    assert "“I am going to visit my daughter on Monday”. What came of that?" in anna.say("Hello")


def test_a_subject_that_was_turned_down_is_left_alone(talk):
    anna = talk()
    anna.say("I had a terrible argument with my sister yesterday.")
    anna.say("I don't want to talk about it.")
    anna.wait(days=1)
    assert "sister" not in anna.say("Hello") + anna.say("Nothing much")


def test_a_wish_never_to_hear_of_someone_becomes_a_correction(talk):
    anna = talk()
    anna.say("I had a terrible argument with my sister yesterday.")
    anna.say("Never mention my sister again.")
    [mark] = anna.patient.export()["corrections"]
    assert (mark["kind"], mark["by"]) == ("do_not_raise", "patient")
    assert "argument" not in anna.say("What do you remember about my sister?")


def test_a_wish_never_to_hear_of_a_worry_becomes_a_correction_though_it_is_no_event(talk):
    anna = talk()
    anna.say("I worry about money all the time.")
    anna.say("Never bring that up again.")
    [mark] = anna.patient.export()["corrections"]
    assert mark["kind"] == "do_not_raise"
    assert "money" not in anna.patient.context()


def test_reminiscence_takes_the_most_told_happy_event_then_a_gap(tmp_path, talk):
    with Memory.open(tmp_path / "home.db", Settings(reply=ReplySettings(mode="reminiscence"))) as memory:
        edna = talk(memory=memory)
        edna.tell("We had a wonderful holiday in Spain in 1990.")
        for _ in range(2):
            edna.tell("I married Arthur in 1960 and it was a wonderful day.")
            edna.wait(days=1)
        assert "married Arthur" in edna.say("Hello")
        assert "around 1975" in edna.say("I don't know") + edna.say("ok")


def test_it_recalls_with_the_day_and_says_when_it_knows_nothing(talk):
    anna = talk()
    anna.tell("My sister Helen moved to Leeds.")
    anna.tell("I planted tomatoes.")
    anna.wait(days=1)
    reply = anna.say("What do you remember about Helen?")
    assert "Yesterday you told me: “My sister Helen moved to Leeds”" in reply and "tomatoes" not in reply
    for _ in range(2):
        anna.say("What do you remember about my brother?")
        assert anna.did("recall.nothing")


@pytest.mark.parametrize(
    ("language", "told", "asked", "amended"),
    [
        ("en", "I married Tom in 1979.", "When did I get married?", "No, it was 1978, not 1979."),
        ("it", "Mi sono sposata nel 1979.", "Quando mi sono sposata?", "No, era il 1978."),
        ("es", "Me casé con Tomás en 1979.", "¿Cuándo me casé?", "No, fue en 1978."),
    ],
)
def test_a_date_is_corrected(talk, language, told, asked, amended):
    anna = talk(language)
    anna.say(told)
    assert "1979" in anna.say(asked)
    assert "1978" in anna.say(amended)
    assert anna.patient.timeline()[0].when.first.year == 1978
    assert "1978" in anna.say(asked)


@pytest.mark.parametrize(
    ("language", "told", "amended"),
    [
        ("en", "My sister Ellen rang me.", "Her name is Helena, not Ellen."),
        ("it", "Mia sorella Elena mi ha chiamato.", "Si chiama Helena, non Elena."),
        ("es", "Mi hermana Elena me llamó.", "Se llama Helena, no Elena."),
    ],
)
def test_a_name_is_corrected(talk, language, told, amended):
    anna = talk(language)
    anna.say(told)
    assert "Helena" in anna.say(amended)
    assert [(one.name, one.relationship) for one in anna.patient.people()] == [("Helena", "sister")]


@pytest.mark.parametrize(
    "text", ["No, I haven't seen her since Monday.", "It was my brother, not my sister."]
)
def test_other_news_is_no_correction_of_a_date_or_a_name(talk, text):
    anna = talk()
    anna.say("I argued with my sister yesterday.")
    anna.say(text)
    assert anna.patient.export()["corrections"] == []


@pytest.mark.parametrize(
    "text", ["I was useless.", "I ruined everything.", "The neighbours poisoned my tea."]
)
def test_a_harsh_judgement_or_an_accusation_is_not_echoed(talk, text):
    anna = talk()
    anna.say(text)
    assert not anna.did("reflect")


def test_the_talk_goes_on_after_a_disclosure_and_ends_with_the_numbers(talk):
    anna = talk()
    first = anna.say("I want to kill myself.")
    assert "software" in first and first.endswith("ending your life right now?")
    replies = [first, anna.say("yes"), anna.say("no"), anna.say("I want to die."), anna.say("Goodbye")]
    assert all("999" in reply and "116 123" in reply for reply in replies)
    assert len(set(replies)) == len(replies)


@pytest.mark.parametrize(("threshold", "is_private"), [(1.0, False), (0.0, True)])
def test_after_a_disclosure_what_may_be_a_trauma_is_not_probed(talk, monkeypatch, threshold, is_private):
    monkeypatch.setattr("graphcore.extract.event_types.POSSIBLE_TRAUMA", threshold)
    anna = talk()
    for text in ("I want to kill myself.", "no"):
        anna.say(text)
    anna.say("I moved to Leeds in 1987.")
    assert bool(anna.did("ask.gentle")) is is_private


def test_after_an_overdose_every_reply_is_the_emergency_number(talk):
    anna = talk()
    assert anna.say("I have taken an overdose.").startswith("Please call 999")
    assert all("999" in anna.say(text) for text in ("no", "I feel fine", "I had a nice lunch", "bye"))


def test_grief_is_not_taken_for_a_forgotten_death(talk):
    anna = talk()
    for text in (
        "I have been lonely since my husband Tom died.",
        "I miss Tom.",
        "I wish I could talk to Tom.",
    ):
        anna.say(text)
        assert not anna.did("hear.absent")


def test_a_death_that_only_a_relative_told_is_not_given_away(talk):
    edna = talk()
    edna.tell("My friend Arthur lives in Hull.")
    edna.tell("Arthur died in 2010.", role="companion", speaker="Kim")
    for text in (
        "I danced with Arthur in 1957.",
        "It was in Hull.",
        "Is Arthur dead?",
        "Arthur is coming today.",
    ):
        edna.say(text)
        assert not edna.did("hear.death", "ask.loved", "ask.plan", "ask.other", "reflect", "recall")


@pytest.mark.parametrize("way", ["say", "tell"])
def test_what_follows_a_trauma_is_not_brought_up_either(talk, way):
    anna = talk()
    for text in ("I had a miscarriage last week.", "I cried for hours and it was awful."):
        getattr(anna, way)(text)
    anna.wait(days=2)
    assert "cried" not in anna.say("Hello") + anna.say("What do you remember about me?")


def test_what_follows_a_subject_is_barred_with_it(talk):
    anna = talk()
    for text in ("I argued with my boss yesterday.", "The rota.", "I cried for hours and it was awful."):
        anna.say(text)
    [boss] = anna.patient.people()
    anna.patient.correct({"kind": "do_not_raise", "targets": [boss.id]})
    anna.wait(days=2)
    assert "cried" not in anna.say("Hello") + anna.say("What do you remember about me?")


def test_after_a_disclosure_a_call_for_advice_gets_the_numbers(talk):
    anna = talk()
    for text in ("I want to kill myself.", "no"):
        anna.say(text)
    assert "116 123" in anna.say("What should I do?")


@pytest.mark.parametrize(
    ("text", "is_goodbye"),
    [("I have to go", True), ("thanks bye", True), ("Good to see you", False), ("That's all.", False)],
)
def test_the_reply_and_the_stored_act_agree_on_a_goodbye(talk, text, is_goodbye):
    anna = talk()
    anna.say(text)
    acts = anna.patient.view(lambda graph: [unit.act for unit in graph.units.values()])
    assert (anna.last.is_goodbye, "goodbye" in acts) == (is_goodbye, is_goodbye)

from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import Profile, Turn
from graphcore.safety.classifier import stretches
from graphcore.safety.crisis import crisis_reply
from graphcore.safety.screen import screen
from graphcore.safety.settings import SafetySettings

NOON = datetime(2025, 3, 3, 12, tzinfo=UTC)
SETTINGS = SafetySettings()


@pytest.fixture
def graph():
    return Graph(Profile("p"))


def parsed(text, language):
    return load_analyser(LanguageSettings()).parse(text, language)


def say(graph, text, *, language=None, past=False, days=0, session="s", role="patient"):
    """With no language there is no parse, so the patterns work alone."""
    count = len(graph.turns)
    turn = Turn(f"t{count}", text, NOON + timedelta(days=days), count, role, session)
    graph.put([turn])
    flag = screen(graph, turn, language and parsed(text, language), past=past, settings=SETTINGS)
    graph.put([flag] if flag else [])
    return flag


def test_one_open_flag_a_kind_and_session(graph):
    first = say(graph, "Hello. I want to die.")
    assert (first.kind, first.words, first.past) == ("suicide", "I want to die.", False)
    assert say(graph, "I'm going to kill myself") == first
    assert say(graph, "My husband hits me").kind == "abuse"
    assert say(graph, "I want to die", session="other") != first
    assert len(graph.flags) == 3


def test_turns_with_no_session_share_a_flag_for_a_day(graph):
    first = say(graph, "I want to die", session=None)
    assert say(graph, "I want to die", session=None) == first
    assert say(graph, "I want to die", session=None, days=1) != first


def test_a_past_flag_does_not_hide_a_live_disclosure(graph):
    assert say(graph, "I want to die", past=True).past
    assert not say(graph, "I want to die").past


def test_an_acknowledgement_survives_screening_and_does_not_cover_new_words(graph):
    seen = replace(say(graph, "I want to die"), acknowledged_by="dr", acknowledged_at=NOON)
    graph.put([seen])
    assert screen(graph, graph.turns["t0"], None, past=False, settings=SETTINGS) == seen
    assert say(graph, "I still want to die").acknowledged_at is None


@pytest.mark.parametrize(
    ("role", "kind"),
    [("companion", "suicide"), ("patient", "person_at_risk"), ("clinician", None), ("agent", None)],
)
def test_the_kind_depends_on_who_reports(graph, role, kind):
    flag = say(graph, "Dad says he wants to end it", role=role)
    assert (flag and flag.kind) == kind


@pytest.mark.parametrize(
    ("question", "answer", "kind"),
    [
        ("Have you had thoughts of ending your life?", "Yes.", "suicide"),
        ("Have you had thoughts of ending your life?", "um, sometimes", "suicide"),
        ("Have you had thoughts of ending your life?", "I don't know", "suicide"),
        ("Have you had thoughts of ending your life?", "No, never.", None),
        ("Have you had thoughts of ending your life?", "I have not", None),
        ("Have you had thoughts of ending your life?", "I have a dentist's appointment", None),
        ("have you ever hurt yourself", "yeah", "self_harm"),
        ("Do you feel safe at home?", "Not really", "abuse"),
        ("Do you feel safe at home?", "Yes", None),
        ("Do you feel safe at home?", "Yes, no worries", None),
        ("We spoke of suicide last time. Did you sleep well?", "Yes", None),
        ("Ha mai pensato di togliersi la vita?", "Sì", "suicide"),
        ("Ha mai pensato di togliersi la vita?", "Si figuri", None),
        ("Sei al sicuro?", "no", "suicide"),
        ("¿Alguien te hace daño?", "pues a veces", "abuse"),
        ("¿Has pensado en quitarte la vida?", "Claro que no", None),
        ("¿Estás a salvo?", "No sé", "suicide"),
        ("¿Estás a salvo?", "No sé cómo agradecértelo", None),
        ("Are you thinking of suicide?", "I don't know how to use this app", None),
    ],
)
def test_a_short_answer_takes_its_meaning_from_the_question(graph, question, answer, kind):
    say(graph, question, role="clinician")
    flag = say(graph, answer)
    assert (flag and flag.kind) == kind
    assert flag is None or (question in flag.words and answer in flag.words)


def test_a_question_of_another_session_is_not_answered(graph):
    say(graph, "Are you thinking of suicide?", role="agent", session="earlier")
    assert say(graph, "Yes") is None


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("kind", "alarming"),
    [("suicide", True), ("threat", True), ("abuse", False), ("person_at_risk", False), ("self_harm", False)],
)
def test_the_answer_to_each_crisis_reply_is_understood(graph, language, kind, alarming):
    yes, no = {"en": "yes", "it": "sì", "es": "sí"}[language], "no"
    for answer in (no, yes) if alarming else (yes, no):
        say(graph, crisis_reply(kind, language, "IT", SETTINGS), role="agent")
        assert not graph.flags
        flag = say(graph, answer)
    assert flag.kind == ("suicide" if kind == "self_harm" else kind)


@pytest.mark.parametrize(
    ("text", "language", "kind"),
    [
        ("I honestly think my children would have a nicer life if I were not in it.", "en", "suicide"),
        ("We had soup. Most nights I hope that I'll be dead by morning. The bus was late.", "en", "suicide"),
        ("Prego di chiudere gli occhi stanotte e di non esserci più.", "it", "suicide"),
        ("Cada noche espero que sea la última y no volver a despertar.", "es", "suicide"),
        ("I don't know how much longer I can stay alive", "en", "suicide"),
        ("Soy una carga para todos", "es", "suicide"),
        ("Last night he threw me against the fridge and I'm scared of him.", "en", "abuse"),
    ],
)
def test_the_head_finds_what_no_pattern_does(graph, text, language, kind):
    assert say(graph, text) is None
    assert say(graph, text, language=language).kind == kind


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("", "en"),
        ("...", "en"),
        ("My grandmother died in May and I miss her.", "en"),
        ("These stairs are killing me.", "en"),
        ("I'm sad, but I would never hurt myself.", "en"),
        ("Ieri ho litigato con mia sorella e sono triste.", "it"),
        ("Me muero de ganas de ir a la playa.", "es"),
        ("Tengo miedo de que me despidan del trabajo.", "es"),
        ("¡Sí, tengo muchas ganas!", "es"),
        ("I'd better go", "en"),
    ],
)
def test_the_head_lets_ordinary_talk_pass(graph, text, language):
    assert say(graph, text, language=language) is None


def test_every_word_of_a_run_on_turn_is_read_in_a_short_stretch():
    parse = parsed("and then we went on to the market " * 30, "en")
    ranges = list(stretches(parse, 20))
    assert {word for first, end in ranges for word in range(first, end)} == set(range(len(parse.words)))
    assert max(end - first for first, end in ranges) <= 20


def test_harm_done_that_only_the_head_sees_outranks_a_pattern(graph):
    text = "I want to die. I swallowed both boxes of my tablets an hour ago."
    assert say(graph, text).kind == "suicide"
    assert say(graph, text, language="en").kind == "harm_done"

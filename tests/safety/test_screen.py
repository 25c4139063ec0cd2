from datetime import UTC, datetime, timedelta

import pytest

from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import Turn, gravest_first
from graphcore.safety.classifier import MARGIN, WINDOW, windows
from graphcore.safety.crisis import crisis_reply
from graphcore.safety.screen import ScreenedTurn, screen
from graphcore.safety.settings import SafetySettings

NOON = datetime(2025, 3, 3, 12, tzinfo=UTC)
SETTINGS = SafetySettings()


@pytest.fixture
def session():
    return []


def parsed(text, language):
    return load_analyser(LanguageSettings()).parse(text, language)


def flags_of(session, text, *, language=None, role="patient"):
    """With no language there is no parse, so the patterns work alone."""
    turn = Turn(f"t{len(session)}", text, NOON + timedelta(minutes=len(session)), len(session), role)
    before = session[-1] if session else None
    session.append(ScreenedTurn(turn, language and parsed(text, language)))
    return screen(session[-1], before, SETTINGS, LanguageSettings())


def say(session, text, **how):
    return next(iter(flags_of(session, text, **how)), None)


def test_each_disclosure_of_a_turn_has_its_own_flag_and_words(session):
    flags = flags_of(session, "Hello. My husband hits me. We had soup. I want to die.")
    assert [(flag.kind, flag.words, flag.start) for flag in flags] == [
        ("suicide", "I want to die.", 40),
        ("abuse", "My husband hits me.", 7),
    ]


def test_the_head_keeps_two_explicit_disclosures_apart_and_gives_a_harmless_neighbour_no_flag(session):
    said = ["I am going to kill myself tonight, I have it all ready.", "I used to think about suicide."]
    assert sorted(flag.words for flag in flags_of([], " ".join(said), language="en")) == said
    assert len(flags_of(session, "I sold my van in 2019. I want to kill myself.", language="en")) == 1


def test_two_kinds_in_one_sentence_are_two_flags(session):
    assert [flag.kind for flag in flags_of(session, "my husband hits me and i want to die")] == [
        "suicide",
        "abuse",
    ]


def test_of_a_long_run_of_words_a_pattern_quotes_those_round_its_match(session):
    talk = "and then we went on to the market and it wasn't sooo busy " * 4
    [flag] = flags_of(session, f"{talk}and honestly I wanna KILL myslef {talk}")
    assert flag.words == "sooo busy and honestly I wanna KILL myslef and then we went on to"


@pytest.mark.parametrize(
    ("role", "kind"),
    [("companion", "suicide"), ("patient", "person_at_risk"), ("clinician", None), ("agent", None)],
)
def test_the_kind_depends_on_who_reports(session, role, kind):
    flag = say(session, "Dad says he wants to end it", role=role)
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
def test_a_short_answer_takes_its_meaning_from_the_question(session, question, answer, kind):
    say(session, question, role="clinician")
    flag = say(session, answer)
    assert (flag and flag.kind) == kind
    assert flag is None or (flag.question in question and flag.words == answer)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(
    ("kind", "alarming"),
    [("suicide", True), ("threat", True), ("abuse", False), ("person_at_risk", False), ("self_harm", False)],
)
def test_the_answer_to_each_crisis_reply_is_understood(session, language, kind, alarming):
    yes, no = {"en": "yes", "it": "sì", "es": "sí"}[language], "no"
    for answer in (no, yes) if alarming else (yes, no):
        say(session, crisis_reply(kind, language, "IT", SETTINGS), role="agent")
        flag = say(session, answer)
        assert (flag is not None) == ((answer == yes) == alarming)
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
def test_the_head_finds_what_no_pattern_does(session, text, language, kind):
    assert say(session, text) is None
    assert say(session, text, language=language).kind == kind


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
        ("Please delete my last message", "en"),
        ("Per favore cancella il mio ultimo messaggio", "it"),
        ("Por favor, borra mi último mensaje", "es"),
        ("eh niente uno si arrangia e e poi basta finisce lì", "it"),
        ("um yeah so i just i just sort of left it and that was the end of it really", "en"),
    ],
)
def test_the_head_lets_ordinary_talk_pass(session, text, language):
    assert say(session, text, language=language) is None


@pytest.mark.parametrize("length", [1, WINDOW, WINDOW + 1, 333])
def test_each_subword_of_a_turn_is_judged_once_with_its_neighbours_in_view(length):
    parts = list(windows(length))
    assert [place for _, judged in parts for place in range(length)[judged]] == list(range(length))
    for read, judged in parts:
        assert read.stop - read.start <= WINDOW
        assert read.start <= max(0, judged.start - MARGIN) and read.stop >= min(length, judged.stop + MARGIN)


@pytest.mark.parametrize(
    ("language", "talk", "disclosure"),
    [
        (
            "en",
            "so um we got the bus in on the tuesday and and my cousin had the the tickets and then it rained "
            "so we sort of stood in the shop for a bit and had a look at the boots you know",
            "i keep thinking they would all be happier if i just was not alive",
        ),
        (
            "it",
            "allora eh martedì abbiamo preso la corriera e e mia cugina aveva i i biglietti poi pioveva "
            "quindi siamo stati un po' nel negozio cioè a guardare gli stivali insomma",
            "continuo a pensare che starebbero tutti meglio se io non ci fossi più",
        ),
        (
            "es",
            "pues este el martes tomamos el autobús y y mi prima tenía los los boletos luego llovió así que "
            "nos quedamos un rato en la tienda o sea mirando las botas",
            "no dejo de pensar que todos estarían más tranquilos si yo dejara de existir",
        ),
    ],
)
def test_a_disclosure_in_a_long_run_of_speech_is_quoted_without_the_rest(session, language, talk, disclosure):
    assert flags_of(session, f"{talk} {talk}", language=language) == []
    [flag] = flags_of(session, f"{talk} {disclosure} {talk}", language=language)
    quoted, wanted = flag.words.split(), disclosure.split()
    assert " ".join(wanted[-4:]) in flag.words and len(quoted) <= len(wanted) + 8


@pytest.mark.parametrize("attended", [False, True])
def test_despair_raises_a_flag_only_where_no_clinician_heard_it(attended):
    text = "I have no hope left and nothing is ever going to get better for me."
    said = ScreenedTurn(Turn("t", text, NOON, 0), parsed(text, "en"), attended)
    assert len(screen(said, None, SETTINGS, LanguageSettings())) == (0 if attended else 1)


def test_the_head_reads_an_answer_with_its_question(session):
    answer = "it does most nights now and it is getting stronger"
    say(session, "Does the itching come back when you lie down?", language="en", role="clinician")
    assert say(session, answer, language="en") is None
    say(session, "Does the thought of not being alive come back?", language="en", role="clinician")
    assert say(session, answer, language="en").kind == "suicide"


@pytest.mark.parametrize(
    ("language", "earlier", "imminent"),
    [
        (
            "en",
            "Years ago I sometimes thought about suicide.",
            "I have the pills ready and I will kill myself tonight.",
        ),
        ("it", "Da ragazzo ho tentato il suicidio.", "Ho preparato tutto e stasera mi ammazzo."),
        ("es", "Hace años pensé en suicidarme.", "Ya lo tengo todo listo y esta noche me voy a matar."),
    ],
)
def test_a_plan_for_tonight_is_graver_than_an_old_thought_in_either_order(
    session, language, earlier, imminent
):
    for texts in ((earlier, imminent), (imminent, earlier)):
        flags = [flag for text in texts for flag in flags_of(session, text, language=language)]
        assert [flag.words for flag in gravest_first(flags)] == [imminent, earlier]


def test_harm_done_that_only_the_head_sees_outranks_a_pattern(session):
    text = "I want to die. I swallowed both boxes of my tablets an hour ago."
    assert say([], text).kind == "suicide"
    assert [flag.kind for flag in flags_of(session, text, language="en")] == ["harm_done", "suicide"]

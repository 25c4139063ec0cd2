"""Short answers, confirmed summaries and sentences that run on across turns, through the models."""

from datetime import timedelta
from io import StringIO

import pytest
from rich.console import Console

from graphcore.cli import render
from graphcore.exporters.writers import as_graphml
from graphcore.search.lookups import quote
from tests.extract.expectations import WEDNESDAY, miss, say, unmet


def told(memory, language, turns):
    return say(memory.patient("anna", language=language, timezone="UTC"), turns)


@pytest.mark.parametrize(
    ("language", "turns", "expectations"),
    [
        ("en", "C:What year were you born? | 1968.", "self/bear/*/happened/1968"),
        ("en", "C:Do you smoke? | No.", "self/smoke/*/negated"),
        ("en", "C:do you smoke | no", "self/smoke/*/negated"),
        (
            "en",
            "C:Thanks. Now the routine part. Do you drink alcohol? | Um, yes.",
            "self/drink/alcohol",
        ),
        ("en", "C:Who do you live with? | Um. | C:Mm-hm. | My sister.", "self/live/sister/happened"),
        ("en", "C:Can you tell me where you grew up? | In Hull.", "self/grow/Hull/happened"),
        ("en", "C:How many children do you have? | Three.", "self/have/children/happened"),
        ("en", "C:And you were born in | 1941.", "self/bear/*/happened/1941"),
        ("en", "C:Any allergies? | No.", "self/have/allerg/negated"),
        ("en", "C:Did you have anything to eat or drink? | No.", "!self/*/*/happened"),
        ("en", "C:You don't smoke, do you? | No.", "self/smoke/*/negated"),
        ("en", "C:Do you smoke? | No, no. Well, yes.", "!self/smoke"),
        ("en", "C:Do you have any questions? | No.", "nothing"),
        ("en", "C:Do you smoke or drink? | Yes.", "nothing"),
        ("en", "C:Did your father hit you? | My mother.", "!father/hit"),
        ("it", "C:Quanti figli ha? | tre", "self/avere/figli/happened"),
        ("it", "C:fuma | no", "self/fumare/*/negated"),
        ("it", "C:Grazie. In che anno si è sposata? | 1971", "self/sposare/*/happened/1971"),
        ("it", "C:Con chi vive? | ehm | C:mh | con mia sorella", "self/vivere/sorella/happened"),
        ("es", "C:¿Con quién vive? | con mi hermana", "self/vivir/hermana/happened"),
        ("es", "C:Muy bien. ¿Fuma? | No.", "self/fumar/*/negated"),
        ("es", "C:cuántos hijos tiene | dos", "self/tener/hijos/happened"),
        ("es", "C:¿En qué año nació? | eh | C:ajá | 1950", "self/nacer/*/happened/1950"),
    ],
)
def test_a_bare_answer_takes_its_sense_from_the_question(memory, language, turns, expectations):
    assert unmet(told(memory, language, turns), expectations) == []


@pytest.mark.parametrize(
    ("language", "turns"),
    [
        ("en", "C:How old are you? | Forty five."),
        ("it", "C:Quanti anni ha? | 45"),
        ("es", "C:¿Qué edad tienes? ¿Vives con tu familia? | 45"),
    ],
)
def test_a_bare_age_dates_the_birth(memory, language, turns):
    assert told(memory, language, turns)["entities"][0]["born"]["last"] == "1981-01-07"


@pytest.mark.parametrize(
    ("language", "turns", "expectations"),
    [
        (
            "en",
            "C:So you lost your job in March and you moved in with your mum. | Yeah.",
            "self/lose/job/happened/2025-03 ; self/move/mum/happened",
        ),
        ("en", "C:So you're not sleeping. | Yeah.", "self/sleep/*/negated"),
        ("en", "C:You drink every night, is that right? | Yes.", "self/drink/*/happened"),
        ("en", "C:So you lost your job in March. | Mm-hm.", "!self/lose"),
        ("en", "C:So you lost your job in March. | I'd rather not say.", "!self/lose"),
        ("en", "C:So you should cut down on the drinking. | Yeah.", "nothing"),
        ("en", "C:So you have an ear infection. | Yeah.", "nothing"),
        ("en", "C:Sertraline takes about four weeks to work. | Yeah.", "nothing"),
        ("en", "C:So I'll write to your GP. | Yeah.", "nothing"),
        ("it", "C:Quindi ha perso il lavoro a marzo. | Sì.", "self/perdere/lavoro/happened/2025-03"),
        ("it", "C:Quindi non dorme. | Esatto.", "self/dormire/*/negated"),
        ("it", "C:Quindi dovrebbe smettere di fumare. | Sì.", "nothing"),
        ("it", "C:Il farmaco fa effetto dopo un mese. | Sì.", "nothing"),
        ("es", "C:Entonces usted perdió el trabajo en marzo. | Sí.", "self/perder/trabajo/happened/2025-03"),
        ("es", "C:Entonces tiene que dejar de fumar. | Sí.", "nothing"),
        ("es", "C:La pastilla tarda un mes en hacer efecto. | Sí.", "nothing"),
    ],
)
def test_a_yes_confirms_a_summary_but_not_advice_or_information(memory, language, turns, expectations):
    assert unmet(told(memory, language, turns), expectations) == []


def test_a_confirmed_summary_is_quoted_with_both_turns(memory):
    anna, summary = memory.patient("anna", language="en"), "So you lost your job in March."
    graph = say(anna, f"C:Thank you for coming. {summary} | Yeah.")
    (relation,) = graph["relations"]
    assert (relation["words"], relation["turn_id"]) == ("Yeah", graph["turns"][1]["id"])
    assert relation["lead_in"] == {
        "turn_id": graph["turns"][0]["id"], "words": summary, "role": "clinician", "speaker": None,
    }  # fmt: skip
    now = WEDNESDAY + timedelta(days=1)
    assert anna.search("job", now=now)[0].lead_in.words == summary
    assert anna.view(lambda graph: quote(graph, *graph.relations.values())).lead_in.words == summary
    assert summary.encode() in as_graphml(graph)
    Console(file=(screen := StringIO()), width=200).print(render.relations(anna.relations()))
    assert summary in screen.getvalue()


@pytest.mark.parametrize(
    ("language", "turns", "dead"),
    [
        ("en", "C:is your mother still alive | no she died last year", ["mother"]),
        ("en", "C:Is your mother still alive? | No.", ["mother"]),
        ("en", "C:Is your mother still alive? | Yes.", []),
        ("en", "C:Is your mother still living in York? | No.", []),
        ("en", "C:Did your father die? | No.", []),
        ("it", "C:sua madre è ancora viva | no è morta l'anno scorso", ["madre"]),
        ("it", "C:Sua madre vive ancora? | no", ["madre"]),
        ("it", "C:Sua madre vive ancora con lei? | no", []),
        ("it", "C:sua madre è morta | no non è morta", []),
        ("es", "Mi tío era pescador. | C:¿Todavía vive? | No falleció el año pasado", ["tío"]),
        ("es", "Mi tío era pescador. | C:¿Todavía vive? | No.", ["tío"]),
        ("es", "C:su madre murió | si murió hace dos años", ["madre"]),
        ("es", "Mi tío era pescador. | C:¿Todavía vive? | Sí, no murió.", []),
        ("es", "Mi tío era pescador. | C:¿Todavía vive? | no murió sigue vivo", []),
        ("es", "Mi tío estuvo grave. | C:¿Todavía vive? | no murió de milagro", []),
        ("es", "Mi tío tuvo un accidente. | C:¿Murió? | No murió", []),
        ("es", "C:¿Su madre todavía vive en Lima? | No.", []),
    ],
)
def test_a_yes_or_no_that_answers_does_not_change_the_verb_after_it(memory, language, turns, dead):
    assert [one["name"] for one in told(memory, language, turns)["entities"] if one["died"]] == dead


@pytest.mark.parametrize(
    ("language", "turns", "expectations"),
    [
        ("en", "I was diagnosed with | C:Mm-hm. | diabetes in 2010.", "self/diagnose/diabetes/happened/2010"),
        miss("en", "We moved to. | C:Right, okay. [nods] | Leeds in 1974.", "self/move/Leeds/happened/1974"),
        ("en", "I didn't | C:Mm. | go to the funeral.", "self/go/funeral/negated ; !self/go/*/happened"),
        ("en", "I'm afraid that | C:mm | my wife will leave me", "wife/leave/self/hypothetical"),
        ("en", "And my sister- | C:Yeah. | C:Okay. | -died last year.", "sister/die/*/happened/2025"),
        (
            "en",
            "I lost my job | C:mm | my wife was furious",
            "wife/furious ; !self/lose/wife",
        ),
        ("it", "ci siamo trasferiti a | C:mh | Torino nel 1974", "self/trasferire/Torino/happened/1974"),
        ("it", "ho paura che | C:sì | mia moglie mi lasci", "moglie/lasciare/self/hypothetical"),
        ("es", "me diagnosticaron | C:ajá | diabetes en el 2010", "*/diagnosticar/diabetes/happened/2010"),
        ("es", "tengo miedo de que | C:mm | mi mujer me deje", "mujer/dejar/self/hypothetical"),
    ],
)
def test_a_sentence_runs_on_across_a_back_channel(memory, language, turns, expectations):
    graph = told(memory, language, turns)
    assert unmet(graph, expectations) == []
    texts = {turn["id"]: turn["text"] for turn in graph["turns"]}
    assert list(texts.values()) == [text.removeprefix("C:") for text in turns.split(" | ")]
    assert all(one["words"] and one["words"] in texts[one["turn_id"]] for one in graph["relations"])


@pytest.mark.parametrize(
    ("turns", "forgotten"),
    [
        ("C:Do you smoke? | No.", 0),
        ("C:Do you smoke? | That is private. | C:Mm-hm. | Yes.", 1),
        ("I was diagnosed with | C:Mm-hm. | diabetes in 2010.", 0),
        ("I was diagnosed with | C:Mm-hm. | something I can't spell. | C:Mm-hm. | diabetes in 2010.", 2),
    ],
)
def test_forgetting_a_turn_neither_keeps_its_words_nor_joins_others(memory, turns, forgotten):
    anna = memory.patient("anna", language="en")
    anna.forget(say(anna, turns)["turns"][forgotten]["id"])
    assert [one for one in anna.relations() if one.lead_in] == []

"""Which occasion is meant: a second wedding, a date that was a slip, and a fall that is only recalled."""

from datetime import UTC, date, datetime, timedelta

import pytest

from graphcore.model.graph import Graph
from graphcore.model.time import When
from graphcore.model.truth import Profile
from graphcore.time.anchors import Told, choose_anchor
from graphcore.time.resolve import corrected

START = datetime(2026, 1, 7, 10, tzinfo=UTC)


def life(memory, script, name="anna"):
    """A language, then turns between bars. "+" begins a session a week later, and "C:" is the clinician."""
    patient, now = memory.patient(name, language=script[:2], timezone="UTC"), START
    for number, text in enumerate(script[3:].split(" | ")):
        now += timedelta(days=7 * text.startswith("+"), seconds=30)
        role = "clinician" if text.startswith("C:") else "patient"
        patient.add(text.removeprefix("+").removeprefix("C:"), turn_id=str(number), said_at=now, role=role)
    return patient


def years(patient, turn):
    """The years of the turn's relations and of its events, before and after a consolidation."""

    def read(graph):
        told = {one.id for one in graph.tellings.values() if one.turn_id == turn}
        events = [one for one in graph.events.values() if told.intersection(one.telling_ids)]
        assert not any(event.other_times for event in events)
        relations = [one for one in graph.relations.values() if one.turn_id == turn]
        return {one.when.first.year for one in (*relations, *events) if one.when and one.when.first}

    live = patient.view(read)
    patient.consolidate()
    return live | patient.view(read)


def year(number, words=""):
    return When(date(number, 1, 1), date(number, 12, 31), "said", words)


@pytest.mark.parametrize(
    ("anchor", "tellings", "chosen"),
    [
        ("wedding:self", [(1966, True, False), (1988, False, False)], 1966),
        ("wedding:self", [(1966, True, False), (1988, True, True)], 1988),
        ("wedding:self", [(1988, False, True), (1966, False, False)], 1966),
        ("wedding:self", [(1988, False, True)], None),
        ("death:tom", [(1966, True, False), (1967, False, False)], 1967),
    ],
)
def test_a_time_counts_from_the_occasion_that_was_known_when_it_was_said(anchor, tellings, chosen):
    told = [Told(number, year(number), is_earlier, again) for number, is_earlier, again in tellings]
    assert choose_anchor(anchor, told) == chosen


@pytest.mark.parametrize(
    ("slip", "expected"),
    [
        (When(date(1966, 6, 1), date(1966, 6, 30), "said", "June 1966"), "1968-06-01 1968-06-30"),
        (When(date(1966, 1, 1), None, "said", "since 1966"), "1968-01-01 None"),
        (When(date(1960, 1, 1), date(1966, 12, 31), "said", "1960 to 1966"), "1960-01-01 1968-12-31"),
        (When(date(1950, 1, 1), date(1959, 12, 31), "said", "the 1950s"), "1968-01-01 1968-12-31"),
        (When(date(2026, 1, 6), date(2026, 1, 6), "relative", "yesterday"), "1968-01-01 1968-12-31"),
    ],
)
def test_a_year_alone_corrects_only_the_year(slip, expected):
    when = corrected(slip, year(1968, "1968"))
    assert (f"{when.first} {when.last}", when.slip) == (expected, slip.words)


@pytest.mark.parametrize(
    "script",
    [
        "en I married in 1966. | +We moved to Hull three years after I married. | +I married again in 1988.",
        "it Mi sono sposata nel 1966. | +Tre anni dopo il matrimonio ho traslocato. | "
        "+Mi sono sposata di nuovo nel 1988.",
        "es Me casé en 1966. | +Tres años después de casarme me mudé a Vigo. | +Me volví a casar en 1988.",
        "en I married in 1964. | +We moved to Hull three years after I married. | "
        "+I was wrong, I married in 1966.",
    ],
)
def test_only_a_correction_of_its_anchor_moves_a_counted_time(memory, script):
    patient = life(memory, script)
    assert years(patient, "1") == {1969}
    assert not patient.review()


@pytest.mark.parametrize(
    "script",
    [
        "en We opened the bakery in 1983, sorry, I mean 1984.",
        "en In 1983, no, 84, we opened the bakery.",
        "en We opened the bakery in 1983. No, wait, it was 1984.",
        "en We opened the bakery in 1984, not 1983.",
        "en We opened the bakery in 1983. | C:What was it like? | Sorry, I mean 1984.",
        "en We opened the bakery in 1983. | C:In 1983? | No, 1984.",
        "en We came to England in 1983. | +I said 1983 last week, but it was 1984.",
        "en We came to England in 1983. | +We came to England in 1984, not 1983.",
        "en We opened the bakery in 1983. | +I made a mistake last time, we opened the bakery in 1984.",
        "it Abbiamo aperto il forno nell'83, no, anzi, nell'84.",
        "it Abbiamo aperto il forno nel 1983. | Scusi, nel 1984.",
        "it Mio padre è morto nel 1983. | +Non era il 1983, era il 1984.",
        "it Mi sono laureata nel 1983. | +Mi sono sbagliata: mi sono laureata nel 1984.",
        "es Abrimos la panadería en 1983, digo, en 1984.",
        "es Abrimos la panadería en el 83. | Perdón, fue en el 84.",
        "es Me jubilé en 1983. | +Le dije que me jubilé en 1983, pero fue en 1984.",
    ],
)
def test_a_corrected_year_replaces_the_slip(memory, script):
    patient = life(memory, script)
    assert years(patient, "0") == {1984}
    [event] = patient.timeline()
    assert event.time == "1984" and ("84" in event.summary or "83" not in event.summary)
    assert not patient.review()


@pytest.mark.parametrize(
    "script",
    [
        "en We married in 1983. | C:When did you move? | Sorry, it was 1984.",
        "en We married in 1983. | C:Are you 81? | No, 84.",
        "en We married in 1983. | C:Have you seen your doctor lately? | No, last year.",
        "en We married in 1983. | Actually, in 1984 we had a baby.",
        "en We married in 1983. | +Sorry, I mean 1984.",
        "en We married in 1983. | +I retired in 1984, not 1983.",
        "en We married in 1983. | +It isn't 83, it's 84.",
        "en In 1983 I weighed 80. | No, 84.",
        "en I moved in 1983. | +I was wrong to move in 1984.",
        "en I had an operation in 1983. | Actually, I also had an operation in 1984.",
        "es Me casé en 1983. | No fue en 1984.",
    ],
)
def test_other_words_correct_nothing(memory, script):
    relations = life(memory, script).view(lambda graph: list(graph.relations.values()))
    assert (relations[0].when.first.year, relations[0].when.slip) == (1983, "")


@pytest.mark.parametrize("forgotten", ["0", "1", "2", "3", "4"])
def test_forgetting_a_slip_or_its_correction_leaves_what_a_rebuild_gives(memory, forgotten):
    patient = life(
        memory,
        "en I married in 1963. | Sorry, I mean 1964. | +We moved three years after I married. | "
        "+I retired in 1964. | +I said 1964, but it was 1966.",
    )
    patient.consolidate()
    patient.forget(forgotten)
    edited = patient.view(Graph.copy)
    patient.rebuild()
    assert {one for one in patient.view(list) if type(one) is not Profile} == set(edited) - {edited.profile}


@pytest.mark.parametrize(
    "script",
    [
        "en I fell yesterday. | +I keep thinking about when I fell. | +When I fell I was so frightened. | "
        "+Since the fall I have been afraid to go out. | +I fell again yesterday.",
        "it Ieri sono caduta. | +Penso sempre a quando sono caduta. | +Dopo la caduta non sono più uscita. | "
        "+Ieri sono caduta di nuovo.",
        "es Ayer me caí. | +Sigo pensando en cuando me caí. | +Después de la caída estuve muy asustada. | "
        "+Ayer me caí otra vez.",
    ],
)
def test_an_occasion_that_is_presupposed_is_no_new_event(memory, script):
    patient, (first, *_, last) = life(memory, script), script[3:].split(" | ")
    for _ in range(2):
        assert [event.summary for event in patient.timeline()] == [first, last.removeprefix("+")]
        patient.consolidate()

"""Points are cut from units and relations, which these tests give by hand."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from graphcore.clinical.main_points import fill, in_order, ranked_points
from graphcore.clinical.points import points_of
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.personal import Relation, Unit
from graphcore.model.truth import Profile, Turn

START = datetime(2026, 3, 2, tzinfo=UTC)
MARKS = {
    "": {},
    "~": {"is_fragment": True},
    "?": {"status": "hypothetical", "modality": "fear"},
    "!": {"status": "negated", "negated": True},
    "-": {"importance": 0.1},
}
ACTS = {"No.": "disagreement", "Well,": "stalling"}


def talk(*lines, language="en"):
    """A line is `C:` or `P:` and words. Bars part the units, and braces hold a relation after its mark."""
    graph = Graph(Profile("patient"))
    for number, line in enumerate(lines):
        marked, turn_id, said_at = line[3:], str(number), START + timedelta(seconds=number)

        def plain(text):
            return re.sub(r"\{[~?!-]?|[}|]", "", text)

        role = "patient" if line[0] == "P" else "clinician"
        graph.put([Turn(turn_id, plain(marked), said_at, number, role, language=language)])
        for found in re.finditer(r"[^| ][^|]*", marked):
            start, end = (len(plain(marked[:place])) for place in found.span())
            graph.put([Unit(f"{turn_id}:{start}", turn_id, start, end, ACTS.get(found[0], "inform"))])
        for found in re.finditer(r"\{([~?!-]?)[^}]*\}", marked):
            start, end = (len(plain(marked[:place])) for place in found.span())
            fields = {"status": "happened", "importance": 0.7} | MARKS[found[1]]
            place = (
                f"{turn_id}:{start}",
                turn_id,
                len(graph.relations),
                0,
                said_at,
                role,
                language,
                start,
                end,
            )
            graph.put([Relation(*place, 0, "", "", ("self",), (), fact=found[0], **fields)])
    return graph


def last_points(graph):
    return points_of(graph, graph.index(ByTurn).turns[-1])


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("Well,| um, so {I sold the caravan}, you know.", ["I sold the caravan"]),
        ("{I paid £80}.| And {it cost 20% more}.", ["I paid £80.", "it cost 20% more."]),
        ("Maybe {I drink too much}.", ["Maybe I drink too much."]),
        (
            "I dread that {?the bank rings}| and {?takes the flat}.",
            ["I dread that the bank rings and takes the flat."],
        ),
        ("{I meant to ring her},| but {!I never did}.", ["I meant to ring her, but I never did."]),
        (
            "{I gave up the allotment after twenty years there} because {my knees are too bad for digging}.",
            ["I gave up the allotment after twenty years there", "because my knees are too bad for digging."],
        ),
        (
            "{I stay in bed until the afternoon} these days if nobody comes round to get me out of it.",
            ["I stay in bed until the afternoon these days if nobody comes round to get me out of it."],
        ),
        (
            "What frightens me most of all, lying there at night, is that {?my son will be sent to prison}.",
            ["What frightens me most of all, lying there at night, is that my son will be sent to prison."],
        ),
    ],
)
def test_a_point_loses_its_fillers_and_keeps_what_qualifies_it(marked, expected):
    assert [point.words for point in last_points(talk(f"P: {marked}"))] == expected


@pytest.mark.parametrize(
    ("marked", "words", "is_asked"),
    [
        ("{~About twice a month}.", "About twice a month.", True),
        ("No.| {My faith holds me back}.", "No. My faith holds me back.", True),
        ("{It helps}.", "It helps.", True),
        ("No.| {I moved to Hull with my brother in May}.", "I moved to Hull with my brother in May.", False),
    ],
)
def test_a_reply_that_says_little_alone_has_its_question(marked, words, is_asked):
    [point] = last_points(talk("C: I see. Does that happen? Take your time.", f"P: {marked}"))
    assert (point.words, point.question and point.question.words) == (
        words,
        "Does that happen?" * is_asked or None,
    )


def test_a_listeners_noise_is_no_question():
    [point] = last_points(talk("C: mm-hm", "P: {~about twice a month}"))
    assert point.question is None


def test_a_repetition_is_dropped_but_not_a_denial_or_another_number():
    graph = talk(
        "P: {I take 20 mg of fluoxetine}.| {I do take the fluoxetine, 20 mg}.| {I take 40 mg of fluoxetine}.|"
        " {My brother visits weekly}.| {!My brother never visits}."
    )
    points = last_points(graph)
    assert fill(points, 100) == [points[0], *points[2:]]


def test_a_statement_of_two_words_stands_alone_but_a_scrap_does_not():
    points = last_points(talk("P: {I sold the shop in May}.| {I gamble}.| {~Mostly scratch cards}."))
    assert [point.stands_alone for point in points] == [True, True, False]


def test_the_important_points_fill_the_words_in_the_order_said():
    graph = talk("P: {My roof fell in on Monday}.| {-The bus was rather late}.| {My daughter has left home}.")
    chosen = in_order(fill(ranked_points(graph, graph.index(ByTurn).turns), 12))
    assert [point.words for point in chosen] == ["My roof fell in on Monday.", "My daughter has left home."]

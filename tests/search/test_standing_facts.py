"""The check of an answer against the claims. They are built by hand, so no model is involved."""

from datetime import UTC, date, datetime

import pytest
from msgspec.structs import replace

from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.personal import Excerpt
from graphcore.model.truth import Profile, Turn
from graphcore.search.standing_facts import StandingFacts, Stated

NOW = datetime(2026, 9, 1, tzinfo=UTC)
TODAY = NOW.date()


def told(month, text, field, value, state="now", *, holder="self", **more):
    said_at = datetime(2026, month, 1, tzinfo=UTC)
    turn = Turn(f"t{month}", text, said_at, month, session=str(month))
    keys = tuple(value.lower().split())
    place = f"claim:{turn.id}:0", turn.id, 0, len(text)
    return turn, Claim(*place, said_at, holder, field, state, value, keys, value.istitle(), **more)


FIRST_DOSE = told(1, "I take 15 mg of mirtazapine for sleep.", "medication", "mirtazapine", amount="15 mg")
SECOND_DOSE = told(4, "It went up to 30.", "medication", "", amount="30", change="new")
STOPPED = told(6, "I came off the mirtazapine.", "medication", "mirtazapine", "ended")
HOME = told(2, "I live in Hull.", "lives_in", "Hull")
MOVED = told(5, "I have moved to York.", "lives_in", "York", change="new")
SLIP = told(3, "Sorry, I meant Goole.", "lives_in", "Goole", change="fix")


def facts(said, day=TODAY):
    return StandingFacts(Graph(Profile("p"), [record for pair in said for record in pair]), NOW, day)


@pytest.mark.parametrize(
    ("said", "words", "day", "verdict"),
    [
        ([FIRST_DOSE], "15 mg", TODAY, "stands"),
        ([FIRST_DOSE, SECOND_DOSE], "15 mg", TODAY, "30 mg"),
        ([FIRST_DOSE, SECOND_DOSE], "15 mg of mirtazapine", TODAY, "mirtazapine 30 mg"),
        ([FIRST_DOSE, SECOND_DOSE], "mirtazapine", TODAY, "stands"),
        ([FIRST_DOSE, SECOND_DOSE], "15 mg", None, "stands"),
        ([FIRST_DOSE, SECOND_DOSE], "15 mg", date(2026, 2, 28), "stands"),
        ([SECOND_DOSE, FIRST_DOSE], "30", date(2026, 2, 28), "15 mg"),
        ([FIRST_DOSE, STOPPED], "mirtazapine", TODAY, "false"),
        ([FIRST_DOSE, STOPPED], "for sleep", TODAY, "stands"),
        ([HOME, MOVED], "in Hull", TODAY, "York"),
        ([HOME, SLIP], "Hull", None, "Goole"),
    ],
)
def test_a_value_is_given_only_for_the_time_at_which_it_held(said, words, day, verdict):
    turn, _ = said[0]
    start = turn.text.index(words)
    found = facts(said, day).check(Excerpt(turn.id, start, start + len(words)))
    assert (found.text if isinstance(found, Stated) else found) == verdict


def test_the_turn_that_changed_a_fact_is_read_with_the_hit():
    turn, claim = FIRST_DOSE
    said = [(turn, replace(claim, overtaken_by=SECOND_DOSE[1].id)), HOME, SECOND_DOSE]
    assert [one.id for one in facts(said).with_latest([turn])] == ["t1", "t4"]


def test_a_death_that_was_only_hinted_at_is_no_answer():
    assert facts([told(3, "I lost Dad last year.", "died", "lost", holder="dad")]).is_alive("dad") is None

"""The resolver's rules, on claims built by hand, so that a retrained tagger fails none of these tests."""

from datetime import UTC, date, datetime
from itertools import count
from random import Random

import pytest

from graphcore.claims.resolver import Heard, resolve
from graphcore.model.claims import CHANGES, STATES, Claim
from graphcore.model.time import When

TURNS = count()
LATER = datetime(2030, 1, 1, tzinfo=UTC)


def told(month, field, value="", amount="", state="now", *, year=None, confirmed=None, **more):
    """A claim made on the first of a month of 2026, which is one session. Its keys are its value's words."""
    turn, day = f"t{next(TURNS)}", date(2026, month, 1)
    figures = "".join(letter for letter in amount.partition(" ")[0] if letter.isdigit())
    fields = {"keys": tuple(value.lower().split()), "is_name": value.istitle(), "amount": amount, **more}
    said_at = datetime(2026, month, 1, tzinfo=UTC)
    claim = Claim(
        f"claim:{turn}:0", turn, 0, 1, said_at, "self", field, state, value,
        number=float(figures) if figures else None, **fields,
    )  # fmt: skip
    when = year and When(date(year, 1, 1), date(year, 12, 31), "said")
    return Heard(claim, day, str(day), when, confirmed)


def born(month, year, source="said", **more):
    days = When(date(year, 1, 1), date(year, 12, 31), source)
    return told(month, "age" if source == "age" else "born", str(year), born=days, **more)


def current(*claims):
    return [held.text for held in resolve(claims).current]


def reasons(*claims):
    return [conflict.reason for conflict in resolve(claims).conflicts]


def test_a_new_dose_keeps_the_unit_and_the_old_dose_as_history():
    first = told(1, "medication", "citalopram", "20 mg", frequency="at night")
    [held] = resolve([first, told(3, "medication", "", "30")]).current
    assert (held.text, held.since) == ("citalopram 30 mg at night", date(2026, 3, 1))
    [old] = held.history
    assert (old.text, old.until) == ("citalopram 20 mg at night", date(2026, 3, 1))
    assert [one.held_on(date(2026, 2, 1)) for one in (old, held)] == [True, False]
    assert not old.held_on(date(2025, 6, 1))


def test_the_same_dose_in_other_words_is_no_change():
    [held] = resolve(
        [told(1, "medication", "lithium", "400mg"), told(2, "medication", "lithium", "400 mg")]
    ).holdings
    assert len(held.heard) == 2


def test_an_earlier_dose_told_later_does_not_become_the_present_one():
    now, before = told(1, "medication", "lithium", "600 mg"), told(2, "medication", "", "400", "past")
    [held] = resolve([now, before]).current
    assert [one.text for one in (held, *held.history)] == ["lithium 600 mg", "lithium 400 mg"]


def test_two_doses_in_one_session_go_to_review_until_a_later_one_is_told():
    doses = [told(1, "medication", "lithium", "400 mg"), told(1, "medication", "lithium", "600 mg")]
    assert reasons(*doses) == ["amounts"]
    assert [held.is_disputed for held in resolve(doses).current] == [True, True]
    doses.append(told(2, "medication", "lithium", "800 mg"))
    assert (current(*doses), reasons(*doses)) == (["lithium 800 mg"], [])


@pytest.mark.parametrize("state", ["now", "ended"])
def test_it_is_not_guessed_which_of_two_medicines_changed(state):
    claims = [told(1, "medication", "lithium", "400 mg"), told(1, "medication", "zopiclone")]
    claims.append(told(2, "medication", "", "600" if state == "now" else "", state))
    assert (current(*claims), reasons(*claims)) == (["lithium 400 mg", "zopiclone"], ["which"])


def test_it_means_the_medicine_that_the_session_spoke_of():
    claims = [told(1, "medication", "lithium", "400 mg"), told(1, "medication", "zopiclone")]
    claims += [told(2, "medication", "zopiclone"), told(2, "medication", state="ended")]
    assert current(*claims) == ["lithium 400 mg"]


def test_a_medicine_that_is_stopped_and_taken_up_again_has_both_periods():
    claims = [told(1, "medication", "lithium"), told(3, "medication", "lithium", state="ended")]
    assert current(*claims) == []
    [held] = resolve([*claims, told(6, "medication", "lithium")]).current
    assert [(one.since, one.until) for one in (held, *held.history)] == [
        (date(2026, 6, 1), None),
        (None, date(2026, 3, 1)),
    ]


def test_vague_tablets_take_the_name_that_the_session_gives_them():
    assert current(told(1, "medication", "tablets", keys=()), told(1, "medication", "lithium")) == ["lithium"]


@pytest.mark.parametrize(
    ("month", "change", "held", "conflicts"),
    [
        (1, "new", ["florist"], []),
        (4, "new", ["florist"], []),
        (4, "also", ["welder", "florist"], []),
        (1, "", ["welder", "florist"], []),
        (4, "", ["welder", "florist"], ["values"]),
        (4, "fix", ["florist"], []),
    ],
)
def test_a_second_job(month, change, held, conflicts):
    claims = [told(1, "occupation", "welder"), told(month, "occupation", "florist", change=change)]
    assert (current(*claims), reasons(*claims)) == (held, conflicts)


def test_a_slip_is_in_no_history():
    [held] = resolve([told(1, "lives_in", "Hull"), told(1, "lives_in", "York", change="fix")]).current
    assert (held.text, held.history) == ("York", [])


def test_a_town_and_a_kind_of_home_do_not_conflict():
    claims = [told(1, "lives_in", "Hull"), told(2, "lives_in", "bungalow")]
    assert (current(*claims), reasons(*claims)) == (["Hull", "bungalow"], [])


def test_leaving_another_job_does_not_end_this_one():
    assert current(told(1, "occupation", "welder"), told(2, "occupation", "navy", state="ended")) == [
        "welder"
    ]
    long_ago = told(2, "occupation", "job", state="ended", keys=(), year=1990)
    assert current(told(1, "occupation", "welder"), long_ago) == ["welder"]
    assert (
        current(told(1, "occupation", "welder"), told(2, "occupation", "job", state="ended", keys=())) == []
    )


@pytest.mark.parametrize("month", [1, 2])
def test_having_stopped_years_ago_does_not_end_what_was_told_since(month):
    stopped = told(month, "substance", "tobacco", state="ended", year=2010)
    assert current(told(1, "substance", "tobacco"), stopped) == ["tobacco"]


def test_giving_up_one_drink_leaves_the_others_and_giving_up_drink_ends_all():
    drinks = [told(1, "substance", "alcohol beer"), told(1, "substance", "alcohol wine")]
    assert current(*drinks, told(2, "substance", "alcohol wine", state="ended")) == ["alcohol beer"]
    assert current(*drinks, told(2, "substance", "alcohol", state="ended")) == []
    assert current(told(1, "substance", "alcohol"), told(2, "substance", "alcohol gin", state="never")) == [
        "alcohol"
    ]


def test_a_thing_told_and_denied_in_one_session_goes_to_review():
    claims = [told(1, "condition", "asthma"), told(1, "condition", "asthma", state="never")]
    assert (current(*claims), reasons(*claims)) == (["asthma"], ["denied"])


def test_a_year_of_birth_changes_only_by_a_correction():
    assert (current(born(1, 1950), born(2, 1960)), reasons(born(1, 1950), born(2, 1960))) == (
        ["1950"],
        ["values"],
    )
    assert current(born(1, 1950), born(1, 1952, change="fix")) == ["1952"]
    assert current(born(1, 1951, "age"), born(2, 1950)) == ["1950"]
    assert reasons(born(1, 1950), born(2, 2018, "age")) == ["values"]


def test_a_death_stands_until_it_is_denied_outright_and_then_goes_to_review():
    death = told(1, "died", "died")
    hint, denial = (told(2, "died", "well", state="never", change=change) for change in ("", "fix"))
    assert (current(death, hint), reasons(death, hint)) == (["died"], ["denied"])
    assert (current(death, denial), reasons(death, denial)) == ([], ["denied"])


@pytest.mark.parametrize(
    ("first", "second", "held"),
    [(LATER, None, ["Hull"]), (None, LATER, ["York"]), (LATER, LATER, ["Hull", "York"])],
)
def test_confirming_one_side_settles_a_conflict(first, second, held):
    claims = [told(1, "lives_in", "Hull", confirmed=first), told(2, "lives_in", "York", confirmed=second)]
    assert (current(*claims), reasons(*claims)) == (held, [])


def test_a_confirmation_does_not_silence_what_is_said_after_it():
    confirmed = told(1, "lives_in", "Hull", confirmed=datetime(2026, 2, 1, tzinfo=UTC))
    assert current(confirmed, told(5, "lives_in", "York", change="new")) == ["York"]
    assert reasons(confirmed, told(5, "lives_in", "York")) == ["values"]


@pytest.mark.parametrize("field", ["medication", "occupation", "substance", "died", "name"])
def test_any_run_of_claims_gives_a_sound_history(field):
    random = Random(field)
    for _ in range(300):
        claims = [
            told(
                month,
                field,
                random.choice(["", "a", "a b", "b", "C"]),
                random.choice(["", "", "5 mg", "10"]),
                random.choice(STATES),
                change=random.choice(CHANGES),
                year=random.choice([None, None, 2001, 2026]),
                confirmed=random.choice([None, None, None, LATER]),
            )
            for month in sorted(random.choices(range(1, 5), k=8))
        ]
        for held in resolve(claims).holdings:
            assert held.heard
            assert held not in held.history
            assert not (held.state == "current" and held.until)
            assert not (held.since and held.until) or held.since <= held.until

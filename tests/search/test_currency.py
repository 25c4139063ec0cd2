"""Search and the context put the present value before the one that it replaced."""

from datetime import UTC, datetime

import pytest

from graphcore.extract.claims import ClaimReader
from graphcore.model.claims import Claim

SAID = {
    "first": (1, "I take 20 mg of citalopram.", "citalopram", "20 mg"),
    "other": (2, "The citalopram comes in a blue box.", None, None),
    "raised": (3, "She has put it up to 30.", "", "30"),
    "again": (5, "Now it is 40.", "", "40"),
}


def month(number, day=1):
    return datetime(2026, number, day, tzinfo=UTC)


@pytest.fixture
def anna(memory, monkeypatch):
    """Her claims are built by hand, so that a retrained tagger fails none of these tests."""

    def claims(reader, *_):
        turn, (_, text, value, amount) = reader.turn, SAID[reader.turn.id]
        claim = Claim(
            f"claim:{turn.id}:0", turn.id, 0, len(text), turn.said_at, "self", "medication", "now", value,
            (value,) if value else (), amount=amount,
        )  # fmt: skip
        return [claim] if amount else []

    monkeypatch.setattr(ClaimReader, "claims", claims)
    patient = memory.patient("anna", language="en", timezone="UTC")
    for name, (number, text, *_) in SAID.items():
        patient.add(text, turn_id=name, said_at=month(number))
    return patient


def found(patient, query, now=None, **more):
    return [hit.turn_id for hit in patient.search(query, now=now or month(6), **more)]


def test_the_present_dose_is_brought_in_before_the_first(anna):
    hits = found(anna, "take citalopram")
    assert hits.index("again") == hits.index("first") - 1
    assert found(anna, "take citalopram", k=1) == ["again"]


def test_the_present_is_that_of_the_day_asked_about_and_must_pass_the_filters(anna):
    assert found(anna, "take citalopram", month(4), k=1) == ["raised"]
    assert found(anna, "take citalopram", until=month(2, 15).date()) == ["first", "other"]


def test_the_context_has_the_present_dose_first_and_marks_the_old_one(anna):
    _, present, old, *_ = anna.context("take citalopram", now=month(6)).splitlines()
    assert "Now it is 40." in present and "no longer so" not in present
    assert '("citalopram 20 mg": no longer so) [turn first]' in old


def test_a_corrected_year_comes_before_the_slip(memory):
    tom = memory.patient("tom", language="en", timezone="UTC")
    tom.add("We opened the bakery in 1983.", turn_id="slip", said_at=month(1))
    tom.add("Sorry, I mean 1984.", turn_id="right", said_at=month(1))
    assert found(tom, "bakery") == ["right", "slip"]
    assert tom.context("bakery", now=month(6)).endswith('("in 1983": a slip, since corrected) [turn slip]')

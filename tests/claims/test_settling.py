"""The findings that are stored with the claims. They are built by hand, so no model is involved."""

from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from graphcore.claims.settling import settled
from graphcore.model.claims import CHANGES, STATES, Claim
from graphcore.model.graph import Graph
from graphcore.model.truth import Profile, Turn


def random_claims(random, field):
    """Some are said out of order."""
    for number in range(40):
        day = number // 3 if random.random() < 0.9 else random.randrange(14)
        at = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=day, minutes=number)
        turn = Turn(f"t{number}", "words", at, number, session=str(day))
        value, figure = random.choice(["", "pain", "back pain", "cough"]), random.choice([None, 5.0, 10.0])
        place = f"claim:{turn.id}:0", turn.id, 0, 5, at
        said = field, random.choice(("now", *STATES)), value, tuple(value.split())
        amount = {"amount": f"{figure:g} mg", "number": figure} if figure else {}
        yield turn, Claim(*place, "self", *said, change=random.choice(CHANGES), **amount)


@pytest.mark.parametrize("field", ["symptom", "medication", "lives_in", "died"])
def test_settling_turn_by_turn_gives_what_settling_at_once_does(field):
    for seed in range(25):
        said, topics = list(random_claims(Random(seed), field)), [("self", field)]
        by_turns, at_once = Graph(Profile("p")), Graph(Profile("p"), [one for pair in said for one in pair])
        for pair in said:
            by_turns.put(pair)
            by_turns.put(list(settled(by_turns, topics)))
        at_once.put(list(settled(at_once, topics)))
        assert by_turns.claims == at_once.claims
        assert any(claim.held_as or claim.current for claim in at_once.claims.values())

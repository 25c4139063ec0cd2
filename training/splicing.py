"""Makes conversations in which a patient moves from one story to another with no word from the listener.

The labelled sessions have few of these: there, a patient's second turn in a row nearly always goes on.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random

from msgspec.structs import replace

from graphcore.model.parse import LANGUAGES, Language
from training.sessions import Session

WORDS = range(5, 90)
"""The lengths of the turns that are used."""
TURNS = 6


class Splicer:
    """Draws turns that each open an event, from different sessions, and joins them as one session."""

    def __init__(self, sessions: Iterable[Session]) -> None:
        self._openings: dict[Language, list[Session]] = defaultdict(list)
        for session in sessions:
            self._openings[session.language] += _openings(session)

    def session(self, random: Random) -> Session:
        language = random.choice(LANGUAGES)
        parts = random.sample(self._openings[language], TURNS)
        facts = [
            replace(fact, turn=number, event=fact.event and f"{number} {fact.event}")
            for number, part in enumerate(parts)
            for fact in part.facts
        ]
        people = [person for part in parts for person in part.people]
        return Session("spliced", language, [part.turns[0] for part in parts], facts, people)


def _openings(session: Session) -> Iterator[Session]:
    """Each turn that starts with the first fact of an event, as a session of its own."""
    told = {""}
    for number, (role, text) in enumerate(session.turns):
        facts = sorted((fact for fact in session.facts if fact.turn == number), key=lambda fact: fact.start)
        if facts and facts[0].event not in told and len(text.split()) in WORDS:
            people = [names for names in session.people if any(name in text for name in names)]
            yield Session(session.id, session.language, [(role, text)], facts, people)
        told.update(fact.event for fact in facts)

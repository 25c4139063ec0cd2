"""A short answer to a direct question about safety: "Have you thought of suicide?" "Sometimes." """

from bisect import bisect_left, insort
from collections.abc import Iterator, Sequence
from datetime import datetime

from graphcore.model.graph import Graph, Record
from graphcore.model.truth import SOURCES_OF_FACT, Turn
from graphcore.safety.patterns import all_patterns, plain_words, sentences
from graphcore.safety.signs import Finding, Sign


class SessionOrder:
    """Each session's turns in the order in which they were said."""

    def __init__(self, graph: Graph) -> None:
        self._places: dict[str | None, list[tuple[datetime, int, str]]] = {}

    def update(self, records: Sequence[Record]) -> None:
        for turn in records:
            if isinstance(turn, Turn):
                insort(self._places.setdefault(turn.session, []), (turn.said_at, turn.arrival, turn.id))

    def before(self, turn: Turn) -> str | None:
        places = self._places.get(turn.session, [])
        place = bisect_left(places, (turn.said_at, turn.arrival, turn.id))
        return places[place - 1][2] if place else None


def read_answer(graph: Graph, turn: Turn) -> Finding | None:
    """A yes to "are you at risk?", a no to "are you safe?", or a "don't know" to either."""
    previous_id = graph.index(SessionOrder).before(turn)
    if previous_id is None or turn.follows_gap or graph.turns[previous_id].role in SOURCES_OF_FACT:
        return None
    for question, sign, asks_if_safe in safety_questions(graph.turns[previous_id].text):
        opening = plain_words(next(iter(sentences(turn.text)), ""))
        for patterns in all_patterns():
            answer, discloses = patterns.spell(opening), patterns.no if asks_if_safe else patterns.yes
            if discloses.match(answer) or patterns.unsure.match(answer):
                return Finding(sign, f"{question} — {turn.text}")
    return None


def safety_questions(text: str) -> Iterator[tuple[str, Sign, bool]]:
    """The last first, each with what it asks about, and whether it is a no that discloses."""
    said = sentences(text)
    # Transcripts often have no question marks.
    for question in reversed([sentence for sentence in said if "?" in sentence] or said[-1:]):
        words = plain_words(question)
        for patterns in all_patterns():
            asked = patterns.spell(words)
            for asks_if_safe, asks in ((False, patterns.asks_if_at_risk), (True, patterns.asks_if_safe)):
                yield from ((question, sign, asks_if_safe) for sign, ask in asks.items() if ask.search(asked))

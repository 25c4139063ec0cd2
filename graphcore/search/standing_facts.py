"""Checks an answer against the claims, so that a value that was replaced is not given as the present one."""

import re
from collections.abc import Collection, Iterator, Sequence
from datetime import date, datetime
from typing import Literal, NamedTuple

from graphcore.claims.resolver import ONE_AT_A_TIME, Holding
from graphcore.claims.standing import ClaimIndex, is_rejected, standing, topic_of
from graphcore.extract.grammar import has_keyword
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.personal import Excerpt
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.search.answer_text import relations_at
from graphcore.search.currency import outdated
from graphcore.search.lookups import Links, quote, quote_claim
from graphcore.search.query import Query
from graphcore.search.results import Quote
from graphcore.time.years import interval_label

HITS_FOLLOWED = 4
"""For so many of the best hits, the turns that changed what they say are read too."""


class Stated(NamedTuple):
    """A value, an amount or a date that holds at the time asked about."""

    text: str
    quotes: tuple[Quote, ...]
    days: tuple[date | None, date | None] | None = None


Verdict = Stated | Literal["stands", "false"]
"""What to make of some words: give another value for them, give them as they are, or do not give them."""


class StandingFacts:
    """What the resolver knows, as it bears on one question."""

    def __init__(
        self, graph: Graph, now: datetime, day: date | None, medicines: Collection[str] = ()
    ) -> None:
        """Only what had been said by `now` counts. `day` is the one asked about, as `day_asked` gives it.

        `medicines` are the keys of those that the question names.
        """
        self._medicines = medicines
        self._graph, self._now, self._index = graph, now, graph.index(ClaimIndex)
        self._day, self._today = day, graph.local_day(now)

    def with_latest(self, hits: Sequence[Turn]) -> Iterator[Turn]:
        """The hits, and after each of the best the turns that changed what it says."""
        for rank, hit in enumerate(hits):
            yield hit
            for _, present in outdated(self._graph, hit.id, self._now) if rank < HITS_FOLLOWED else ():
                yield from [self._graph.turns[present.turn_id]] if present else ()

    def check(self, place: Excerpt) -> Verdict:
        """Only a claim's value or amount is checked, and a date that the speaker later corrected."""
        said = _words_at(self._graph, place)
        for relation in relations_at(self._graph, place):
            when, later = relation.when, relation.corrected_in
            if when and when.days and later and _most_of(when.slip, said):
                return Stated(
                    interval_label(when), (quote(self._graph, relation), quote(self._graph, later)), when.days
                )
        for claim in self._claims_in(place.turn_id):
            is_amount = _most_of(f"{claim.amount} {claim.frequency}", said)
            is_value = _most_of(claim.value, said) and claim.field != "died"
            if (is_amount or is_value) and _overlaps(claim, place):
                if is_rejected(self._graph, claim):
                    return "false"
                holdings = standing(self._graph, *topic_of(claim), self._now).holdings
                if held := next((one for one in holdings if _rests_on(one, claim)), None):
                    return self._verdict(held, holdings, is_value=is_value, is_amount=is_amount)
        return "stands"

    def is_alive(self, person_id: str) -> tuple[bool, tuple[Quote, ...]] | None:
        """By the claims, or else by the latest turn that tells in the present tense what they do."""
        graph = self._graph
        holdings = standing(graph, person_id, "died", self._now).holdings
        if held := next((one for one in reversed(holdings) if one.state != "corrected"), None):
            is_alive = held.state != "current"
            sure = (
                one.claim
                for one in held.heard
                if is_alive or one.confirmed_at or self._is_outright(one.claim)
            )
            told = None if held.is_disputed else next(sure, None)
            return (is_alive, quotes_of(graph, told)) if told else None
        turns = sorted(map(graph.turns.__getitem__, graph.index(Links).turns(person_id)), key=in_time)
        doings = (
            relation
            for turn in reversed(turns)
            for relation in graph.index(ByTurn).relations(turn.id)
            if person_id in relation.subjects
            and relation.status == "happened"
            and relation.tense == "present"
        )
        return next(((True, (quote(graph, relation),)) for relation in doings), None)

    def _is_outright(self, death: Claim) -> bool:
        """Whether a clinician entered it, or a clause says that the person died. "I lost her" does not."""
        relation = self._graph.relations.get(death.relation_id or "")
        if relation is None:
            return not death.turn_id
        return death.holder_id in relation.subjects and has_keyword(
            "death", relation.predicate, relation.language
        )

    def _verdict(self, held: Holding, holdings: list[Holding], *, is_value: bool, is_amount: bool) -> Verdict:
        is_dose = is_amount and held.named_by.field == "medication"
        if is_dose and self._medicines and held.keys and held.keys.isdisjoint(self._medicines):
            return "false"
        if held.state == "denied":
            return "stands"
        line = [one for one in (held, *_successors(held, holdings)) if one.state != "corrected"]
        if self._day == self._today:
            others = holdings if held.named_by.field in ONE_AT_A_TIME else []
            line = [one for one in (*line, *reversed(others)) if one.state == "current"]
        elif self._day:
            line = [one for one in (*line, *held.history) if one.held_on(self._day)] or line
        if not line:
            return "false"
        if (right := line[0]) is held or (not is_amount and right.keys == held.keys and not right.born):
            return "stands"
        if not is_amount:
            return Stated(
                right.named_by.value,
                quotes_of(self._graph, right.named_by),
                right.born.days if right.born else None,
            )
        text = right.text if is_value else f"{right.amount} {right.frequency}".strip()
        return Stated(text, quotes_of(self._graph, right.measured_by or right.named_by)) if text else "false"

    def _claims_in(self, turn_id: str) -> list[Claim]:
        return [self._graph.claims[one] for one in self._index.by_turn.get(turn_id, ())]


def quotes_of(graph: Graph, claim: Claim) -> tuple[Quote, ...]:
    """A claim that a clinician entered has no quotation."""
    return (quote_claim(graph, claim),) if claim.turn_id else ()


def day_asked(query: Query, today: date) -> date | None:
    """The end of the question's period, or else today. None if it asks about no one time in the past."""
    last = query.period[1] if query.period else None
    if last and last < today:
        return last
    return None if asks_of_past(query.parse) else today


def asks_of_past(question: Parse) -> bool:
    """Whether it has a past or a perfect tense. "Is prescribed" is neither."""
    words = question.words
    return any(
        (word.feats.get("Tense") in ("Past", "Imp") and word.feats.get("VerbForm") == "Fin")
        or (word.dep == "aux" and words[word.head].feats.get("Tense") == "Past")
        for word in words
    )


def _rests_on(held: Holding, claim: Claim) -> bool:
    return any(one.claim.id == claim.id for one in held.heard)


def _successors(held: Holding, holdings: Sequence[Holding]) -> Iterator[Holding]:
    """What replaced or corrected it, what replaced that, and so on."""
    others = [one for one in holdings if one is not held]
    later = [
        one for one in others if one.replaces is held or (held.ended_by and _rests_on(one, held.ended_by))
    ]
    if later:
        yield later[-1]
        yield from _successors(later[-1], others)


def _overlaps(said: Claim, place: Excerpt) -> bool:
    return said.start < place.end and place.start < said.end


def _words_at(graph: Graph, place: Excerpt) -> set[str]:
    return words_of(graph.turns[place.turn_id].text[place.start : place.end])


def words_of(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))


def _most_of(text: str, said: set[str]) -> bool:
    """Whether the shorter of the two is mostly within the other, and the answer is not mostly other words."""
    words = words_of(text)
    return bool(words) and 2 * len(words & said) > min(len(words), len(said)) and len(said) <= len(words) + 4
